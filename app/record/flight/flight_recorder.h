#pragma once

#include "flight/chunk_ring.h"
#include "flight/sched_decoder.h"

namespace tracefin::record {

// --stop-on-latency: keeps the recording in a ring, watches its pages, and lets the ring go at the first
// delay.
class FlightRecorder {
public:
    static Result<std::unique_ptr<FlightRecorder>> create(const Options& options, const Machine& machine,
                                                          SchedDecoder decoder, Sink& sink,
                                                          Reporter& reporter);
    FlightRecorder(const Options& options, uint64_t capacity, SchedDecoder decoder, Sink& sink,
                   Reporter& reporter);

    Sink& ring() { return m_ring; }
    void watch(uint32_t cpu, std::string_view page);
    // After the pages of all CPUs. True once: when this round has brought the delay to light.
    Result<bool> endRound();
    bool triggered() const { return m_triggered; }

private:
    SchedDecoder m_decoder;
    DelayDetector m_detector;
    ChunkRing m_ring;
    Reporter& m_reporter;
    bool m_triggered = false;
};

} // namespace tracefin::record
