#pragma once

#include "model/store/recording.h"

#include <set>

namespace tracefin {

/// The part of a recording to load: whole chunks, so a little more than was asked for.
struct ChunkSelection {
    struct Chunks {
        size_t first = 0;
        size_t end = 0;
    };

    /// By stream.
    std::vector<Chunks> chunks;
    /// Of the whole recording, which times such as +1.5ms go on counting from.
    Timestamp start;
    /// What to tell the user, if anything.
    std::string warning;
    /// Stretches that the recording itself leaves out, and marks as losses. They are no fault of the
    /// kernel's.
    std::vector<TimeRange> holes;
};

/// What a user asks for of a trace that is too large.
struct LoadLimits {
    TimeRange range;
    /// Empty for all.
    std::optional<std::set<Cpu>> cpus;
};

/// Tells, from a few chunks, how much memory a recording or a part of it will take.
class MemoryEstimate {
public:
    explicit MemoryEstimate(std::shared_ptr<const Recording> recording);

    /// From the first event to the last.
    TimeRange range() const { return m_range; }
    uint64_t freeBytes() const { return m_free; }
    /// Assumes that events are spread evenly over time.
    uint64_t bytesFor(const LoadLimits& limits) const;
    bool fits(const LoadLimits& limits = {}) const { return bytesFor(limits) <= m_free; }
    /// Whether the whole would, in temporary files.
    bool fitsInFiles() const;
    /// If not, a space and a sentence that says why.
    std::string obstacleToFiles() const;
    /// How much time fits, on the CPUs of `limits`.
    Duration longestThatFits(const LoadLimits& limits) const;
    /// "its 1,000,000,000 or so events need about 14 GB of memory, and 3.1 GB are free"
    std::string shortfall(const LoadLimits& limits = {}) const;

    ChunkSelection chunksFor(const LoadLimits& limits) const;

private:
    double eventsIn(const LoadLimits& limits) const;

    std::shared_ptr<const Recording> m_recording;
    uint64_t m_free;
    TimeRange m_range{kMaxTime, kMinTime};
    /// By stream.
    std::vector<double> m_events;
};

/// For a quick first picture. Empty if the whole would not keep anyone waiting.
std::optional<ChunkSelection> firstChunksOf(const Recording& recording);
/// Empty if it is too small to matter.
std::optional<MemoryEstimate> estimateIfLarge(const std::shared_ptr<const Recording>& recording);
/// "14 GB", "350 MB"
std::string formatBytes(uint64_t bytes);

} // namespace tracefin
