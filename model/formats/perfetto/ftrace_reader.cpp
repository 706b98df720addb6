#include "model/formats/perfetto/ftrace_reader.h"

#include <fmt/core.h>

#include <numeric>

namespace tracefin::perfetto {
namespace {

using Kind = FtraceType::Kind;

/// Android's drivers write atrace's markers as fields. This spells them as `print` would.
std::string markerText(const FtraceType& type, Text fields)
{
    int64_t pid = 0;
    int64_t value = 0;
    char letter = 0;
    bool begins = false;
    Text name;
    forEachField(fields, [&](const WireField& field) {
        const Text member =
            field.number < type.members.size() ? Text(type.members[field.number].name) : Text();
        constexpr Text kLettersByBit = "BECSF";
        if (member == "pid")
            pid = field.integer();
        else if (member == "value")
            value = field.integer();
        else if (member.ends_with("name") && !field.bytes.empty())
            name = field.bytes;
        else if (member.ends_with("type"))
            letter = static_cast<char>(field.value);
        else if (member == "trace_begin")
            begins = field.value != 0;
        else if (const auto bit = static_cast<size_t>(std::countr_zero(field.value));
                 member == "flag" && bit < kLettersByBit.size())
            letter = kLettersByBit[bit];
    });
    letter = letter ? letter : begins ? 'B' : 'E';
    return letter == 'B' || letter == 'E' ? fmt::format("{}|{}|{}", letter, pid, name)
                                          : fmt::format("{}|{}|{}|{}", letter, pid, name, value);
}

} // namespace

void FtraceReader::read(Text bundle, const PacketContext& context)
{
    m_context = &context;
    m_clock = Clock::Boot;
    m_plain.clear();
    m_names.clear();
    for (auto& column : m_columns)
        column.clear();

    uint64_t cpu = 0;
    bool followsLoss = context.survey.losses.precedeBundle(context.number);
    forEachField(bundle, [&](const WireField& field) {
        switch (field.number) {
        case BundleField::Event:
            return takeEvent(field.bytes);
        case BundleField::Compact:
            return takeCompact(field.bytes);
        case BundleField::Cpu:
            cpu = field.value;
            break;
        case BundleField::Lost:
            followsLoss |= field.value != 0;
            break;
        case BundleField::Clock:
            m_clock = ftraceClock(field.value);
        }
    });
    m_clock = onMachine(m_clock, context.survey.machine.value_or(0));
    if (cpu >= kMostCpus) {
        ++m_troubles.bundlesPastCpuLimit;
        return;
    }
    m_stream = m_out.stream({.cpu = static_cast<Cpu>(cpu)});
    std::optional<Runner>& runner = m_piece.runners[cpu];
    if (followsLoss) {
        m_out.lose(m_stream);
        runner.reset();
    }
    writeInOrder(runner);
}

void FtraceReader::takeEvent(Text event)
{
    Plain plain;
    forEachField(event, [&](const WireField& field) {
        if (field.hasBytes()) {
            plain.member = field.number;
            plain.fields = field.bytes;
        } else if (field.number == FtraceField::Time) {
            plain.time = field.value;
        } else if (field.number == FtraceField::Pid) {
            plain.pid = static_cast<Pid>(field.value);
        } else if (field.number == FtraceField::Flags) {
            plain.flags = static_cast<uint8_t>(field.value);
        }
    });
    m_plain.push_back(plain);
}

void FtraceReader::takeCompact(Text compact)
{
    forEachField(compact, [&](const WireField& field) {
        if (field.number == CompactField::Names)
            m_names.push_back(field.bytes);
        else if (field.number < m_columns.size())
            field.forEachNumber([&](uint64_t number) { m_columns[field.number].push_back(number); });
    });
}

/// The three lists are merged, because whoever runs is the waker of a compact wake-up.
void FtraceReader::writeInOrder(std::optional<Runner>& runner)
{
    auto& switches = m_columns[CompactField::SwitchTime];
    auto& wakings = m_columns[CompactField::WakingTime];
    std::partial_sum(switches.begin(), switches.end(), switches.begin());
    std::partial_sum(wakings.begin(), wakings.end(), wakings.begin());
    if (switches.size() != m_columns[CompactField::SwitchPid].size() ||
        wakings.size() != m_columns[CompactField::WakingPid].size()) {
        ++m_troubles.damagedPackets;
        switches.resize(std::min(switches.size(), m_columns[CompactField::SwitchPid].size()));
        wakings.resize(std::min(wakings.size(), m_columns[CompactField::WakingPid].size()));
    }

    size_t plain = 0;
    size_t waking = 0;
    for (size_t next = 0; next <= switches.size(); ++next) {
        const uint64_t until = next < switches.size() ? switches[next] : UINT64_MAX;
        for (; waking < wakings.size() && wakings[waking] <= until; ++waking) {
            for (; plain < m_plain.size() && m_plain[plain].time < wakings[waking]; ++plain)
                writePlain(m_plain[plain]);
            writeWaking(waking, runner);
        }
        for (; plain < m_plain.size() && m_plain[plain].time <= until; ++plain)
            writePlain(m_plain[plain]);
        if (next < switches.size())
            writeSwitch(next, runner);
    }
}

void FtraceReader::begin(TypeKey type, uint64_t time, Pid pid, uint8_t flags)
{
    m_out.begin(m_stream, type, m_troubles.convert(m_context->survey.clocks, m_clock, time), pid, flags);
}

const FtraceReader::KnownType& FtraceReader::typeOf(uint32_t member)
{
    auto& recent = m_recentTypes[member % m_recentTypes.size()];
    if (recent && recent->first == member) [[likely]]
        return recent->second;
    if (!m_types.contains(member)) {
        const FtraceTypes& types = m_context->survey.types;
        const FtraceType type = types.contains(member)
                                    ? types.at(member)
                                    : FtraceType{"perfetto", fmt::format("ftrace_{}", member)};
        m_types[member] = {m_out.type(type.system, type.name), type,
                           type.name.ends_with("_mark_write") && builtInTypes().contains(member)};
    }
    recent = &*m_types.find(member);
    return recent->second;
}

TypeKey FtraceReader::genericType(Text name)
{
    auto& [known, type] =
        m_recentGenerics[(7 * name.size() + slot(name[name.size() / 2])) % m_recentGenerics.size()];
    if (known != name) [[unlikely]]
        type = m_out.type("", known = name);
    return type;
}

int64_t FtraceReader::numberAt(uint32_t column, size_t index) const
{
    return index < m_columns[column].size() ? static_cast<int64_t>(m_columns[column][index]) : 0;
}

Text FtraceReader::nameAt(uint32_t column, size_t index) const
{
    const auto name = static_cast<size_t>(numberAt(column, index));
    return name < m_names.size() ? m_names[name] : Text();
}

void FtraceReader::writeSwitch(size_t index, std::optional<Runner>& runner)
{
    begin(typeOf(FtraceField::Switch).key, m_columns[CompactField::SwitchTime][index],
          static_cast<Pid>(runner ? runner->pid : 0), 0);
    if (runner) {
        m_out.putText("prev_comm", runner->name);
        m_out.putSigned("prev_pid", runner->pid);
        m_out.putSigned("prev_prio", runner->priority);
    } else {
        runner.emplace();
        for (const char* field : {"prev_comm", "prev_pid", "prev_prio"})
            m_out.putAbsent(field);
    }
    runner->name = nameAt(CompactField::SwitchName, index);
    runner->pid = numberAt(CompactField::SwitchPid, index);
    runner->priority = numberAt(CompactField::SwitchPriority, index);
    m_out.putSigned("prev_state", numberAt(CompactField::SwitchState, index));
    m_out.putText("next_comm", runner->name);
    m_out.putSigned("next_pid", runner->pid);
    m_out.putSigned("next_prio", runner->priority);
}

void FtraceReader::writeWaking(size_t index, const std::optional<Runner>& runner)
{
    begin(typeOf(FtraceField::Waking).key, m_columns[CompactField::WakingTime][index],
          static_cast<Pid>(runner ? runner->pid : 0),
          static_cast<uint8_t>(numberAt(CompactField::WakingFlags, index)));
    m_out.putText("comm", nameAt(CompactField::WakingName, index));
    m_out.putSigned("pid", numberAt(CompactField::WakingPid, index));
    m_out.putSigned("prio", numberAt(CompactField::WakingPriority, index));
    m_out.putSigned("target_cpu", numberAt(CompactField::WakingCpu, index));
}

void FtraceReader::writePlain(const Plain& event)
{
    if (event.member == FtraceField::Generic)
        return writeGeneric(event);
    const KnownType& known = typeOf(event.member);
    const std::vector<FtraceType::Member>& members = known.type.members;
    begin(known.key, event.time, event.pid, event.flags);
    if (known.isMarker)
        return m_out.putText("buf", markerText(known.type, event.fields));
    m_words.clear();
    forEachField(event.fields, [&](const WireField& field) {
        if (field.number < members.size() && !members[field.number].name.empty()) [[likely]]
            writeMember(members[field.number], field);
        else
            writeMember({fmt::format("field_{}", field.number)}, field);
    });
    if (!m_words.empty())
        m_out.putWords(std::ranges::find(members, Kind::Repeated, &FtraceType::Member::kind)->name, m_words);
}

void FtraceReader::writeMember(const FtraceType::Member& member, const WireField& field)
{
    if (member.kind == Kind::Repeated)
        return field.forEachNumber([this](uint64_t word) { m_words.push_back(word); });
    if (member.kind == Kind::Bytes)
        return m_out.putBytes(member.name, asBytes(field.bytes));
    if (field.hasBytes())
        return m_out.putText(
            member.name, field.bytes.substr(0, field.bytes.size() - (field.bytes.ends_with('\n') ? 1 : 0)));
    if (member.kind == Kind::Signed)
        return m_out.putSigned(member.name, field.integer());
    if (member.kind == Kind::Unsigned)
        return m_out.putUnsigned(member.name, field.value);
    const Text symbol = member.kind == Kind::Function
                            ? m_context->interned(InternedField::KernelSymbol, field.value)
                            : Text();
    symbol.empty() ? m_out.putAddress(member.name, field.value) : m_out.putText(member.name, symbol);
}

void FtraceReader::writeGeneric(const Plain& event)
{
    const Text eventName = fieldOf(event.fields, GenericField::EventName).bytes;
    begin(genericType(eventName.empty() ? "generic" : eventName), event.time, event.pid, event.flags);
    forEachMessage(event.fields, GenericField::Field, [&](Text member) {
        Text name;
        WireField value;
        forEachField(member, [&](const WireField& field) {
            if (field.number == GenericField::Name)
                name = field.bytes;
            else
                value = field;
        });
        m_words.clear();
        switch (value.number) {
        case GenericField::String:
            return m_out.putText(name, value.bytes);
        case GenericField::Signed:
            return m_out.putSigned(name, value.integer());
        case GenericField::Unsigned:
            return m_out.putUnsigned(name, value.value);
        case GenericField::Bytes:
            return m_out.putBytes(name, asBytes(value.bytes));
        case GenericField::Words:
            value.forEachNumber([this](uint64_t word) { m_words.push_back(word); });
            return m_out.putWords(name, m_words);
        }
    });
}

} // namespace tracefin::perfetto
