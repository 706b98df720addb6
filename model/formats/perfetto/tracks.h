#pragma once

#include "model/base/bytes.h"
#include "model/formats/perfetto/sequence.h"

namespace tracefin::perfetto {

struct Track {
    std::string name;
    std::optional<uint64_t> parent;
    /// Its own, or else that of its nearest ancestor that has one.
    std::optional<trackevent::Owner> owner;
    bool isThread = false;
    /// It is a thread, or lies under one.
    bool isOfThread = false;

    // Of a counter.
    std::string unit;
    double multiplier = 1;
    bool isIncremental = false;
    /// A thread's CPU time or instructions, which come with every event and are no track of their own.
    bool isBuiltIn = false;
};

/// The tracks that a trace describes. A description may be repeated, or come after its first use.
class Tracks {
public:
    const Track& describe(Text descriptor);
    /// Call it after the last description.
    void inherit();

    /// Blank if it is not described.
    const Track& operator[](uint64_t uuid) const;
    /// With its process if a track describes it, and else with `otherwise`.
    trackevent::Owner threadNamed(int64_t tid, int64_t otherwise) const;
    bool hasIncrementalCounters() const { return m_hasIncrementalCounters; }

private:
    void describeThread(Text thread, Track& track);

    std::unordered_map<uint64_t, Track> m_tracks;
    /// By tid, the thread that has it now, and its name.
    std::unordered_map<int64_t, std::pair<trackevent::Owner, std::string>> m_threads;
    bool m_hasIncrementalCounters = false;
};

/// The values of counters in one track event.
class Samples {
public:
    /// Takes the field if it is about counters.
    void take(const WireField& field);
    void clear();

    /// Calls `visit` with each track and its value, and says whether that is the event's own track.
    template <typename Visit>
    void resolve(uint64_t ownTrack, const Tracks& tracks, Sequence& sequence, const Visit& visit) const
    {
        const auto resolveOne = [&](uint64_t uuid, double value, bool isOwn) {
            const Track& track = tracks[uuid];
            if (track.isBuiltIn && !isOwn)
                return;
            value *= track.multiplier;
            visit(track, track.isIncremental ? sequence.accumulate(uuid, value) : value, isOwn);
        };
        const auto resolveAll = [&](const Extras& extras, const std::vector<uint64_t>& defaults) {
            const std::vector<uint64_t>& uuids = extras.tracks.empty() ? defaults : extras.tracks;
            for (size_t index = 0; index < std::min(uuids.size(), extras.values.size()); ++index)
                resolveOne(uuids[index], extras.values[index], false);
        };
        if (m_own)
            resolveOne(ownTrack, *m_own, true);
        resolveAll(m_integers, sequence.defaultExtraTracks);
        resolveAll(m_reals, sequence.defaultExtraRealTracks);
    }

private:
    struct Extras {
        std::vector<uint64_t> tracks;
        std::vector<double> values;
    };

    std::optional<double> m_own;
    Extras m_integers;
    Extras m_reals;
};

/// For a repeated field of 8-byte numbers, which may be packed or not.
template <typename Visit>
void forEachFixed(const WireField& field, const Visit& visit)
{
    if (!field.hasBytes())
        visit(field.value);
    for (Text rest = field.bytes; rest.size() >= sizeof(uint64_t); rest.remove_prefix(sizeof(uint64_t)))
        visit(load<uint64_t>(rest.data()));
}

} // namespace tracefin::perfetto
