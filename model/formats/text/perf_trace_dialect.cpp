#include "model/formats/text/dialect.h"
#include "model/formats/text/event_text.h"
#include "model/formats/text/perf_frames.h"
#include "model/formats/text/perf_trace_line.h"

#include <cstring>

namespace tracefin::text {
namespace {

using Kind = ParsedField::Kind;

/// Whether perf has written the fields itself, as "a: 1, b: 2", or has had libtraceevent print the event.
bool hasPerfsOwnFields(const TraceLine& line)
{
    Text rest = line.arguments;
    return rest.empty() || (!takeIdentifier(rest).empty() && rest.starts_with(": ") &&
                            !contains(rest.substr(0, rest.find('"')), "="));
}

/// "-1 ENOENT (No such file or directory)" was -2 in the kernel.
std::optional<int64_t> syscallResult(Text text)
{
    const auto number = takeInteger(text);
    skipBlanks(text);
    const Text name = takeToken(text);
    constexpr int kMostErrors = 140;
    for (int error = 1; number == -1 && error < kMostErrors; ++error) {
        if (const char* known = strerrorname_np(error); known && name == known)
            return -error;
    }
    return number;
}

/// Works out CPUs from the switches: an idle task's name holds its CPU, and each switch hands the CPU on.
class CpuTracker {
public:
    std::optional<Cpu> cpuOf(Pid pid) const
    {
        const auto found = m_running.find(pid);
        return found == m_running.end() ? std::nullopt : std::optional(found->second);
    }

    std::optional<Cpu> follow(Pid previous, const Fields& fields)
    {
        std::optional<Cpu> cpu = cpuOf(previous);
        for (const ParsedField& field : fields) {
            if (Text name = field.text;
                take(name, "swapper/") || take(name, "migration/") || take(name, "ksoftirqd/")) {
                if (const auto number = smallDecimalOf(takeDigits(name), kMostCpus))
                    cpu = Cpu{*number};
            }
        }
        m_running.erase(previous);
        if (const ParsedField* next = findField(fields, "next_pid"); cpu && next && next->number != 0)
            m_running[static_cast<Pid>(next->number)] = *cpu;
        return cpu;
    }

private:
    std::unordered_map<Pid, Cpu> m_running;
};

class PerfTraceParser final : public LineParser {
public:
    PerfTraceParser(Piece& piece, const Source& source) : m_piece(piece), m_events(piece)
    {
        findIntegerFields(source);
    }

    bool parse(Text text) override
    {
        auto line = parseTraceLine(text);
        if (!line)
            return m_piece.lastTime() && m_chain.addWithoutAddress(text);
        finish(true);
        if (!line->hasTime)
            line->head.time = m_piece.lastTime().value_or(Timestamp{});
        line->head.cpu = line->name == "sched_switch" ? followSwitch(*line) : m_cpus.cpuOf(line->head.pid);
        if (line->system.empty())
            writeSyscall(*line);
        else if (hasPerfsOwnFields(*line))
            write(line->head, line->system, line->name, line->arguments);
        else
            m_events.writeNamed(line->head, line->system, line->name, line->arguments);
        return true;
    }

    void finish(bool /*eventFollows*/) override
    {
        if (!m_chain.text().empty())
            m_piece.out.putText("callchain", m_chain.text());
        m_chain.clear();
    }

private:
    /// perf leaves out what is 0. Which fields an event has shows only from all of its lines.
    void findIntegerFields(const Source& source)
    {
        LineReader reader(source.file, source.progress);
        for (const Line* text = reader.next(); text && text->start < source.end; text = reader.next()) {
            const auto line = parseTraceLine(text->text);
            if (!line || !hasPerfsOwnFields(*line))
                continue;
            const auto [entry, isNew] = m_integerFields.try_emplace(typeName(*line));
            if (const KnownEvent* known = knownEvent(line->name);
                isNew && known && !known->patterns.empty()) {
                for (const Text name : known->patterns.front().integerFields())
                    entry->second.emplace(name);
            }
            parseFields(line->arguments);
            for (const ParsedField& field : m_fields) {
                if (field.isInteger())
                    entry->second.emplace(field.name);
            }
        }
    }

    static std::string typeName(const TraceLine& line)
    {
        return (line.system.empty() ? "sys_enter_" : "") + std::string(line.name);
    }

    void parseFields(Text arguments)
    {
        m_fields.clear();
        parseColonFields(arguments, m_fields);
        // For an array, perf prints where it was in its own memory.
        std::erase_if(m_fields, [](const ParsedField& field) {
            return field.name == "tx_buf" || field.name == "rx_buf";
        });
    }

    void write(const LineHead& head, Text system, Text name, Text arguments)
    {
        parseFields(arguments);
        for (const std::string& field : m_integerFields[std::string(name)]) {
            if (!findField(m_fields, field))
                m_fields.push_back({field, Kind::Signed, 0});
        }
        m_piece.write(head, m_piece.type(system, name), m_fields, arguments);
    }

    std::optional<Cpu> followSwitch(TraceLine& line)
    {
        parseFields(line.arguments);
        if (!hasPerfsOwnFields(line)) {
            m_fields.clear();
            for (const Pattern& pattern : knownEvent(line.name)->patterns) {
                if (pattern.match(line.arguments, m_fields))
                    break;
            }
        }
        if (const ParsedField* previous = findField(m_fields, "prev_pid"))
            line.head.pid = static_cast<Pid>(previous->number);
        const auto cpu = m_cpus.follow(line.head.pid, m_fields);
        if (cpu)
            m_piece.stats.warnings.emplace(
                "perf trace prints no CPUs, so they were worked out from the switches, where those tell. For "
                "certainty, use perf record and perf script.");
        return cpu;
    }

    void writeSyscall(TraceLine line)
    {
        if (!line.continuesCall)
            write(line.head, "syscalls", typeName(line), line.arguments);
        if (!line.result || line.result == "?")
            return;
        line.head.time += line.duration.value_or(0ns);
        m_fields.clear();
        if (const auto result = syscallResult(*line.result))
            m_fields.push_back({"ret", Kind::Signed, *result});
        m_piece.write(line.head, m_piece.type("syscalls", "sys_exit_" + std::string(line.name)), m_fields,
                      *line.result);
    }

    Piece& m_piece;
    EventText m_events;
    CallChain m_chain;
    CpuTracker m_cpus;
    Fields m_fields;
    std::map<std::string, std::set<std::string>> m_integerFields;
};

} // namespace

const Dialect kPerfTrace{"perf trace text", [](Text line) { return parseTraceLine(line).has_value(); },
                         [](Text) { return true; },
                         [](Piece& piece, const Source& source) -> std::unique_ptr<LineParser> {
                             return std::make_unique<PerfTraceParser>(piece, source);
                         }};

} // namespace tracefin::text
