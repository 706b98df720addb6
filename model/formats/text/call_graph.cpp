#include "model/formats/text/call_graph.h"

namespace tracefin::text {
namespace {

/// Times are printed to a microsecond, and durations to a nanosecond. Within this much, durations decide.
constexpr Duration kRounding = 2us;
constexpr size_t kMostDepth = 1024;

/// "+ 15.168 us   |", or blanks and a bar.
bool takeDurationColumn(Text& text, GraphStep& step)
{
    Text rest = text;
    skipBlanks(rest);
    if (rest.size() > 1 && contains("+!#*@$", rest.substr(0, 1)) && isBlank(rest[1]))
        rest.remove_prefix(1);
    skipBlanks(rest);
    const auto duration = takeDuration(rest, 1us);
    skipBlanks(rest);
    if (duration && !take(rest, "us"))
        return false;
    skipBlanks(rest);
    if (!take(rest, "|"))
        return false;
    step.duration = duration;
    text = rest;
    return true;
}

/// After a call, options add its name, its result and its caller: "/* name = 0x0 */", "/* <-caller ret=0 */".
void readRemark(Text remark, GraphStep& step)
{
    skipBlanks(remark);
    if (!take(remark, "/* "))
        return;
    Text result = after(remark, "=");
    skipBlanks(result);
    if (const auto number = takeInteger(result))
        step.result = number;
    if (const Text name = takeToken(remark);
        step.name.empty() && !contains(name, "=") && !name.starts_with('<'))
        step.name = name;
}

/// trace-cmd may end a line with the depth and the result: " (2) (ret=-11)".
void takeLastNumbers(Text& text, GraphStep& step)
{
    for (size_t open = 0; text.ends_with(')') && (open = text.rfind(" (")) != Text::npos;) {
        Text inside = text.substr(open + 2);
        const bool isResult = take(inside, "ret=");
        const auto number = takeInteger(inside);
        if (!number || inside != ")")
            return;
        step.result = isResult ? number : step.result;
        text = text.substr(0, open);
    }
}

/// "name() {" or "name [module](argument=1);". The kernel's remark follows that, and trace-cmd's may stand
/// before the brace.
bool parseCall(Text text, GraphStep& step)
{
    const size_t remark = std::min(text.find(" /* "), text.size());
    Text call = text.substr(0, remark);
    skipLastBlanks(call);
    Text ending = trimmed(after(text.substr(remark), "*/"));
    if (ending.empty())
        ending = takeLastWhile(call, [](char c) { return c == ';' || c == '{' || isBlank(c); });
    if (!takeLast(call, ")"))
        return false;
    if (ending == ";")
        step.kind = GraphStep::Kind::Leaf;
    else if (trimmed(ending) != "{")
        return false;
    step.name = takeWhile(call, [](char c) { return c != '(' && !isBlank(c); });
    step.arguments = after(call, "(");
    readRemark(text.substr(remark), step);
    return !step.name.empty() && (call.starts_with('(') || call.starts_with(" ["));
}

} // namespace

std::optional<GraphStep> GraphStep::parse(Text text)
{
    GraphStep step;
    if (const Text mark = trimmed(text); mark.starts_with("==========>") || mark.starts_with("<=========="))
        return GraphStep{.kind = Kind::InterruptMark, .hasDurationColumn = true};
    step.hasDurationColumn = takeDurationColumn(text, step);
    // Two blanks follow the bar, and one any other column.
    const auto levels = static_cast<int64_t>(skipBlanks(text) / 2) - (step.hasDurationColumn ? 1 : 0);
    if (levels >= 0)
        step.depth = levels;

    takeLastNumbers(text, step);
    if (take(text, "}")) {
        step.kind = Kind::Leave;
        readRemark(text, step);
        return step;
    }
    if (take(text, "/* ") && takeLast(text, "*/")) {
        step.kind = Kind::Comment;
        step.name = trimmed(text);
        return step;
    }
    return parseCall(text, step) ? std::optional(step) : std::nullopt;
}

CallGraph::Task& CallGraph::task(const LineHead& head)
{
    return m_tasks[{head.pid, head.pid == kIdlePid ? head.cpu.value_or(Cpu{}) : Cpu{}}];
}

// Without times, a call starts where its task's last one ended. That keeps every duration and nesting true.
Timestamp CallGraph::timeOf(const LineHead& head)
{
    if (auto waiting = m_waitingLeaves.extract(head.cpu.value_or(Cpu{}))) {
        auto& [exit, entered] = waiting.mapped();
        if (exit.end - head.time >= kRounding && entered - head.time < kRounding) {
            exit.end = exit.head.time = std::max(entered, head.time);
            advance(exit.head);
        }
        writeExit(exit);
    }
    const Task& own = task(head);
    const Timestamp reached = std::max(own.reached, m_cpuReached[head.cpu.value_or(Cpu{})]);
    if (head.clock == LineHead::Clock::None)
        return own.stack.empty() ? reached : own.reached;
    return reached - head.time < kRounding ? std::max(head.time, reached) : head.time;
}

void CallGraph::advance(const LineHead& head)
{
    task(head).reached = head.time;
    Timestamp& reached = m_cpuReached[head.cpu.value_or(Cpu{})];
    reached = head.clock == LineHead::Clock::None ? std::max(reached, head.time) : head.time;
}

void CallGraph::finish()
{
    for (const auto& [cpu, waiting] : std::exchange(m_waitingLeaves, {}))
        writeExit(waiting.first);
}

void CallGraph::writeExit(const Exit& exit)
{
    EventWriter& out = m_piece.out;
    m_piece.begin(exit.head, m_piece.type({}, "funcgraph_exit").key);
    if (!exit.name.empty())
        out.putText("func", exit.name);
    out.putSigned("depth", exit.depth);
    if (exit.duration) {
        out.putSigned("calltime", nanos(exit.end - *exit.duration));
        out.putSigned("rettime", nanos(exit.end));
    }
    if (exit.result)
        out.putSigned("retval", *exit.result);
    out.putInfo(exit.info);
}

void CallGraph::write(LineHead head, const GraphStep& step, Text info)
{
    auto& stack = task(head).stack;
    const bool leaves = step.kind == GraphStep::Kind::Leave;
    const int64_t depth = step.depth.value_or(stack.empty() ? 0 : stack.back().depth + (leaves ? 0 : 1));
    const bool wasForeseen = !stack.empty() && stack.back().depth == depth && stack.back().name.empty();
    const Timestamp foreseenAt = wasForeseen ? stack.back().start : kMaxTime;
    // Calls that are still open here have lost their ends.
    while (!stack.empty() && (stack.back().depth >= depth + (leaves ? 1 : 0) || stack.size() > kMostDepth))
        stack.pop_back();

    if (!leaves) {
        head.time = timeOf(head);
        advance(head);
        m_piece.write(head, m_piece.type({}, "funcgraph_entry"), {}, info);
        m_piece.out.putText("func", step.name);
        m_piece.out.putSigned("depth", depth);
        if (!step.arguments.empty())
            m_piece.out.putText("args", step.arguments);
        if (head.clock == LineHead::Clock::None && !stack.empty() && stack.back().depth == depth - 2)
            stack.push_back({"", depth - 1, head.time, head.time});
        stack.push_back({std::string(step.name), depth, head.time, std::min(head.time, foreseenAt)});
        head.time = std::min(head.time + step.duration.value_or(0ns), kMaxTime);
    }
    if (step.kind != GraphStep::Kind::Enter)
        leave(head, step, depth, info);
}

Timestamp CallGraph::enclose(Task& task, int64_t depth, Timestamp start)
{
    for (; !task.ended.empty() && task.ended.back().first > depth; task.ended.pop_back())
        start = std::min(start, task.ended.back().second);
    if (task.ended.empty() || task.ended.back().first < depth)
        task.ended.emplace_back(depth, start);
    return start;
}

void CallGraph::leave(LineHead head, const GraphStep& step, int64_t depth, Text info)
{
    Task& own = task(head);
    const Call* call = !own.stack.empty() && own.stack.back().depth == depth ? &own.stack.back() : nullptr;
    const bool hasTime = head.clock != LineHead::Clock::None;
    head.time = hasTime ? timeOf(head) : own.reached;
    Timestamp end = head.time;
    if (call && step.duration) {
        const bool holdsInterrupt = *step.duration >= own.reached - call->earliestStart;
        const Timestamp byDuration = std::clamp(
            (holdsInterrupt ? call->earliestStart : call->start) + *step.duration, own.reached, kMaxTime);
        // An interrupt may come between a return and its line, so the line's time is only a limit.
        end = !hasTime || byDuration - head.time < kRounding ? byDuration : end;
        head.time = std::max(head.time, end);
    }
    if (!hasTime) {
        const Timestamp start = enclose(own, depth, call ? call->start : timeOf(head));
        // With tracing_thresh there are only closing braces, each after those of its callees.
        if (own.stack.empty() && step.duration)
            end = head.time = std::clamp(start + *step.duration, own.reached, kMaxTime);
    }
    advance(head);

    Exit exit{head,
              std::string(call && step.name.empty() ? call->name : step.name),
              std::string(info),
              depth,
              end,
              step.duration,
              step.result};
    if (call && !step.duration)
        exit.duration = end - call->start;
    // The names in a head do not outlive its line.
    if (call && step.kind == GraphStep::Kind::Leaf && hasTime && step.duration >= kRounding &&
        head.instance.empty()) {
        exit.head.task = {};
        m_waitingLeaves.emplace(head.cpu.value_or(Cpu{}), std::pair(std::move(exit), call->start));
    } else {
        writeExit(exit);
    }
    if (call)
        own.stack.pop_back();
}

} // namespace tracefin::text
