#include "model/formats/perfetto/sequence.h"

#include "model/formats/perfetto/numbers.h"

namespace tracefin::perfetto {
namespace {

constexpr Clock kMonotonic{3};

/// What does not fit stays out of range, instead of wrapping.
uint64_t nanosecondsOf(uint64_t microseconds)
{
    int64_t product = 0;
    return __builtin_mul_overflow(static_cast<int64_t>(microseconds), 1000, &product)
               ? uint64_t{INT64_MAX}
               : static_cast<uint64_t>(product);
}

uint64_t keyOf(uint32_t kind, uint64_t id)
{
    return std::rotl(id, 5) ^ kind;
}

} // namespace

Packet::Packet(Text bytes)
{
    forEachField(bytes, [this](const WireField& field) {
        switch (field.number) {
        case PacketField::Timestamp:
            ticks = field.value;
            break;
        case PacketField::Clock:
            clock = field.value;
            break;
        case PacketField::Sequence:
            sequence = static_cast<uint32_t>(field.value);
            break;
        case PacketField::Machine:
            machine = field.value;
            break;
        case PacketField::Interned:
            interned = field.bytes;
            break;
        case PacketField::Defaults:
            defaults = field.bytes;
            break;
        case PacketField::StateCleared:
            clearsState |= field.value != 0;
            break;
        case PacketField::PreviousDropped:
            followsLoss = field.value != 0;
            break;
        case PacketField::Flags:
            clearsState |= (field.value & PacketField::Cleared) != 0;
            needsState = (field.value & PacketField::NeedsState) != 0;
            break;
        default:
            if (field.hasBytes()) {
                kind = field.number;
                data = field.bytes;
            }
        }
    });
}

void InternedStrings::add(Text internedData, uint64_t packet)
{
    forEachField(internedData, [&](const WireField& entry) {
        const auto isAmong = [&](std::initializer_list<uint32_t> kinds) {
            return std::ranges::count(kinds, entry.number) > 0;
        };
        const bool isMessage =
            isAmong({InternedField::Frame, InternedField::Callstack, InternedField::Mapping});
        if (!isMessage && entry.number > InternedField::AnnotationName &&
            !isAmong({InternedField::KernelSymbol, InternedField::AnnotationString,
                      InternedField::FunctionName, InternedField::MappingPath}))
            return;
        const Text text = isMessage ? entry.bytes : fieldOf(entry.bytes, InternedField::Content).bytes;
        auto& meanings = m_meanings[keyOf(entry.number, fieldOf(entry.bytes, InternedField::Id).value)];
        if (meanings.empty() || meanings.back().second != text)
            meanings.emplace_back(packet, text);
    });
}

Text InternedStrings::find(uint32_t kind, uint64_t id, uint64_t packet) const
{
    const auto found = m_meanings.find(keyOf(kind, id));
    if (found == m_meanings.end())
        return {};
    const auto next =
        std::ranges::upper_bound(found->second, packet, {}, [](const auto& each) { return each.first; });
    return next == found->second.begin() ? Text() : std::prev(next)->second;
}

void Sequence::adoptDefaults(Text defaults)
{
    const WireField clock = fieldOf(defaults, PacketField::Clock);
    m_defaultClock = clock.number ? clock.value : static_cast<uint64_t>(Clock::Boot);
    constexpr uint32_t kSampleDefaults = 12;
    sampleDefaults = fieldOf(defaults, kSampleDefaults).bytes;
    defaultTrack.reset();
    defaultExtraTracks.clear();
    defaultExtraRealTracks.clear();
    forEachField(fieldOf(defaults, PacketField::TrackEvent).bytes, [this](const WireField& field) {
        if (field.number == EventField::Track)
            defaultTrack = field.value;
        else if (field.number == EventField::ExtraTracks)
            field.forEachNumber([this](uint64_t track) { defaultExtraTracks.push_back(track); });
        else if (field.number == EventField::ExtraRealTracks)
            field.forEachNumber([this](uint64_t track) { defaultExtraRealTracks.push_back(track); });
    });
}

void Sequence::adoptSnapshot(Text snapshot)
{
    for (const ClockReading& reading : readingsOf(snapshot)) {
        std::erase_if(m_clocks, [&](const ClockReading& known) { return known.id == reading.id; });
        if (reading.isIncremental || reading.nanosPerTick != 1)
            m_clocks.push_back(reading);
    }
}

std::optional<Sequence::Time> Sequence::timeWithin(Text event)
{
    if (const WireField absolute = fieldOf(event, EventField::AbsoluteTime); absolute.number)
        return Time{kMonotonic, nanosecondsOf(absolute.value)};
    const WireField delta = fieldOf(event, EventField::TimeDelta);
    m_microseconds += delta.value;
    return delta.number ? std::optional(Time{kMonotonic, nanosecondsOf(m_microseconds)}) : std::nullopt;
}

std::optional<Sequence::Time> Sequence::advance(const Packet& packet)
{
    isIntact = packet.clearsState || (isIntact && !packet.followsLoss);
    if (packet.clearsState) {
        adoptDefaults({});
        m_counters.clear();
    }
    if (packet.defaults)
        adoptDefaults(*packet.defaults);
    if (packet.kind == PacketField::ClockSnapshot) {
        adoptSnapshot(packet.data);
        return std::nullopt;
    }
    if (packet.kind == PacketField::ThreadDescriptor) {
        thread = {fieldOf(packet.data, ThreadField::Pid).integer(),
                  fieldOf(packet.data, ThreadField::Tid).integer()};
        threadTrack.reset();
        m_microseconds = fieldOf(packet.data, ThreadField::ReferenceTime).value;
    }
    if (packet.kind == PacketField::TrackDescriptor && fieldOf(packet.data, TrackField::Thread).number)
        threadTrack = fieldOf(packet.data, TrackField::Uuid).value;
    if (!packet.ticks) {
        auto time = packet.kind == PacketField::TrackEvent ? timeWithin(packet.data) : std::nullopt;
        if (time)
            time->clock = onMachine(time->clock, packet.machine);
        return time;
    }

    const uint64_t id = packet.clock.value_or(m_defaultClock);
    uint64_t nanoseconds = *packet.ticks;
    if (const auto clock = std::ranges::find(m_clocks, id, &ClockReading::id); clock != m_clocks.end())
        nanoseconds =
            (clock->isIncremental ? clock->ticks += nanoseconds : nanoseconds) * clock->nanosPerTick;
    return Time{onMachine(clockOf(id, packet.sequence), packet.machine), nanoseconds};
}

} // namespace tracefin::perfetto
