#pragma once

#include "model/formats/common/track_recording.h"
#include "model/formats/format.h"
#include "model/formats/perfetto/bundle_losses.h"
#include "model/formats/perfetto/ftrace_types.h"
#include "model/formats/perfetto/packet_walk.h"
#include "model/formats/perfetto/tracks.h"

namespace tracefin::perfetto {

/// The task on a CPU. Compact switches name only the next one.
struct Runner {
    int64_t pid = 0;
    int64_t priority = 0;
    std::string name;
};

/// Some packets, and all the running state that it takes to read them.
struct Piece {
    std::vector<Extent> extents;
    uint64_t firstPacket = 0;
    std::unordered_map<uint32_t, Sequence> sequences;
    /// By CPU; empty where it is not known.
    std::map<uint64_t, std::optional<Runner>> runners;
};

/// What a first, quick run through the file finds.
struct Survey {
    std::vector<Piece> pieces;
    Clocks clocks;
    Tracks tracks;
    FtraceTypes types = builtInTypes();
    std::unordered_map<uint32_t, InternedStrings> strings;
    /// The one whose kernel is shown, if the trace is of several.
    std::optional<uint64_t> machine;
    /// By CPU, what the kernel counted as lost while the trace ran.
    std::map<uint64_t, int64_t> lostEvents;

    bool kernelLostEvents = false;
    BundleLosses losses;
    Damage damage;
    int64_t damagedArchives = 0;
    int64_t clocksWithoutSequence = 0;
    /// By PacketField.
    std::map<uint32_t, int64_t> packetCounts;
};

/// Also gives the recording its tasks, and what is known of the system.
Survey surveyFile(const Input& input, size_t pieceSize, trackevent::TrackRecording& recording,
                  Progress& progress);

/// What the readers of one packet's content need to know of it.
struct PacketContext {
    const Survey& survey;
    Sequence& sequence;
    const InternedStrings& strings;
    uint64_t number;

    Text interned(uint32_t kind, uint64_t id) const { return strings.find(kind, id, number); }
};

/// What could not be read, or had to be guessed.
struct Troubles {
    int64_t damagedPackets = 0;
    int64_t packetsAfterLoss = 0;
    int64_t packetsWithoutTime = 0;
    int64_t packetsOutOfRange = 0;
    int64_t bundlesPastCpuLimit = 0;
    int64_t foreignPackets = 0;
    int64_t unrelatedTimes = 0;
    int64_t lostSamples = 0;
    /// By thread, for those that no list of processes has.
    std::map<Pid, Pid> sampledProcesses;

    /// The time as it is, if its clock is tied to no other.
    Timestamp convert(const Clocks& clocks, Clock clock, uint64_t nanoseconds)
    {
        const auto converted = clocks.convert(clock, nanoseconds);
        unrelatedTimes += converted ? 0 : 1;
        return converted.value_or(timestamp(static_cast<int64_t>(nanoseconds)));
    }
};

} // namespace tracefin::perfetto
