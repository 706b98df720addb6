#include "model/export/perfetto_packets.h"
#include "model/formats/perfetto/ftrace_types.h"
#include "model/formats/text/event_text.h"
#include "model/kernel/printed_message.h"

namespace tracefin::exporting {
namespace {

using namespace perfetto;
using Kind = FtraceType::Kind;

/// How the events of one type are written.
struct Plan {
    uint32_t member = FtraceField::Generic;
    /// For a member of its own: by field, its number there, or 0.
    std::vector<uint32_t> numbers;
    const FtraceType* type = nullptr;
    /// Perfetto cannot print it, so its text goes in place of its fields.
    bool isPrinted = false;
    /// Its text may be a marker, such as "B|12|name".
    bool mayMark = false;
    /// Buffer instances may record a type twice on one CPU. It is taken from the first.
    std::map<Cpu, StreamId> sources;
};

Plan planOf(const EventType& type)
{
    const std::string& name = type.name();
    if (name == "bprint" || name == "bputs" || name.ends_with("_mark_write"))
        return {.isPrinted = true, .mayMark = true};
    if (name.ends_with("_mark") || (name != "print" && type.system().empty() && type.find("buf")))
        return {.mayMark = true};
    const auto known =
        std::ranges::find(builtInTypes(), name, [](const auto& entry) { return entry.second.name; });
    if (known == builtInTypes().end())
        return {};
    const FtraceType& theirs = known->second;
    Plan plan{.member = known->first, .type = &theirs};
    for (const Field& field : type.fields()) {
        const auto member = std::ranges::find(theirs.members, field.name, &FtraceType::Member::name);
        plan.numbers.push_back(
            member == theirs.members.end() ? 0 : static_cast<uint32_t>(member - theirs.members.begin()));
    }
    // Perfetto draws these only from their own members, which is worth a field that newer kernels have added.
    const bool isDrawn = theirs.system == "sched" || theirs.system == "task" || theirs.system == "ftrace";
    return isDrawn || std::ranges::count(plan.numbers, 0) == 0 ? plan : Plan();
}

class FtraceWriter {
public:
    FtraceWriter(Job& job, Packets& packets)
        : m_job(job), m_packets(packets), m_recording(job.trace().recording()), m_states(m_recording)
    {
    }

    void write(StreamId stream)
    {
        constexpr size_t kBundleSize = 32 << 10;
        m_cpu = *m_job.trace().cpuOf(stream);
        m_job.forEachEvent(stream, [&](const Event& event, const Gap* gap) {
            if (gap || m_bundle.size() >= kBundleSize)
                closeBundle();
            if (gap)
                Message(m_bundle).add_bool(BundleField::Lost, true);
            add(event);
        });
        closeBundle();
    }

private:
    void closeBundle()
    {
        if (m_bundle.empty())
            return;
        Message(m_bundle).add_int32(BundleField::Cpu, raw(m_cpu));
        m_packets.add([this](Message& packet) {
            if (!m_newSymbols.empty())
                packet.add_message(PacketField::Interned, std::exchange(m_newSymbols, {}));
            packet.add_message(PacketField::Ftrace, m_bundle);
        });
        m_bundle.clear();
    }

    void add(const Event& event)
    {
        const EventType& type = m_recording.schema[event.type];
        auto found = m_plans.find(event.type);
        if (found == m_plans.end())
            found = m_plans.emplace(event.type, planOf(type)).first;
        Plan& plan = found->second;
        const std::string line = plan.mayMark ? textOf(type, event) : std::string();
        const bool isMarker = isAtraceMarker(line);
        if (plan.sources.try_emplace(m_cpu, event.stream).first->second != event.stream &&
            type.name() != "print" && !isMarker)
            return;

        // Perfetto makes slices of markers only if they come as `print`, whoever wrote them.
        constexpr uint32_t kPrint = 3;
        constexpr uint32_t kPrintText = 2;
        m_fields.clear();
        Message fields(m_fields);
        if (isMarker)
            addText(fields, kPrintText, line.ends_with('\n') ? line : line + '\n');
        else
            plan.type ? addMembers(plan, type, event, fields) : addGeneric(plan, type, event, fields);
        Message bundle(m_bundle);
        Message message(bundle, BundleField::Event);
        message.add_int64(FtraceField::Time, nanos(event.time));
        message.add_uint32(FtraceField::Pid, static_cast<uint32_t>(event.pid));
        if (event.flags)
            message.add_uint32(FtraceField::Flags, event.flags);
        message.add_message(isMarker ? kPrint : plan.member, m_fields);
    }

    void addMembers(const Plan& plan, const EventType& type, const Event& event, Message& out)
    {
        for (size_t index = 0; index < plan.numbers.size(); ++index) {
            const uint32_t number = plan.numbers[index];
            const Field& field = type.fields()[index];
            if (number == 0 || !field.isIn(event))
                continue;
            const Value value = m_states.valueOf(field, event);
            const auto* text = std::get_if<std::string>(&value);
            const std::string_view symbol =
                plan.type->members[number].kind != Kind::Function ? std::string_view()
                : text                                            ? *text
                       : m_recording.symbol(static_cast<uint64_t>(field.integer(event)));
            if (!symbol.empty()) {
                out.add_uint64(number, idOfSymbol(symbol));
            } else if (text) {
                addText(out, number, *text);
            } else if (plan.type->members[number].kind == Kind::Bytes) {
                out.add_bytes(number, std::string(asText(field.bytes(event))));
            } else if (const auto* list = std::get_if<NumberList>(&value)) {
                for (const int64_t element : list->numbers)
                    out.add_int64(number, element);
            } else {
                out.add_int64(number, std::holds_alternative<int64_t>(value) ? std::get<int64_t>(value)
                                                                             : field.integer(event));
            }
        }
    }

    void addGeneric(const Plan& plan, const EventType& type, const Event& event, Message& out)
    {
        addText(out, GenericField::EventName, type.name());
        if (plan.isPrinted) {
            Message member(out, GenericField::Field);
            addText(member, GenericField::Name, "buf");
            return addText(member, GenericField::String, textOf(type, event));
        }
        for (const Field& field : type.fields()) {
            if (!field.isIn(event))
                continue;
            Message member(out, GenericField::Field);
            addText(member, GenericField::Name, field.name);
            const Value value = field.value(event);
            if (std::holds_alternative<int64_t>(value))
                member.add_int64(GenericField::Signed, field.integer(event));
            else if (std::holds_alternative<uint64_t>(value))
                member.add_int64(GenericField::Unsigned, field.integer(event));
            else
                addText(member, GenericField::String, toText(value));
            if (const auto* list = std::get_if<NumberList>(&value); list && field.elementSize == 1)
                addText(member, GenericField::Bytes, asText(field.bytes(event)));
            else if (list)
                member.add_packed_int64(GenericField::Words, list->numbers.begin(), list->numbers.end());
        }
    }

    /// Without the name of trace_printk's caller, if a marker follows that.
    std::string textOf(const EventType& type, const Event& event) const
    {
        if (const Field& buffer = type.field("buf"); buffer.kind == Field::Kind::Tagged)
            return std::string(buffer.text(event));
        std::string text;
        m_recording.print(event, text);
        const size_t colon = text.find(": ");
        return colon != std::string::npos && text.find('|') == colon + 3 ? text.substr(colon + 2) : text;
    }

    uint64_t idOfSymbol(std::string_view symbol)
    {
        if (const auto found = m_symbols.find(symbol); found != m_symbols.end())
            return found->second;
        const uint64_t id = m_symbols.emplace(symbol, m_symbols.size() + 1).first->second;
        Message interned(m_newSymbols);
        Message entry(interned, InternedField::KernelSymbol);
        entry.add_uint64(InternedField::Id, id);
        addText(entry, InternedField::Content, symbol);
        return id;
    }

    Job& m_job;
    Packets& m_packets;
    const Recording& m_recording;
    StateNormaliser m_states;
    std::map<TypeId, Plan> m_plans;
    std::map<std::string, uint64_t, std::less<>> m_symbols;

    Cpu m_cpu{};
    std::string m_bundle;
    std::string m_fields;
    std::string m_newSymbols;
};

} // namespace

void writeFtrace(Job& job, Packets& packets)
{
    FtraceWriter writer(job, packets);
    for (const StreamId stream : job.selectedStreams(true))
        writer.write(stream);
}

} // namespace tracefin::exporting
