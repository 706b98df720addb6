#include "model/formats/common/switch_records.h"
#include "model/formats/text/dialect.h"
#include "model/formats/text/event_text.h"
#include "model/formats/text/perf_frames.h"

namespace tracefin::text {
namespace {

struct PerfLine {
    LineHead head;
    std::optional<int64_t> period;
    /// Empty for a sample of a counter.
    Text system;
    Text name;
    Text info;
};

/// The "u" of "cycles:u", as against the name in "sched:sched_switch".
bool isModifier(Text text, Text info)
{
    const bool isSample = info.empty() || (takeHex(info) && (info.empty() || isBlank(info[0])));
    return isSample && text.size() <= 6 && text.find_first_not_of("ukhpPGHSDIWeb") == Text::npos;
}

std::optional<PerfLine> parsePerfLine(Text text)
{
    PerfLine line;
    if (!parsePerfScriptHead(text, line.head))
        return std::nullopt;
    Text rest = line.head.rest;
    if (rest.starts_with("PERF_RECORD_"))
        return line;
    if (Text afterNumber = rest; !rest.empty() && isDigit(rest[0])) {
        if (const auto period = takeInteger(afterNumber);
            period && (skipBlanks(afterNumber) > 0 || afterNumber.empty())) {
            line.period = period;
            rest = afterNumber;
        }
    }

    line.info = rest;
    Text name = takeToken(rest);
    if (!takeLast(name, ":") || name.empty())
        return line;
    skipBlanks(rest);
    line.info = rest;
    // In "cpu_core/cycles:u/", the colon is within the event.
    if (const size_t colon = name.find(':');
        colon < name.find('/') && !isModifier(name.substr(colon + 1), rest))
        line.system = takeUntil(name, ':');
    line.name = name;
    return line;
}

class PerfScriptParser final : public LineParser {
public:
    PerfScriptParser(Piece& piece, bool hasTimes) : m_piece(piece), m_events(piece), m_hasTimes(hasTimes) {}

    bool parse(Text text) override
    {
        auto line = parsePerfLine(text);
        if (!line)
            return m_isOpen && m_chain.addWithAddress(text);
        const bool isTimeless = line->head.clock == LineHead::Clock::None;
        // Among lines with times, "Run 2 follows:" is prose.
        if (isTimeless && m_hasTimes)
            return false;
        finish(true);
        if (line->head.isTotal)
            line->head.time = m_piece.lastTime().value_or(Timestamp());
        if (isTimeless)
            m_piece.stats.warnings.emplace("The samples have no times, so all stand at 0; their stacks and "
                                           "counts are whole. Record with perf record -T.");

        if (Text record = line->head.rest; take(record, "PERF_RECORD_"))
            readRecord(line->head, record);
        else if (m_piece.line().isUnfinished && (line->name.empty() || line->info.empty()))
            m_piece.skipShortLine(line->head);
        else if (line->system.empty())
            writeSample(*line);
        else
            m_isOpen = m_events.writeNamed(line->head, line->system, line->name, line->info);
        if (m_isOpen && line->period)
            m_piece.out.putSigned("period", *line->period);
        return true;
    }

    void finish(bool /*eventFollows*/) override
    {
        if (!m_chain.text().empty())
            m_piece.out.putText("callchain", m_chain.text());
        if (!m_chain.text().empty() && m_lacksInfo)
            m_piece.out.putInfo(m_chain.leaf());
        m_chain.clear();
        m_isOpen = m_lacksInfo = false;
    }

private:
    /// Without call chains, the sampled place follows on the same line.
    void writeSample(const PerfLine& line)
    {
        m_piece.write(line.head, m_piece.type({}, line.name.empty() ? "sample" : line.name), {}, line.info);
        m_isOpen = true;
        m_lacksInfo = line.info.empty();
        if (!m_lacksInfo)
            m_chain.addFromColumns(line.info);
    }

    /// perf's own bookkeeping, which options show between the events.
    void readRecord(const LineHead& head, Text record)
    {
        if (record.starts_with("LOST"))
            m_piece.lose({}, head.cpu, leadingInteger(after(record, "lost ")));
        if (!record.starts_with("SWITCH"))
            return;
        // "SWITCH_CPU_WIDE OUT preempt  next pid/tid:  12/34", or just "SWITCH IN".
        SwitchRecord change{contains(record, " OUT"), contains(record, " preempt")};
        if (const auto other = leadingInteger(after(after(record, "pid/tid:"), "/")))
            change.other = static_cast<Pid>(*other);
        m_piece.begin(head, m_piece.type(SwitchRecord::kSystem, change.name()).key);
        change.putFields(m_piece.out);
    }

    Piece& m_piece;
    EventText m_events;
    bool m_hasTimes;
    CallChain m_chain;
    bool m_isOpen = false;
    bool m_lacksInfo = false;
};

template <bool HasTimes>
constexpr Dialect perfScriptDialect()
{
    return {"perf script text",
            [](Text text) {
                const auto line = parsePerfLine(text);
                return line && (line->head.clock != LineHead::Clock::None || !HasTimes);
            },
            [](Text) { return false; },
            [](Piece& piece, const Source&) -> std::unique_ptr<LineParser> {
                return std::make_unique<PerfScriptParser>(piece, HasTimes);
            },
            [](Text text) {
                const auto line = parsePerfLine(text);
                return line && line->head.isTotal;
            }};
}

} // namespace

const Dialect kPerfScript = perfScriptDialect<true>();
const Dialect kTimelessPerfScript = perfScriptDialect<false>();

} // namespace tracefin::text
