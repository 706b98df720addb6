#include "model/calls/call_replay.h"

#include "model/calls/call_cursor.h"
#include "model/calls/call_text.h"
#include "model/calls/tree_text.h"
#include "model/store/trace.h"

#include <fmt/format.h>

#include <deque>
#include <queue>

namespace tracefin {
namespace {

/// One thread's entries and exits, in order.
class Steps {
public:
    struct Step {
        Call call;
        bool isExit = false;

        Timestamp time() const { return isExit ? call.span.end() : call.span.start; }
    };

    Steps(const Trace& trace, const Calls& calls, const ThreadCalls& thread, TimeRange range,
          const CallRules& rules)
        : text(trace, calls, thread),
          label(fmt::format(" [{:6}] | ", raw(thread.pid))),
          pid(thread.pid),
          m_cursor(thread, range, rules),
          m_range(range)
    {
        fetch();
    }

    const CallText text;
    const std::string label;
    const Pid pid;
    /// Valid after `advance` has returned true.
    Step step;
    /// Innermost first.
    std::vector<Call> neverLeft;

    bool advance()
    {
        while (m_upcoming || !m_open.empty()) {
            if (m_upcoming && m_upcoming->depth >= m_open.size())
                enter();
            else
                leave();
            const uint32_t unseen = step.isExit ? CallBits::NoExit | CallBits::Abandoned : CallBits::NoEntry;
            if (!step.call.is(unseen) && m_range.contains(step.time()) &&
                !(step.isExit && step.call.function() == FunctionId::Event))
                return true;
        }
        return false;
    }

private:
    void fetch()
    {
        m_upcoming.reset();
        for (Call call; !m_upcoming && m_cursor.next(call);) {
            if (call.isShown)
                m_upcoming = call;
        }
    }

    void enter()
    {
        // uftrace charges what a longjmp has cut short to the setjmp.
        if (Span& span = m_upcoming->span;
            m_upcoming->is(CallBits::Landing) && step.call.is(CallBits::Abandoned))
            span = {step.call.span.start, step.call.span.duration, span.label, span.detail};
        step = {m_open.emplace_back(*m_upcoming)};
        fetch();
    }

    void leave()
    {
        step = {m_open.back(), true};
        m_open.pop_back();
        if (step.call.is(CallBits::NoExit) && !step.call.is(CallBits::CrossesLoss) &&
            step.call.span.end() < m_range.end)
            neverLeft.push_back(step.call);
    }

    CallCursor m_cursor;
    TimeRange m_range;
    std::optional<Call> m_upcoming;
    std::vector<Call> m_open;
};

class ReplayWriter {
public:
    ReplayWriter(const Calls& calls, bool withSourceLines)
        : m_calls(calls), m_withSourceLines(withSourceLines)
    {
    }

    std::string out;

    /// An entry whose exit comes next shares its line.
    void writeLine(const Steps& thread, const Steps::Step& step, bool isLeaf)
    {
        const Call& call = step.call;
        out += ' ';
        appendCallTime(isLeaf || step.isExit ? call.span.duration : 0ns, out);
        out.append(thread.label).append(2 * size_t{call.depth}, ' ');
        if (call.isAnnotation())
            writeAnnotation(thread, step, isLeaf);
        else if (step.isExit)
            writeExit(thread, call);
        else
            writeEntry(thread, call, isLeaf);
        out += '\n';
    }

    void writeUnfinished(const std::deque<Steps>& threads, std::string_view tracer)
    {
        if (std::ranges::all_of(threads, [](const Steps& thread) { return thread.neverLeft.empty(); }))
            return;
        const std::string title = fmt::format("{} stopped tracing with remaining functions", tracer);
        out += fmt::format("\n{}\n{}\n", title, std::string(title.size(), '='));
        for (const Steps& thread : threads) {
            if (thread.neverLeft.empty())
                continue;
            out += fmt::format("task: {}\n", raw(thread.pid));
            for (const Call& call : thread.neverLeft)
                out += fmt::format("[{}] {}\n", call.level, m_calls.functions[call.function()].name);
            out += '\n';
        }
    }

private:
    void writeAnnotation(const Steps& thread, const Steps::Step& step, bool isLeaf)
    {
        if (isLeaf || step.call.function() == FunctionId::Event)
            out += thread.text.summary(step.call);
        else if (step.isExit)
            out += "/* linux:sched-in */";
        else
            out += step.call.function() == FunctionId::Sleep ? "/* linux:sched-out */"
                                                             : "/* linux:sched-out (pre-empted) */";
    }

    void writeEntry(const Steps& thread, const Call& call, bool isLeaf)
    {
        thread.text.appendCall(call.span, out);
        if (isLeaf && call.is(CallBits::HasResult))
            out.append(" = ").append(thread.text.result(call.span));
        out += isLeaf ? ";" : " {";
        if (const Function& function = m_calls.functions[call.function()];
            m_withSourceLines && function.hasSourceLine() && function.kind != Function::Library)
            out.append(" /* ").append(function.origin).append(" */");
    }

    void writeExit(const Steps& thread, const Call& call)
    {
        out += '}';
        if (call.is(CallBits::HasResult))
            out.append(" = ").append(thread.text.result(call.span)).append(";");
        out.append(" /* ").append(m_calls.functions[call.function()].name).append(" */");
    }

    const Calls& m_calls;
    bool m_withSourceLines;
};

} // namespace

void writeReplay(const Trace& trace, const Calls& calls, const CallQuery& query, bool withSourceLines,
                 const std::function<void(std::string_view)>& write)
{
    const CallRules rules(calls.functions, query.view.filter);
    std::deque<Steps> threads;
    using Turn = std::pair<Timestamp, size_t>;
    std::priority_queue<Turn, std::vector<Turn>, std::greater<>> waiting;
    for (const ThreadCalls& thread : calls.threads) {
        if (query.scope.has(thread.thread) &&
            threads.emplace_back(trace, calls, thread, query.scope.range, rules).advance())
            waiting.emplace(threads.back().step.time(), threads.size() - 1);
    }

    ReplayWriter writer(calls, withSourceLines);
    writer.out =
        withSourceLines ? "# DURATION     TID     FUNCTION [SOURCE]\n" : "# DURATION     TID     FUNCTION\n";
    while (!waiting.empty()) {
        const size_t index = waiting.top().second;
        waiting.pop();
        Steps& thread = threads[index];
        const auto isItsTurn = [&] {
            return waiting.empty() || Turn(thread.step.time(), index) < waiting.top();
        };
        bool hasMore = true;
        while (hasMore && isItsTurn()) {
            const Steps::Step step = thread.step;
            hasMore = thread.advance();
            const bool isLeaf = hasMore && !step.isExit && thread.step.isExit &&
                                thread.step.call.depth == step.call.depth &&
                                thread.step.call.span == step.call.span && isItsTurn();
            writer.writeLine(thread, step, isLeaf);
            hasMore = isLeaf ? thread.advance() : hasMore;
            if (constexpr size_t kBatch = 64 << 10; writer.out.size() > kBatch) {
                write(writer.out);
                writer.out.clear();
            }
        }
        if (hasMore)
            waiting.emplace(thread.step.time(), index);
    }
    writer.writeUnfinished(threads, trace.recording().format == "uftrace" ? "uftrace" : "the recorder");
    write(writer.out);
}

} // namespace tracefin
