#include "flight/flight_recorder.h"

namespace tracefin::record {
namespace {

constexpr uint64_t kDefaultCapacity = uint64_t{4} * 1024 * 1024;
constexpr Duration kLeadIn = std::chrono::seconds(1);

bool isOwnThread(int pid)
{
    return exists(fmt::format("/proc/self/task/{}", pid));
}

} // namespace

Result<std::unique_ptr<FlightRecorder>> FlightRecorder::create(const Options& options, const Machine& machine,
                                                               SchedDecoder decoder, Sink& sink,
                                                               Reporter& reporter)
{
    if (!contains({"local", "global", "perf", "mono", "mono_raw", "boot", "tai"}, machine.clock))
        return fail("--stop-on-latency needs a clock that counts nanoseconds, which {} does not",
                    machine.clock);
    for (const std::string& task : options.tasks)
        if (parseCount(task) && !exists("/proc/" + task))
            reporter.warning(fmt::format("no task has the pid {} yet", task));
    const uint64_t capacity = options.cpuLimit ? *options.cpuLimit * machine.cpuCount : kDefaultCapacity;
    return std::make_unique<FlightRecorder>(options, capacity, std::move(decoder), sink, reporter);
}

FlightRecorder::FlightRecorder(const Options& options, uint64_t capacity, SchedDecoder decoder, Sink& sink,
                               Reporter& reporter)
    : m_decoder(std::move(decoder)),
      m_detector(*options.latency, options.tasks, isOwnThread),
      m_ring(sink, capacity),
      m_reporter(reporter)
{
}

void FlightRecorder::watch(uint32_t cpu, std::string_view page)
{
    if (!m_triggered)
        m_decoder.decode(cpu, page, m_detector);
}

Result<bool> FlightRecorder::endRound()
{
    const std::optional<Delay> delay = m_triggered ? std::nullopt : m_detector.endRound();
    if (!delay)
        return false;
    m_triggered = true;
    m_reporter.triggered(*delay);
    if (!m_ring.reachesBackTo(delay->start))
        m_reporter.warning("the ring no longer held the start of the delay on every CPU. Try a larger -m.");
    TRY(m_ring.release(delay->start - kLeadIn));
    return true;
}

} // namespace tracefin::record
