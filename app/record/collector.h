#pragma once

#include "base/reporter.h"
#include "flight/flight_recorder.h"
#include "kernel/cpu_reader.h"

#include <atomic>
#include <mutex>
#include <set>
#include <thread>

namespace tracefin::record {

// Moves pages from the kernel's buffers to a sink on a few threads, which read and compress side by side
// and take turns at the sink.
class Collector {
public:
    struct Setup {
        Tracefs buffer;
        PageLayout page;
        uint64_t bufferKb = 0;
        std::optional<uint64_t> cpuLimit;
        Sink* sink = nullptr;
        FlightRecorder* flight = nullptr; // may be null
        bool isLive = false;              // someone is watching, so the rounds are short
    };

    static Result<std::unique_ptr<Collector>> open(const Setup& setup);
    Collector(const Setup& setup, Pipe stop, Pipe alarm);
    ~Collector() { finish(); }

    void start();
    // Becomes readable when a thread has failed, or the flight recorder has seen its delay.
    int alarm() const { return m_alarm.readEnd.get(); }
    // Empties the buffers, which must have been stopped, and ends the threads.
    Result<> finish();

    // Does nothing while the sink is busy: a slow link must not hold up the caller.
    Result<> offerTaskNames(const std::string& names);
    Progress progress() const;
    Strings statistics() const;
    // After finish(): the size of buffer with which nothing would have been lost.
    uint64_t enoughBufferKb() const;

private:
    using Readers = std::vector<CpuReader*>;

    void work(const Readers& readers);
    Result<> collect(const Readers& readers);
    Result<uint64_t> drain(const Readers& readers, Packer& packer, bool flush);
    Result<> finishLiveRound(const Readers& readers, uint32_t round);
    Result<> deliver(Chunk chunk);
    void raiseAlarm() const;

    Setup m_setup;
    CpuReader::Setup m_readerSetup;
    std::vector<uint32_t> m_cpus;
    std::vector<CpuReader> m_readers;
    Pipe m_stop;
    Pipe m_alarm;
    std::atomic<uint64_t> m_bytes = 0;
    std::mutex m_mutex; // for the sink and the outcome
    Result<> m_outcome;
    std::atomic<uint32_t> m_liveRound = 0;
    std::set<const CpuReader*> m_emptied; // in that round
    std::vector<std::jthread> m_threads;
};

} // namespace tracefin::record
