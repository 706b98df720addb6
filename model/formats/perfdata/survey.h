#pragma once

// A first, quick run through the records. It unpacks those that are compressed, gathers all that a sample
// needs from elsewhere in the file, and cuts the rest into pieces that can be read side by side.

#include "model/formats/format.h"
#include "model/formats/perfdata/processes.h"

namespace tracefin::perfdata {

/// Samples that read their group's counters give totals. These are the last ones, by id and thread.
class CounterTotals {
public:
    /// How much the counter has grown since the sample before.
    uint64_t advance(const Sample& sample, Sample::Counter counter)
    {
        const Pid thread = sample.attribute->isInherited ? sample.thread : Pid{};
        const uint64_t before = std::exchange(m_totals[{counter.id, thread}], counter.value);
        return counter.value - std::min(before, counter.value);
    }

private:
    std::map<std::pair<uint64_t, Pid>, uint64_t> m_totals;
};

/// Whole records, one after the other.
struct Extent {
    std::shared_ptr<const File> file;
    uint64_t offset = 0;
    size_t size = 0;
};

struct Piece : Extent {
    CounterTotals totals;
    bool isBeforeDamage = false;
};

struct Survey {
    /// The first file has the header; `perf record --threads` writes further ones. Throws Failure.
    Survey(std::span<const std::shared_ptr<File>> files, Expansion expansion, size_t mostChunks,
           Progress& progress);

    Header header;
    Processes processes;
    std::vector<Piece> pieces;
    /// The user's part of a call chain that the kernel wrote later, by the cookie that stands in its place.
    std::unordered_map<uint64_t, Extent> deferredChains;
    /// Of the samples that have an ordinary time.
    uint64_t firstTime = UINT64_MAX;
    uint64_t lastTime = 0;
    bool hasTaskSwitches = false;

    bool isCut = false;
    uint64_t damagedBytes = 0;
    int64_t damagedRecords = 0;
    uint64_t hardwareTraceBytes = 0;
    int64_t throttleCount = 0;
};

/// perf stamps its totals of time off the CPU with a time that sorts after all others.
constexpr bool isOrdinaryTime(uint64_t time)
{
    return time < static_cast<uint64_t>(nanos(kMaxTime));
}

} // namespace tracefin::perfdata
