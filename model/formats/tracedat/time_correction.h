#pragma once

#include "model/formats/tracedat/cursor.h"
#include "model/store/event.h"

namespace tracefin::tracedat {

/// Turns ring-buffer times into the times that trace-cmd shows: a guest's shift to its host's clock, then
/// cycles to nanoseconds, then the offsets.
class TimeCorrection {
public:
    /// Returns the host's trace id.
    uint64_t readGuestShift(Cursor& option);
    void readCycleRate(Cursor& option);
    void addOffset(int64_t amount, int64_t nanosecondsEach)
    {
        m_offset += static_cast<__int128>(amount) * nanosecondsEach;
    }

    bool convertsCycles() const { return m_multiplier != 0; }
    /// The guest shift applies to the top buffer only.
    void apply(std::span<Event> events, Cpu cpu, bool isTopBuffer) const;

private:
    struct Sample {
        uint64_t time = 0;
        int64_t offset = 0;
        uint64_t scaling = 1;
        uint64_t fractionBits = 0;
    };

    uint64_t shifted(uint64_t time, const std::vector<Sample>& samples) const;

    std::vector<std::vector<Sample>> m_samplesByCpu;
    bool m_interpolates = false;
    uint32_t m_multiplier = 0;
    uint32_t m_shift = 0;
    __int128 m_offset = 0;
};

} // namespace tracefin::tracedat
