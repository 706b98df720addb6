#include "model/formats/perfetto/tracks.h"

#include "model/formats/perfetto/numbers.h"

namespace tracefin::perfetto {
namespace {

void describeCounter(Text counter, Track& track)
{
    constexpr std::array kUnits{"", "ns", "", "B"};
    const uint64_t unit = fieldOf(counter, CounterField::Unit).value;
    const Text unitName = fieldOf(counter, CounterField::UnitName).bytes;
    track.unit = unitName.empty() && unit < kUnits.size() ? kUnits[unit] : unitName;
    const int64_t multiplier = fieldOf(counter, CounterField::Multiplier).integer();
    track.multiplier = multiplier ? static_cast<double>(multiplier) : 1;
    track.isIncremental = fieldOf(counter, CounterField::IsIncremental).value != 0;
    track.isBuiltIn = fieldOf(counter, CounterField::BuiltIn).value != 0;
}

} // namespace

// Several writers may each describe one thread. So a second track is a new thread only under another name.
void Tracks::describeThread(Text thread, Track& track)
{
    trackevent::Owner owner{fieldOf(thread, ThreadField::Pid).integer(),
                            fieldOf(thread, ThreadField::Tid).integer()};
    const Text name = fieldOf(thread, ThreadField::Name).bytes;
    auto& [current, currentName] = m_threads[owner.thread];
    const auto hasSameNumbers = [&](trackevent::Owner other) {
        return other.process == owner.process && other.thread == owner.thread;
    };
    if (track.isThread && hasSameNumbers(*track.owner)) {
        owner = *track.owner;
    } else {
        if (hasSameNumbers(current))
            owner.generation =
                current.generation + (name.empty() || currentName.empty() || name == currentName ? 0 : 1);
        current = owner;
    }
    if (owner == current && !name.empty())
        currentName = name;
    track.owner = owner;
    track.isThread = true;
}

const Track& Tracks::describe(Text descriptor)
{
    Track& track = m_tracks[fieldOf(descriptor, TrackField::Uuid).value];
    forEachField(descriptor, [&](const WireField& field) {
        switch (field.number) {
        case TrackField::Name:
        case TrackField::StaticName:
        case TrackField::AtraceName:
            track.name = field.bytes;
            break;
        case TrackField::Parent:
            track.parent = field.value;
            break;
        case TrackField::Counter:
            describeCounter(field.bytes, track);
            break;
        case TrackField::Process: {
            const int64_t pid = fieldOf(field.bytes, ProcessField::Pid).integer();
            track.owner = track.owner.value_or(trackevent::Owner{pid, pid});
            break;
        }
        case TrackField::Thread:
            describeThread(field.bytes, track);
        }
    });
    m_hasIncrementalCounters |= track.isIncremental && !track.isBuiltIn;
    return track;
}

void Tracks::inherit()
{
    constexpr int kMostAncestors = 64; // A damaged file may have a loop.
    for (auto& [uuid, track] : m_tracks) {
        const Track* ancestor = &track;
        for (int step = 0; step < kMostAncestors && !ancestor->owner && ancestor->parent; ++step)
            ancestor = &(*this)[*ancestor->parent];
        track.isOfThread = ancestor->isThread || ancestor->isOfThread;
        track.owner = ancestor->owner;
    }
}

const Track& Tracks::operator[](uint64_t uuid) const
{
    static const Track blank;
    const auto found = m_tracks.find(uuid);
    return found == m_tracks.end() ? blank : found->second;
}

trackevent::Owner Tracks::threadNamed(int64_t tid, int64_t otherwise) const
{
    const auto found = m_threads.find(tid);
    return found == m_threads.end() ? trackevent::Owner{otherwise, tid} : found->second.first;
}

void Samples::take(const WireField& field)
{
    switch (field.number) {
    case EventField::Value:
        m_own = static_cast<double>(field.integer());
        break;
    case EventField::RealValue:
        m_own = field.real();
        break;
    case EventField::ExtraTracks:
        return field.forEachNumber([this](uint64_t track) { m_integers.tracks.push_back(track); });
    case EventField::ExtraRealTracks:
        return field.forEachNumber([this](uint64_t track) { m_reals.tracks.push_back(track); });
    case EventField::ExtraValues:
        return field.forEachNumber([this](uint64_t value) {
            m_integers.values.push_back(static_cast<double>(static_cast<int64_t>(value)));
        });
    case EventField::ExtraRealValues:
        return forEachFixed(field,
                            [this](uint64_t bits) { m_reals.values.push_back(std::bit_cast<double>(bits)); });
    }
}

void Samples::clear()
{
    m_own.reset();
    for (Extras* extras : {&m_integers, &m_reals}) {
        extras->tracks.clear();
        extras->values.clear();
    }
}

} // namespace tracefin::perfetto
