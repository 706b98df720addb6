#pragma once

#include "model/formats/perfetto/clocks.h"
#include "model/formats/perfetto/packet_walk.h"

#include <set>

namespace tracefin::perfetto {

/// Finds where bundles of ftrace events are missing, because Perfetto's own buffer dropped or overwrote them.
/// A CPU that is idle writes no bundles either, so each must be told from the other.
class BundleLosses {
public:
    struct Bundle {
        uint64_t packet = 0;
        Extent extent;
        uint32_t sequence = 0;
        uint64_t cpu = 0;
        Clock clock = Clock::Boot;
        bool hasEvents = false;
        /// Perfetto could not parse the rest of a page.
        bool hasError = false;
        /// The time at which the CPU's bundle before this one ended, which newer versions note.
        std::optional<uint64_t> previousEnd;
    };

    /// Packets are missing from one sequence, or from any.
    void recordDrop(uint32_t sequence) { ++m_drops[sequence]; }
    void recordDamage() { ++m_damages; }
    /// Perfetto's statistics say that it has overwritten packets.
    void recordWrap() { m_hasWrapped = true; }
    /// Of any other packet that becomes an event. Only the earliest matters.
    void recordTime(Clock clock, uint64_t nanoseconds);
    /// Returns whether bundles are missing between the CPU's last one and this.
    bool add(const Bundle& bundle);
    /// Call it after the last packet, with the clocks linked.
    void finish(const Clocks& clocks);

    bool precedeBundle(uint64_t packet) const { return m_bundlesAfterLoss.contains(packet); }
    /// Packets were dropped after this CPU's last bundle.
    bool mayEndEarly(uint64_t cpu) const { return m_endingEarly.contains(cpu); }
    std::vector<std::string> warnings() const;

private:
    struct Writer {
        /// The last bundle that had events.
        std::optional<Extent> last;
        int64_t dropsSeen = 0;
        bool hasError = false;
    };

    int64_t dropsOf(uint32_t sequence) { return m_drops[sequence] + m_damages; }

    std::map<uint32_t, int64_t> m_drops;
    int64_t m_damages = 0;
    bool m_hasWrapped = false;
    /// By sequence and CPU.
    std::map<std::pair<uint32_t, uint64_t>, Writer> m_writers;
    /// By CPU, the first that has events.
    std::map<uint64_t, Bundle> m_firstBundles;
    std::map<Clock, uint64_t> m_earliest;
    std::set<uint64_t> m_bundlesAfterLoss;
    std::set<uint64_t> m_endingEarly;
    int64_t m_lateCpus = 0;
};

} // namespace tracefin::perfetto
