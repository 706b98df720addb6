// What `uftrace replay` prints. Its option -f adds columns, of which the time is read too:
//
//      2.070 ms [  4100]    75059.205379813 |   } = 3; /* load */
//      duration   thread    time                call

#include "model/formats/text/call_graph.h"
#include "model/formats/text/dialect.h"

namespace tracefin::text {
namespace {

struct ReplayLine {
    LineHead head{.clock = LineHead::Clock::None};
    GraphStep step;
};

/// "2.070 ms". In "1.005  m", the fraction counts seconds.
std::optional<Duration> takeCallTime(Text& text)
{
    Text rest = text;
    const Text whole = takeDigits(rest);
    const Text fraction = take(rest, ".") ? takeDigits(rest) : Text();
    skipBlanks(rest);
    const Text name = takeWhile(rest, [](char c) { return c >= 'a' && c <= 'z'; });
    const Duration unit = name == "us" ? 1us : name == "ms" ? 1ms : 1s;
    auto time = durationOf(whole, fraction, unit);
    if (!time || fraction.size() != 3 || (name != "m" && name != "s" && unit == 1s))
        return std::nullopt;
    if (name == "m")
        time = scaled(std::chrono::floor<std::chrono::seconds>(*time), 60) + 1000 * (*time % 1s);
    text = rest;
    return time;
}

bool parseColumns(Text columns, ReplayLine& line)
{
    line.step.duration = takeCallTime(columns);
    skipBlanks(columns);
    if (!take(columns, "["))
        return false;
    skipBlanks(columns);
    const auto pid = smallDecimalOf(takeDigits(columns));
    if (!pid || !take(columns, "]"))
        return false;
    line.head.pid = Pid{*pid};
    while (skipBlanks(columns) > 0) {
        constexpr size_t kDecimals = 9;
        Text word = takeToken(columns);
        const bool isTime = after(word, ".").size() == kDecimals;
        if (const auto time = takeDuration(word, 1s); time && isTime && word.empty()) {
            line.head.time = Timestamp(*time);
            line.head.clock = LineHead::Clock::Seconds;
        }
    }
    return true;
}

/// Names have blanks and brackets, as in "operator new" and "operator()", and arguments may hold anything.
Text calleeIn(Text call)
{
    const size_t open = call.find('(');
    if (open == Text::npos)
        return {};
    for (const Text own : {"()", "(cast)"}) {
        if (call.substr(0, open).ends_with("operator") && call.substr(open).starts_with(own))
            return call.substr(0, open + own.size());
    }
    return call.substr(0, open);
}

/// Time off the CPU counts as a call. It takes two lines if other threads' lines come between.
void readEvent(Text event, GraphStep& step)
{
    const bool isOut = event.starts_with("linux:sched-out");
    step.kind = isOut                       ? GraphStep::Kind::Enter
                : !step.duration            ? GraphStep::Kind::Comment
                : event == "linux:sched-in" ? GraphStep::Kind::Leave
                                            : GraphStep::Kind::Leaf;
    if (step.kind != GraphStep::Kind::Leave)
        step.name = !isOut                          ? event
                    : contains(event, "pre-empted") ? "linux:schedule (pre-empted)"
                                                    : "linux:schedule";
}

std::optional<ReplayLine> parseReplayLine(Text text)
{
    ReplayLine line;
    const size_t bar = text.find('|');
    if (bar == Text::npos || !parseColumns(text.substr(0, bar), line))
        return std::nullopt;
    GraphStep& step = line.step;
    text.remove_prefix(bar + 1);
    step.depth = static_cast<int64_t>(skipBlanks(text) / 2);
    line.head.rest = text;

    Text remark;
    if (const size_t start = text.ends_with(" */") ? text.rfind("/* ") : Text::npos; start != Text::npos) {
        remark = trimmed(text.substr(start + 2, text.size() - start - 4));
        text = trimmed(text.substr(0, start));
    }
    if (text.starts_with('}')) {
        step.kind = GraphStep::Kind::Leave;
        step.name = remark;
    } else if (text.empty()) {
        readEvent(remark, step);
    } else {
        step.kind = text.ends_with('{') ? GraphStep::Kind::Enter : GraphStep::Kind::Leaf;
        step.name = calleeIn(text);
        // A string among its values may hold a line end.
        if (step.name.empty() || (!step.duration && !text.ends_with('{') && !text.ends_with(';')))
            return std::nullopt;
    }
    return line;
}

class ReplayParser final : public LineParser {
public:
    explicit ReplayParser(Piece& piece) : m_piece(piece), m_calls(piece) {}

    bool parse(Text text) override
    {
        // The replay ends with the calls that never returned.
        m_isPastCalls |= text.starts_with("uftrace stopped tracing");
        const auto line = parseReplayLine(text);
        if (!line)
            return m_isPastCalls;
        m_isPastCalls = false;
        if (line->head.clock == LineHead::Clock::None)
            m_piece.stats.warnings.emplace(
                "The text has no times, so calls are laid out by their durations: each is as long as it was, "
                "but when it ran is not known. Open the uftrace.data, or replay it with -f +time.");
        if (line->step.kind == GraphStep::Kind::Comment)
            return true;
        m_calls.write(line->head, line->step, line->head.rest);
        m_piece.stats.recordTask(line->head.pid, "thread", std::nullopt);
        return true;
    }

    void finish(bool /*eventFollows*/) override { m_calls.finish(); }

private:
    Piece& m_piece;
    CallGraph m_calls;
    bool m_isPastCalls = false;
};

} // namespace

const Dialect kUftraceReplay{"uftrace replay text",
                             [](Text text) { return parseReplayLine(text).has_value(); },
                             [](Text) { return true; },
                             [](Piece& piece, const Source&) -> std::unique_ptr<LineParser> {
                                 return std::make_unique<ReplayParser>(piece);
                             }};

} // namespace tracefin::text
