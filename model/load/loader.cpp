#include "model/load/loader.h"

#include "model/base/parallel.h"

#include <cassert>
#include <thread>

namespace tracefin {
namespace {

/// One stream's chunks of a round. A core keeps to a queue, so that what the analyses know of that stream
/// stays in its cache. Others join it only when they have no queue of their own.
struct alignas(64) StreamQueue {
    std::vector<DecodedChunk*> decodedChunks;
    std::atomic<size_t> taken = 0;
    /// How many have had their turn.
    std::atomic<size_t> passed = 0;
};

/// The largest first.
std::vector<StreamQueue> queuesOf(const Round& round)
{
    std::map<StreamId, std::vector<DecodedChunk*>> byStream;
    for (const auto& decoded : round)
        byStream[decoded->stream].push_back(decoded.get());
    std::multimap<size_t, std::vector<DecodedChunk*>*, std::greater<>> bySize;
    for (auto& [stream, decodedChunks] : byStream)
        bySize.emplace(decodedChunks.size(), &decodedChunks);
    std::vector<StreamQueue> queues(bySize.size());
    for (auto queue = queues.begin(); const auto& [size, decodedChunks] : bySize)
        queue++->decodedChunks = std::move(*decodedChunks);
    return queues;
}

/// A chunk's place in its queue. It is passed on even by an exception, or the next would wait for ever.
class Turn {
public:
    Turn(StreamQueue& queue, size_t index) : m_queue(queue), m_index(index) {}
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn()
    {
        await();
        m_queue.passed.store(m_index + 1, std::memory_order_release);
    }

    /// The chunk before is in work on another core, and done sooner than a sleeper would be woken, unless it
    /// waits for a disk.
    void await() const
    {
        constexpr int kSpins = 1000;
        for (int64_t tries = 0; m_queue.passed.load(std::memory_order_acquire) != m_index; ++tries)
            tries < kSpins ? std::this_thread::yield() : std::this_thread::sleep_for(100us);
    }

private:
    StreamQueue& m_queue;
    size_t m_index;
};

} // namespace

/// One core's buffer for decoding, and its state for each subscriber.
class Loader::Worker {
public:
    Worker(const Recording& recording, ChunkHandler& handler, ReadScheduler& scheduler,
           std::span<Subscriber> subscribers)
        : m_recording(recording),
          m_handler(handler),
          m_scheduler(scheduler),
          m_subscribers(subscribers),
          m_states(subscribers.size())
    {
    }

    void drain(StreamQueue& queue)
    {
        for (size_t index = queue.taken++; index < queue.decodedChunks.size(); index = queue.taken++) {
            DecodedChunk& decoded = *queue.decodedChunks[index];
            {
                const Turn turn(queue, index);
                read(decoded, kMinTime);
                turn.await();
                admit(decoded);
            }
            takeNotes(decoded);
        }
    }

private:
    void read(DecodedChunk& decoded, Timestamp floor)
    {
        m_recording.read(decoded.stream, decoded.chunkIndex, m_chunk);
        m_handler.prepare(decoded, m_chunk, floor);
        const auto& events = m_chunk.events;
        decoded.eventCount = events.size();
        decoded.extent = events.empty() ? TimeRange() : TimeRange{events.front().time, events.back().time};
        decoded.damagedBytes = m_chunk.damagedBytes;
    }

    void admit(DecodedChunk& decoded)
    {
        if (const Timestamp reached = m_scheduler.reached(decoded.stream);
            decoded.eventCount > 0 && decoded.extent.start < reached) [[unlikely]]
            read(decoded, reached);
        assert(std::ranges::is_sorted(m_chunk.events, {}, &Event::time));
        m_scheduler.recordRead(decoded);
        decoded.gaps.clear();
        m_handler.admit(decoded, m_chunk);
        decoded.gapEvents.clear();
        for (const Gap& gap : decoded.gaps) {
            decoded.gapEvents.push_back({.time = gap.range.start,
                                         .payload = reinterpret_cast<const uint8_t*>(&gap),
                                         .stream = gap.stream,
                                         .type = kGapType});
        }

        for (size_t index = 0; index < m_subscribers.size(); ++index)
            m_subscribers[index].feedAtOnce(m_states[index], m_chunk.events, decoded);
    }

    void takeNotes(DecodedChunk& decoded)
    {
        decoded.noteBuffers.resize(m_subscribers.size());
        decoded.holdsChunk = false;
        for (size_t index = 0; index < m_subscribers.size(); ++index)
            m_subscribers[index].takeNotes(m_states[index], m_chunk.events, decoded);
        if (decoded.holdsChunk)
            std::swap(decoded.chunk, m_chunk);
    }

    const Recording& m_recording;
    ChunkHandler& m_handler;
    ReadScheduler& m_scheduler;
    std::span<Subscriber> m_subscribers;
    Chunk m_chunk;
    std::vector<Subscriber::WorkerState> m_states;
};

Loader::Loader(const Recording& recording, const std::vector<std::vector<uint32_t>>& chunks,
               ChunkHandler& handler, std::span<Subscriber> subscribers)
    : m_recording(recording),
      m_handler(handler),
      m_subscribers(subscribers),
      m_scheduler(chunks, !std::ranges::all_of(subscribers, &Subscriber::takesAllAtOnce)),
      m_workers(threadCount())
{
    assert(chunks.size() == recording.streams.size());
    for (const auto& list : chunks)
        m_chunkCount += list.size();
}

Loader::~Loader() = default;

void Loader::run(Progress& progress)
{
    Round previous;
    std::optional<Timestamp> traceStart;
    for (size_t done = 0;;) {
        progress.report(done, m_chunkCount);
        const Timestamp horizon = m_scheduler.horizon();
        if (!traceStart && horizon > kMinTime)
            traceStart = m_handler.traceStart();
        for (Subscriber& subscriber : m_subscribers)
            subscriber.beginRound(traceStart, horizon);
        Round round = m_scheduler.planNext();
        runRound(round, previous);
        if (round.empty() && std::ranges::none_of(m_subscribers, &Subscriber::isBehind))
            return;
        done += round.size();
        previous = std::move(round);
    }
}

void Loader::runRound(const Round& round, const Round& previous)
{
    std::vector<StreamQueue> queues = queuesOf(round);
    // The analyses go first, because they are the longest jobs. The handler's commits follow them.
    const auto& jobs = Subscriber::kJobs;
    const size_t commitJob = jobs.size() * m_subscribers.size();
    std::atomic<size_t> next = 0;
    parallelFor(m_workers.size(), [&](size_t core) {
        size_t job = next++;
        for (; job < commitJob; job = next++)
            m_subscribers[job / jobs.size()].runJob(jobs[job % jobs.size()], previous);
        if (job == commitJob) {
            for (const auto& decoded : previous)
                m_handler.commit(*decoded);
            job = next++;
        }
        auto& worker = m_workers[core];
        if (!worker)
            worker = std::make_unique<Worker>(m_recording, m_handler, m_scheduler, m_subscribers);
        for (; job <= commitJob + queues.size(); job = next++)
            worker->drain(queues[job - commitJob - 1]);
        for (size_t step = 0; step < queues.size(); ++step)
            worker->drain(queues[(core + step) % queues.size()]);
    });
}

} // namespace tracefin
