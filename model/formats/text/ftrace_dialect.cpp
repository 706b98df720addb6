#include "model/formats/text/call_graph.h"
#include "model/formats/text/dialect.h"
#include "model/formats/text/event_text.h"
#include "model/kernel/printed_message.h"

#include <fmt/core.h>

namespace tracefin::text {
namespace {

/// The function of "name+0x10/0x40 (ffffffffa94dbec6)", or the address of "<0000000000460a63>".
std::string frameName(Text frame)
{
    skipBlanks(frame);
    if (Text rest = frame; take(rest, "<") || rest.starts_with("0x")) {
        // trace-cmd prints the unused entries of a stack too.
        if (const auto address = takeHex(rest))
            return *address == 0 ? "" : fmt::format("{:#x}", *address);
    }
    const Text name = takeToken(frame);
    return std::string(contains(name, "[+0x") ? name : name.substr(0, name.find("+0x")));
}

/// The "(+412)" of `trace-cmd report --ts-diff`.
void skipTimeDifference(Text& text)
{
    Text rest = text;
    if (take(rest, "(+") && takeInteger(rest) && take(rest, ")")) {
        skipBlanks(rest);
        text = rest;
    }
}

class FtraceParser final : public LineParser {
public:
    explicit FtraceParser(Piece& piece) : m_piece(piece), m_events(piece), m_calls(piece) {}

    bool parse(Text line) override
    {
        // A copy, because GCC would clear a new one with a string instruction that is slow to start.
        LineHead head = m_freshHead;
        if (!parseFtraceHead(line, head, &m_heads))
            return m_frames && takeFrame(line);
        closeEvent(true);
        skipTimeDifference(head.rest);
        // Early systrace ended with a made-up event at time 0, which would stretch the trace back to the
        // boot.
        if (head.time == Timestamp{} && head.task == "dummy") [[unlikely]]
            head.time = m_piece.lastTime().value_or(head.time);
        if (m_events.writeAgain(head) || startStack(head) || writeCall(head) ||
            !m_events.writeKernelText(head))
            return true;
        if (const auto text = m_events.markerText(); text && !isAtraceMarker(*text))
            m_marker = {std::string(*text), std::string(head.rest), m_piece.stats.strayLineCount};
        return true;
    }

    void finish(bool eventFollows) override
    {
        closeEvent(eventFollows);
        m_calls.finish();
    }

private:
    struct OpenMarker {
        std::string text;
        std::string info;
        int64_t straysBefore;
    };

    void closeEvent(bool eventFollows)
    {
        if (m_frames)
            m_piece.out.putText("caller", *m_frames);
        if (m_marker && eventFollows)
            extendMarker();
        m_frames.reset();
        m_marker.reset();
    }

    bool takeFrame(Text line)
    {
        if (!take(line, "=>"))
            return false;
        if (const std::string name = frameName(line); !name.empty())
            m_frames->append(m_frames->empty() ? "" : "\n").append(name);
        return true;
    }

    bool startStack(const LineHead& head)
    {
        Text info = head.rest;
        const bool isUser = take(info, "user_stack:") || info.starts_with("<user stack trace");
        if (!isUser && !take(info, "kernel_stack:") && !info.starts_with("<stack trace"))
            return false;
        skipBlanks(info);
        if (contains(info, "caller="))
            return false;
        m_frames.emplace();
        m_piece.write(head, m_piece.type({}, isUser ? "user_stack" : "kernel_stack"), {},
                      takeFrame(info) ? Text() : info);
        return true;
    }

    /// trace-cmd prints function_graph's last two columns as the text of its events.
    bool writeCall(const LineHead& head)
    {
        Text info = head.rest;
        if (!take(info, "funcgraph_entry:") && !take(info, "funcgraph_exit:") &&
            !take(info, "fgraph_retaddr_entry:"))
            return false;
        const auto step = GraphStep::parse(info);
        if (!step || !step->hasDurationColumn || step->kind > GraphStep::Kind::Leave)
            return false;
        m_calls.write(head, *step, trimmed(info));
        return true;
    }

    /// A marker may hold line ends. Only the next event shows that what came after it was no prompt or prose.
    void extendMarker()
    {
        constexpr int64_t kMostLines = 32;
        ParseStats& stats = m_piece.stats;
        const int64_t count = stats.strayLineCount - m_marker->straysBefore;
        if (count == 0 || count > kMostLines || stats.strayLineCount != std::ssize(stats.strayLines))
            return;
        const auto first = stats.strayLines.end() - count;
        std::string more;
        for (auto line = first; line != stats.strayLines.end(); ++line) {
            if (line->reason != StrayLine::Reason::NoEvent)
                return;
            more += '\n' + line->text;
        }
        m_piece.out.putText("buf", m_marker->text + more);
        m_piece.out.putInfo(
            std::string(after(m_marker->info, m_marker->info.starts_with("print: ") ? "print: " : "")) +
            more);
        stats.strayLines.erase(first, stats.strayLines.end());
        stats.strayLineCount -= count;
    }

    Piece& m_piece;
    LineHead m_freshHead;
    HeadMemo m_heads;
    EventText m_events;
    CallGraph m_calls;
    /// Of the event that is being read, if it is a stack trace or a marker.
    std::optional<std::string> m_frames;
    std::optional<OpenMarker> m_marker;
};

} // namespace

const Dialect kFtrace{"ftrace text",
                      [](Text line) {
                          LineHead head;
                          return parseFtraceHead(line, head);
                      },
                      [](Text line) {
                          return (contains(line, " funcgraph_") || contains(line, " fgraph_retaddr_")) &&
                                 contains(line, " | ");
                      },
                      [](Piece& piece, const Source&) -> std::unique_ptr<LineParser> {
                          return std::make_unique<FtraceParser>(piece);
                      }};

} // namespace tracefin::text
