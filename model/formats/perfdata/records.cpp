#include "model/formats/perfdata/records.h"

#include "model/base/failure.h"
#include "model/base/text.h"
#include "model/store/recording.h"

#include <fmt/core.h>

namespace tracefin::perfdata {
namespace {

enum EventKind : uint8_t { Hardware, Software, Tracepoint };

size_t wordsOf(uint64_t parts)
{
    return static_cast<size_t>(std::popcount(parts));
}

/// It is followed by 4 unused bytes. What perf makes up itself has -1.
std::optional<Cpu> takeCpu(Reader& reader)
{
    const auto cpu = reader.number<int32_t>();
    reader.take(4);
    return cpu >= 0 && cpu < kMostCpus ? std::optional(Cpu{cpu}) : std::nullopt;
}

void takeCounters(Reader& reader, uint64_t format, std::vector<Sample::Counter>& counters)
{
    enum : uint8_t { Times = 1 | 2, Id = 4, Group = 8, Lost = 16 };
    const bool isGroup = (format & Group) != 0;
    const uint64_t count = isGroup ? reader.number() : 1;
    reader.takeWords(isGroup ? wordsOf(format & Times) : 0);
    for (uint64_t index = 0; index < count && !reader.isShort(); ++index) {
        const uint64_t value = reader.number();
        reader.takeWords(isGroup ? 0 : wordsOf(format & Times));
        if (format & Id)
            counters.push_back({reader.number(), value});
        reader.takeWords(wordsOf(format & Lost));
    }
}

Bytes takeCalls(Reader& reader, uint64_t format)
{
    enum : uint32_t { CallStack = 1 << 11, HardwareIndex = 1 << 17, Counters = 1 << 19 };
    const uint64_t count = std::min<uint64_t>(reader.number(), UINT32_MAX);
    reader.takeWords(wordsOf(format & HardwareIndex));
    const Bytes branches = reader.takeWords(3 * count);
    reader.takeWords(format & Counters ? count : 0);
    return format & CallStack ? branches : Bytes();
}

/// Since Linux 6.16, BPF writes a sample of time off the CPU into the payload of one of its own.
void unwrapOffCpu(Sample& sample, bool bigEndian)
{
    Reader reader(sample.payload, bigEndian);
    const Pid process = reader.pid();
    const Pid thread = reader.pid();
    const uint64_t period = reader.number();
    const Bytes chain = reader.takeWords(reader.number());
    if (!reader.isShort())
        std::tie(sample.process, sample.thread, sample.period, sample.chain) =
            std::tie(process, thread, period, chain);
}

} // namespace

Attribute Attribute::parse(Bytes bytes, bool bigEndian)
{
    Reader reader(bytes, bigEndian);
    Attribute attribute{.type = reader.number<uint32_t>()};
    reader.take(4);
    attribute.config = reader.number();
    const uint64_t periodOrFrequency = reader.number();
    attribute.parts = reader.number();
    attribute.counterFormat = reader.number();
    // A big-endian compiler fills bit fields from the top.
    const auto isSet = [bigEndian, flags = reader.number()](int bit) {
        return (flags >> (bigEndian ? 63 - bit : bit) & 1) != 0;
    };
    enum : uint8_t { Inherit = 1, Frequency = 10, SampleIdAll = 18, UseClockId = 25 };
    attribute.period = isSet(Frequency) ? 1 : periodOrFrequency;
    attribute.isInherited = isSet(Inherit);
    attribute.hasTrailer = isSet(SampleIdAll);
    reader.takeWords(3);
    attribute.branchFormat = reader.number();
    attribute.registerMask = reader.number();
    reader.take(4);
    if (isSet(UseClockId))
        attribute.clock = reader.number<int32_t>();
    return attribute;
}

bool Attribute::isTracepoint() const
{
    return type == Tracepoint;
}

std::string Attribute::usualName() const
{
    std::string_view names =
        type == Hardware
            ? "cycles instructions cache-references cache-misses branches branch-misses bus-cycles "
              "stalled-cycles-frontend stalled-cycles-backend ref-cycles"
        : type == Software ? "cpu-clock task-clock page-faults context-switches cpu-migrations minor-faults "
                             "major-faults alignment-faults emulation-faults dummy bpf-output"
                           : "";
    // On a hybrid processor, the upper half says which kind of core counts.
    for (auto before = static_cast<uint32_t>(config); before > 0 && !names.empty(); --before)
        takeUntil(names, ' ');
    return !names.empty()   ? std::string(takeUntil(names, ' '))
           : isTracepoint() ? fmt::format("tracepoint_{}", config)
                            : fmt::format("event_{}_{:#x}", type, config);
}

void Attributes::add(Attribute attribute, Bytes ids, bool bigEndian)
{
    constexpr size_t kMostAttributes = 20'000;
    if (m_all.size() == kMostAttributes)
        throw Failure("it describes more than " + withCommas(kMostAttributes) + " events.");
    for (Reader reader(ids, bigEndian); reader.rest().size() >= sizeof(uint64_t);)
        m_indices.try_emplace(reader.number(), m_all.size());
    m_all.push_back(std::move(attribute));
}

std::optional<size_t> Attributes::indexOf(uint64_t id) const
{
    const auto found = m_indices.find(id);
    return found == m_indices.end() ? std::nullopt : std::optional(found->second);
}

/// perf sees to it that the id is at the same place for all events.
const Attribute* Attributes::attributeOf(const Record& record) const
{
    if (m_all.size() <= 1)
        return m_all.empty() ? nullptr : m_all.data();
    using enum Attribute::Part;
    const Attribute& first = m_all.front();
    if (!first.has(Identifier) && !first.has(Id))
        return &first;
    const uint64_t others = first.has(Identifier) ? 0 : first.parts;
    const size_t at = record.type == RecordType::Sample
                          ? 8 * wordsOf(others & (Ip | Tid | Time | Address))
                          : record.body.size() - 8 * (1 + wordsOf(others & (StreamId | Processor)));
    if (at > record.body.size() || record.body.size() - at < 8)
        return nullptr;
    const auto id = load<uint64_t>(&record.body[at], record.bigEndian);
    const auto index = id == 0 ? 0 : indexOf(id);
    return index ? &m_all[*index] : nullptr;
}

bool Attributes::parse(const Record& record, Sample& into) const
{
    using enum Attribute::Part;
    into.attribute = attributeOf(record);
    if (!into.attribute)
        return false;
    const Attribute& attribute = *into.attribute;
    Reader reader = record.reader();
    const auto numberOr = [&](Attribute::Part part, uint64_t otherwise) {
        return attribute.has(part) ? reader.number() : otherwise;
    };
    numberOr(Identifier, 0);
    into.ip = numberOr(Ip, 0);
    into.process = attribute.has(Tid) ? reader.pid() : Pid{-1};
    into.thread = attribute.has(Tid) ? reader.pid() : Pid{-1};
    into.time = numberOr(Time, 0);
    into.address = numberOr(Address, 0);
    reader.takeWords(wordsOf(attribute.parts & (Id | StreamId)));
    into.cpu = attribute.has(Processor) ? takeCpu(reader) : std::nullopt;
    into.period = numberOr(Period, attribute.period);
    into.counters.clear();
    if (attribute.has(Counters))
        takeCounters(reader, attribute.counterFormat, into.counters);
    into.chain = reader.takeWords(numberOr(Chain, 0));
    into.payload = reader.take(attribute.has(Raw) ? reader.number<uint32_t>() : 0);
    into.calls = attribute.has(Branches) ? takeCalls(reader, attribute.branchFormat) : Bytes();
    const uint64_t abi = numberOr(UserRegisters, 0);
    into.is32Bit = abi == 1;
    into.registers = reader.takeWords(abi == 0 ? 0 : wordsOf(attribute.registerMask));
    into.stack = reader.take(numberOr(UserStack, 0));
    if (!into.stack.empty())
        into.stack = into.stack.first(std::min<uint64_t>(reader.number(), into.stack.size()));
    if (!into.payload.empty() && attribute.name == "offcpu-time")
        unwrapOffCpu(into, record.bigEndian);
    return !reader.isShort();
}

Origin Attributes::originOf(const Record& record) const
{
    using enum Attribute::Part;
    if (m_all.empty() || !m_all.front().hasTrailer)
        return {};
    const Attribute* const known = attributeOf(record);
    const Attribute& attribute = known ? *known : m_all.front();
    const size_t size = 8 * wordsOf(attribute.parts & (Tid | Time | Id | StreamId | Processor | Identifier));
    if (size > record.body.size())
        return {};
    Reader reader(record.body.last(size), record.bigEndian);
    Origin origin;
    if (attribute.has(Tid)) {
        origin.process = reader.pid();
        origin.thread = reader.pid();
    }
    origin.time = attribute.has(Time) ? reader.number() : 0;
    reader.takeWords(wordsOf(attribute.parts & (Id | StreamId)));
    origin.cpu = attribute.has(Processor) ? takeCpu(reader) : std::nullopt;
    return origin;
}

} // namespace tracefin::perfdata
