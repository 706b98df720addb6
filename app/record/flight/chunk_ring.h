#pragma once

#include "output/sink.h"

#include <deque>
#include <set>

namespace tracefin::record {

// Holds the newest chunks in memory, so that days of waiting wear no flash and load no link.
// Once released, it passes everything straight on.
class ChunkRing : public Sink {
public:
    ChunkRing(Sink& next, uint64_t capacity) : m_next(next), m_capacity(capacity) {}

    Result<> begin(Machine machine) override;
    Result<> add(Chunk chunk) override;
    Result<> setTaskNames(const std::string& names) override { return m_next.setTaskNames(names); }
    Result<> end(const Strings& statistics) override;

    // Whether no CPU has had events from `time` on pushed out.
    bool reachesBackTo(Duration time) const;
    // Passes on the chunks that may hold events from `time` on.
    Result<> release(Duration time);

private:
    Sink& m_next;
    uint64_t m_capacity;
    PageLayout m_page;
    std::deque<Chunk> m_chunks;
    uint64_t m_bytes = 0;
    std::set<uint32_t> m_cutCpus; // whose oldest chunks are gone, and whose next one must say so
    bool m_released = false;
};

} // namespace tracefin::record
