// function_graph, as the kernel prints it. Options turn each column on or off:
//
//     3.258008 |   1)     sh-116     |  d.... | + 14.020 us   |  } /* name */
//     time         CPU    task          flags   duration         call

#include "model/formats/text/call_graph.h"
#include "model/formats/text/dialect.h"
#include "model/formats/text/event_text.h"

#include <fmt/core.h>

namespace tracefin::text {
namespace {

struct GraphLine {
    LineHead head{.clock = LineHead::Clock::None};
    bool hasTask = false;
    bool hasColumns = false;
    GraphStep step;
};

bool takeCpu(Text& text, LineHead& head)
{
    Text rest = text;
    skipBlanks(rest);
    const auto cpu = smallDecimalOf(takeDigits(rest), kMostCpus);
    if (!cpu || !take(rest, ")"))
        return false;
    head.cpu = Cpu{*cpu};
    text = rest;
    return true;
}

/// "3.258008 |", or in the latency tracers "12 us |", which only the CPU after it tells from a duration.
void takeTime(Text& text, LineHead& head)
{
    Text rest = text;
    const bool isRelative = after(text.substr(0, text.find('|')), " ").starts_with("us");
    const auto time = takeDuration(rest, isRelative ? Duration(1us) : Duration(1s));
    skipBlanks(rest);
    take(rest, "us");
    skipBlanks(rest);
    if (!time || !take(rest, "|") || (isRelative && !takeCpu(rest, head)))
        return;
    head.time = Timestamp(*time);
    head.clock = isRelative ? LineHead::Clock::Relative : LineHead::Clock::Seconds;
    text = rest;
}

/// Takes what is before the next bar, if `parse` accepts it.
bool takeColumn(Text& text, LineHead& head, bool (*parse)(Text, LineHead&))
{
    constexpr size_t kWidest = 32;
    const size_t bar = text.substr(0, kWidest).find('|');
    if (bar == Text::npos || !parse(trimmed(text.substr(0, bar)), head))
        return false;
    text.remove_prefix(bar + 1);
    return true;
}

/// Older kernels put no bar after the flags.
void takeFlags(Text& text, LineHead& head)
{
    if (takeColumn(text, head, parseFlags))
        return;
    Text rest = text;
    skipBlanks(rest);
    if (const Text letters = takeToken(rest);
        letters.find_first_of(".dDbX") == 0 && contains(rest, "|") && parseFlags(letters, head))
        text = rest;
}

std::optional<GraphLine> parseGraphLine(Text text)
{
    GraphLine line;
    const size_t length = text.size();
    takeTime(text, line.head);
    if (!line.head.cpu)
        takeCpu(text, line.head);
    line.hasTask = takeColumn(text, line.head, parseTask);
    takeFlags(text, line.head);
    const auto step = GraphStep::parse(text);
    if (!step)
        return std::nullopt;
    line.step = *step;
    line.hasColumns = text.size() < length || step->hasDurationColumn;
    if (!line.hasColumns)
        line.step.depth.reset();
    line.head.rest = trimmed(text);
    return line;
}

/// " 0)    <idle>-0    =>   kworker-7" stands between the lines of two tasks.
struct Banner {
    LineHead from;
    LineHead to;
};

std::optional<Banner> parseBanner(Text text)
{
    Banner banner;
    if (!takeCpu(text, banner.from))
        return std::nullopt;
    const size_t arrow = text.find(" => ");
    if (arrow == Text::npos || !parseTask(trimmed(text.substr(0, arrow)), banner.from) ||
        !parseTask(trimmed(text.substr(arrow + 4)), banner.to))
        return std::nullopt;
    return banner;
}

class GraphParser final : public LineParser {
public:
    GraphParser(Piece& piece, const Source& source, bool needsColumns)
        : m_piece(piece), m_source(source), m_needsColumns(needsColumns), m_events(piece), m_calls(piece)
    {
    }

    bool parse(Text text) override
    {
        auto line = parseGraphLine(text);
        if (!line || (m_needsColumns && !line->hasColumns))
            return readDecoration(text);
        LineHead& head = line->head;
        if (!line->hasTask)
            head.pid = runningOn(head.cpu.value_or(Cpu{}));
        if (head.clock == LineHead::Clock::None)
            m_piece.stats.warnings.emplace(
                "The text has no times, so calls are laid out by their durations: each is as long as it was, "
                "but when it ran is not known. Set the option funcgraph-abstime to record that.");

        if (line->step.kind == GraphStep::Kind::Comment)
            writeComment(head, line->step.name);
        else if (line->step.kind != GraphStep::Kind::InterruptMark)
            m_calls.write(head, line->step, head.rest);
        return true;
    }

    void finish(bool /*eventFollows*/) override { m_calls.finish(); }

private:
    /// Other events show as comments, and so do markers, without the name of their writer.
    void writeComment(LineHead head, Text comment)
    {
        head.time = m_calls.timeOf(head);
        head.rest = comment;
        if (Text rest = comment; !EventText::takeName(rest).empty() || comment.starts_with("sys_"))
            m_events.writeKernelText(head);
        else
            m_events.writeMarker(head, comment, comment);
    }

    bool readDecoration(Text text)
    {
        const auto banner = parseBanner(text);
        if (banner) {
            m_running[*banner->from.cpu] = banner->to.pid;
            recordName(banner->from);
            recordName(banner->to);
        }
        return banner || text.find_first_not_of('-') == Text::npos || text.starts_with("(Overruns: ");
    }

    /// Banners cut names short, so any other source is better.
    void recordName(const LineHead& task)
    {
        if (task.pid != kIdlePid && m_piece.stats.tasks[task.pid].name.empty())
            m_piece.stats.recordTask(task.pid, task.task, std::nullopt);
    }

    /// Who ran on a CPU at first is told only by its first banner. A CPU without one gets a task of its own.
    Pid runningOn(Cpu cpu)
    {
        if (!std::exchange(m_hasLookedAhead, true)) {
            LineReader reader(m_source.file, m_source.progress);
            for (const Line* line = reader.next(); line && line->start < m_source.end; line = reader.next()) {
                if (const auto banner = parseBanner(line->text))
                    m_running.try_emplace(*banner->from.cpu, banner->from.pid);
            }
        }
        const auto [entry, isNew] = m_running.try_emplace(cpu, Pid{-1 - raw(cpu)});
        if (isNew)
            m_piece.stats.recordTask(entry->second, fmt::format("task on CPU {}", raw(cpu)), std::nullopt);
        return entry->second;
    }

    Piece& m_piece;
    Source m_source;
    bool m_needsColumns;
    EventText m_events;
    CallGraph m_calls;
    std::map<Cpu, Pid> m_running;
    bool m_hasLookedAhead = false;
};

template <bool NeedsColumns>
constexpr Dialect graphDialect()
{
    return {"function_graph text",
            [](Text text) {
                const auto line = parseGraphLine(text);
                return line && (line->hasColumns || !NeedsColumns);
            },
            [](Text) { return true; },
            [](Piece& piece, const Source& source) -> std::unique_ptr<LineParser> {
                return std::make_unique<GraphParser>(piece, source, NeedsColumns);
            }};
}

} // namespace

const Dialect kFunctionGraph = graphDialect<true>();
const Dialect kBareFunctionGraph = graphDialect<false>();

} // namespace tracefin::text
