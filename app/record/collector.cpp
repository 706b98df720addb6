#include "collector.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

namespace tracefin::record {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr size_t kMostThreads = 8;
constexpr uint64_t kChunkBytes = uint64_t{64} * 1024;
constexpr int kRoundMs = 200;
// The most that a kill or a broken link can cost.
constexpr Duration kFlushInterval = 500ms;
// A viewer sees an event two of these after it happened.
constexpr auto kLiveRound = 50ms;
// Ahead of the ordinary tasks whose events fill the buffer, and behind every real-time task.
constexpr int kNice = -20;

size_t chunkPages(const Collector::Setup& setup)
{
    // Old data is dropped by the chunk, so a small limit needs small chunks.
    const uint64_t bytes = std::min(kChunkBytes, setup.cpuLimit.value_or(UINT64_MAX) / 8);
    return std::max<size_t>(static_cast<size_t>(bytes / setup.page.size), 1);
}

} // namespace

Result<std::unique_ptr<Collector>> Collector::open(const Setup& setup)
{
    Pipe stop = TRY(makePipe());
    Pipe alarm = TRY(makePipe());
    auto collector = std::make_unique<Collector>(setup, std::move(stop), std::move(alarm));
    for (const uint32_t cpu : collector->m_cpus) {
        Fd pipe = TRY(openFile(setup.buffer.path(cpuFile(cpu, "trace_pipe_raw")), O_RDONLY | O_NONBLOCK));
        collector->m_readers.emplace_back(collector->m_readerSetup, cpu, std::move(pipe));
    }
    return collector;
}

Collector::Collector(const Setup& setup, Pipe stop, Pipe alarm)
    : m_setup(setup),
      m_readerSetup{setup.buffer, setup.page, setup.bufferKb * 1024 / setup.page.size, chunkPages(setup)},
      m_cpus(setup.buffer.cpus()),
      m_stop(std::move(stop)),
      m_alarm(std::move(alarm))
{
    m_readerSetup.onChunk = [this](Chunk chunk) { return deliver(std::move(chunk)); };
    if (setup.flight)
        m_readerSetup.onPage = [flight = setup.flight](uint32_t cpu, std::string_view page) {
            flight->watch(cpu, page);
        };
}

void Collector::start()
{
    // The flight recorder puts events in order round by round, so each round must cover all CPUs.
    std::vector<Readers> shares(m_setup.flight ? 1 : std::min(m_readers.size(), kMostThreads));
    for (size_t i = 0; i < m_readers.size(); ++i)
        shares[i % shares.size()].push_back(&m_readers[i]);
    for (const Readers& share : shares)
        m_threads.emplace_back([this, share] { work(share); });
}

Result<> Collector::finish()
{
    m_stop.writeEnd.close();
    m_threads.clear();
    return m_outcome;
}

void Collector::work(const Readers& readers)
{
    setpriority(PRIO_PROCESS, static_cast<id_t>(gettid()), kNice);
    if (Result<> outcome = collect(readers); !outcome) {
        const std::scoped_lock lock(m_mutex);
        if (m_outcome)
            m_outcome = std::move(outcome);
        raiseAlarm();
    }
}

Result<> Collector::collect(const Readers& readers)
{
    Packer packer;
    std::vector<pollfd> sources(readers.size() + 1, {m_stop.readEnd.get(), POLLIN});
    for (Clock::time_point lastFlush = Clock::now();;) {
        for (size_t i = 0; i < readers.size(); ++i)
            sources[i].fd = readers[i]->descriptor();
        const bool woken =
            poll(sources.data(), sources.size(), m_setup.isLive ? int{kLiveRound.count()} : kRoundMs) > 0;
        if (sources.back().revents)
            break;

        const bool flush = Clock::now() - lastFlush >= (m_setup.isLive ? kLiveRound : kFlushInterval);
        if (flush)
            lastFlush = Clock::now();
        const uint32_t round = m_liveRound;
        const uint64_t pages = TRY(drain(readers, packer, flush));
        if (flush && m_setup.isLive)
            TRY(finishLiveRound(readers, round));
        // Before Linux 6.1, poll() wakes for any event at all, the ones that waking up causes included.
        if (woken && pages < m_readerSetup.bufferPages / 8)
            std::this_thread::sleep_for(10ms);
    }
    // The last, empty round also lets the flight recorder judge the events of the one before.
    while (TRY(drain(readers, packer, true)) > 0) {
    }
    return {};
}

// One round over these CPUs. Returns the most pages that one of them had.
Result<uint64_t> Collector::drain(const Readers& readers, Packer& packer, bool flush)
{
    uint64_t mostPages = 0;
    for (CpuReader* reader : readers) {
        mostPages = std::max(mostPages, TRY(reader->drain(packer)));
        if (flush)
            TRY(reader->flush(packer));
    }
    if (m_setup.flight) {
        const std::scoped_lock lock(m_mutex);
        if (TRY(m_setup.flight->endRound()))
            raiseAlarm();
    }
    return mostPages;
}

// A round ends once each CPU has been emptied by a pass that began within it. All events that are older than
// the newest of the round before have then been sent.
Result<> Collector::finishLiveRound(const Readers& readers, uint32_t round)
{
    const std::scoped_lock lock(m_mutex);
    if (round == m_liveRound)
        m_emptied.insert(readers.begin(), readers.end());
    if (m_emptied.size() < m_readers.size() || !m_outcome)
        return {};
    m_emptied.clear();
    ++m_liveRound;
    return m_setup.sink->endRound();
}

Result<> Collector::deliver(Chunk chunk)
{
    const std::scoped_lock lock(m_mutex);
    if (m_outcome) {
        m_bytes += chunk.pages.bytes.size();
        m_outcome = m_setup.sink->add(std::move(chunk));
    }
    return m_outcome;
}

void Collector::raiseAlarm() const
{
    writeAll(m_alarm.writeEnd.get(), "!");
}

Result<> Collector::offerTaskNames(const std::string& names)
{
    const std::unique_lock lock(m_mutex, std::try_to_lock);
    return lock && m_outcome ? m_setup.sink->setTaskNames(names) : Result<>();
}

Progress Collector::progress() const
{
    Progress progress{.bytes = m_bytes};
    for (const uint32_t cpu : m_cpus) {
        const CpuStatistics statistics = readStatistics(m_setup.buffer, cpu);
        progress.events += statistics.eventsRead;
        progress.lost += statistics.eventsLost;
    }
    return progress;
}

Strings Collector::statistics() const
{
    Strings texts;
    for (const uint32_t cpu : m_cpus)
        texts.push_back(readStatistics(m_setup.buffer, cpu).text);
    return texts;
}

uint64_t Collector::enoughBufferKb() const
{
    constexpr uint64_t kLeastKb = 16;
    uint64_t pages = 0;
    for (const CpuReader& reader : m_readers)
        pages = std::max(pages, reader.peakBacklog());
    const uint64_t withMarginKb = std::bit_ceil(std::max(pages * m_setup.page.size / 1024 * 5 / 4, kLeastKb));
    if (progress().lost == 0)
        return std::min(withMarginKb, m_setup.bufferKb);
    return std::max(withMarginKb, std::bit_ceil(m_setup.bufferKb + 1));
}

} // namespace tracefin::record
