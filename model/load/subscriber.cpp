#include "model/load/subscriber.h"

#include "model/base/parallel.h"

#include <cassert>
#include <numeric>

namespace tracefin {
namespace {

bool hasCpuInTwoStreams(const Recording& recording)
{
    std::set<Cpu> seen;
    return std::ranges::any_of(recording.streams, [&](const StreamInfo& stream) {
        return stream.cpu && !seen.insert(*stream.cpu).second;
    });
}

Note noteOfGap(const Event& gap)
{
    Note note{.time = gap.time, .stream = gap.stream, .type = kGapType};
    note.write(kWholeEvent, &gap);
    return note;
}

class PointerTaker final : public NoteTaker {
public:
    void take(const NoteBatch& batch) override
    {
        batch.forEach([&](const Event& event, Note& note) { batch.keepWhole(event, note); });
    }
};

/// Cuts the picked events of a chunk at each of its gaps.
void alternate(std::span<const Event* const> picked, std::span<const Event> all, const DecodedChunk& decoded,
               const auto& takeEvents, const auto& takeGap)
{
    for (const Event& gap : decoded.gapEvents) {
        const auto after =
            std::ranges::lower_bound(picked, all.data() + std::min(gapOf(gap).event, all.size()));
        if (after != picked.begin())
            takeEvents(std::span(picked.begin(), after));
        takeGap(gap);
        picked = {after, picked.end()};
    }
    if (!picked.empty())
        takeEvents(picked);
}

} // namespace

void Subscriber::guarded(const auto& work)
{
    const auto fail = [this](const char* cause) {
        if (!m_hasFailed->exchange(true))
            m_failure = cause;
    };
    try {
        if (!*m_hasFailed)
            work();
    } catch (const std::bad_alloc&) {
        *m_hasFailed = true;
        throw;
    } catch (const std::exception& failure) {
        fail(failure.what());
    } catch (...) {
        fail("it threw an exception");
    }
}

Subscriber::Subscriber(Analysis& analysis, const Recording& recording, size_t index)
    : m_analysis(analysis),
      m_noteAnalysis(dynamic_cast<NoteAnalysis*>(&analysis)),
      m_recording(recording),
      m_index(index),
      m_wanted(slot(kGapType) + 1)
{
    const Subscription subscription = analysis.subscription();
    for (const TypeId type : subscription.types)
        m_wanted[slot(type)] = type != kGapType;
    m_sideTypes = subscription.sideTypes;
    m_wantsEvents = !subscription.types.empty();
    m_isPerStream = subscription.order == Subscription::Order::PerStream && !m_noteAnalysis;
    const bool hasInstances = hasCpuInTwoStreams(recording);
    m_merges = subscription.order == Subscription::Order::Global || hasInstances;
    m_hasCoresToSpare = threadCount() > 4;
    m_dropsRepeats = subscription.dropsRepeats && hasInstances;
}

bool Subscriber::hasUseFor(const std::map<TypeId, int64_t>& typeCounts) const
{
    return std::ranges::any_of(typeCounts, [&](const auto& entry) {
        return wants(entry.first) && std::ranges::count(m_sideTypes, entry.first) == 0;
    });
}

void Subscriber::feedAtOnce(WorkerState& state, std::span<const Event> events, DecodedChunk& decoded)
{
    if (!feedsAtOnce())
        return;
    const auto consume = [this](std::span<const Event* const> batch) { m_analysis.consume(batch); };
    const auto consumeGap = [&](const Event& gap) { consume(std::array{&gap}); };
    guarded([&] { alternate(pick(state, events, decoded), events, decoded, consume, consumeGap); });
}

void Subscriber::takeNotes(WorkerState& state, std::span<const Event> events, DecodedChunk& decoded)
{
    RawVector<Note>& buffer = decoded.noteBuffers[m_index];
    buffer.clear();
    if (feedsAtOnce())
        return;
    const auto picked = pick(state, events, decoded);
    // The next chunk may have a few more, but doubling would waste fresh memory.
    if (picked.size() > buffer.capacity())
        buffer.reserve(picked.size() + picked.size() / 8);
    const auto recordEvents = [&](std::span<const Event* const> part) { writeNotes(state, part, decoded); };
    const auto recordGap = [&](const Event& gap) { buffer.push_back(noteOfGap(gap)); };
    guarded([&] { alternate(picked, events, decoded, recordEvents, recordGap); });
}

std::span<const Event* const> Subscriber::pick(WorkerState& state, std::span<const Event> events,
                                               const DecodedChunk& decoded) const
{
    bool wantsAny = false;
    bool wantsAll = true;
    for (const Block& block : decoded.blocks) {
        for (const TypeId type : block.types()) {
            wantsAny |= wants(type);
            wantsAll &= wants(type);
        }
    }
    if (!wantsAny || events.empty())
        return {};
    if (wantsAll) {
        if (state.all.size() < events.size() || state.all.front() != events.data()) {
            state.all.resize(events.size());
            std::iota(state.all.begin(), state.all.end(), events.data());
        }
        return {state.all.data(), events.size()};
    }

    // Without a branch, since the next type cannot be predicted.
    state.wanted.resize(events.size());
    const Event** const wanted = state.wanted.data();
    const uint8_t* const isWanted = m_wanted.data();
    size_t count = 0;
#pragma GCC unroll 4
    for (const Event& event : events) {
        const size_t step = isWanted[slot(event.type)];
        wanted[count] = &event;
        count += step;
    }
    return {wanted, count};
}

void Subscriber::writeNotes(WorkerState& state, std::span<const Event* const> events,
                            DecodedChunk& decoded) const
{
    RawVector<Note>& buffer = decoded.noteBuffers[m_index];
    buffer.resize(buffer.size() + events.size());
    if (!state.taker)
        state.taker = m_noteAnalysis ? m_noteAnalysis->makeNoteTaker() : std::make_unique<PointerTaker>();
    state.taker->take({events, &buffer[buffer.size() - events.size()], &decoded.holdsChunk});
}

void Subscriber::dropRepeats(DecodedChunk& decoded)
{
    const auto cpu = m_recording.streams[slot(decoded.stream)].cpu;
    RawVector<Note>& buffer = decoded.noteBuffers[m_index];
    std::erase_if(buffer, [&](const Note& note) {
        return note.type != kGapType &&
               m_suppliers.try_emplace({cpu, note.type}, decoded.stream).first->second != decoded.stream;
    });
    // What an instance loses does not matter to an analysis that takes nothing from it.
    if (!decoded.gaps.empty() &&
        std::ranges::none_of(m_suppliers, [&](const auto& entry) { return entry.second == decoded.stream; }))
        buffer.clear();
}

void Subscriber::enqueue(const Round& round)
{
    if (*m_hasFailed) {
        m_queues.clear();
        return;
    }
    for (const auto& decoded : round) {
        if (mayRepeat(decoded->stream))
            dropRepeats(*decoded);
        if (const std::span<const Note> notes = decoded->noteBuffers[m_index]; !notes.empty())
            m_queues[decoded->stream].push_back({decoded, notes});
    }
}

void Subscriber::beginRound(std::optional<Timestamp> traceStart, Timestamp horizon)
{
    assert(!m_merges || horizon >= m_horizon);
    m_traceStart = traceStart;
    m_horizon = m_merges ? horizon : kMaxTime;
    if (m_hasCoresToSpare)
        beginSpareJobs();
}

void Subscriber::runJob(Job job, const Round& previous)
{
    switch (job) {
    case Job::Deliver:
        if (!mergesAhead() && !feedsAtOnce())
            enqueue(previous);
        if (m_traceStart)
            guarded([this] { deliver(); });
        return;
    case Job::MergeAhead:
        return mergeAhead(previous);
    case Job::CatchUp:
        return catchUp();
    }
}

void Subscriber::deliver()
{
    if (!std::exchange(m_begun, true) && !m_isPerStream)
        m_analysis.begin(m_traceStart.value_or(Timestamp{}));
    std::vector<std::shared_ptr<DecodedChunk>> spent;
    if (mergesAhead()) {
        handOver(m_due.notes);
    } else if (m_merges) {
        merge(takeDueRuns(spent), [this](std::span<const Note> notes) { handOver(notes); });
    } else {
        for (const NoteRun& run : takeDueRuns(spent))
            handOver(run.notes);
    }
}

std::vector<NoteRun> Subscriber::takeDueRuns(std::vector<std::shared_ptr<DecodedChunk>>& spent)
{
    std::vector<NoteRun> runs;
    for (auto& [stream, queue] : m_queues) {
        for (; !queue.empty(); queue.pop_front()) {
            auto& [decoded, notes] = queue.front();
            const auto due = notes.back().time < m_horizon
                                 ? notes.end()
                                 : std::ranges::lower_bound(notes, m_horizon, {}, &Note::time);
            if (due != notes.begin())
                runs.push_back({stream, {notes.begin(), due}});
            notes = {due, notes.end()};
            if (!notes.empty())
                break;
            spent.push_back(std::move(decoded));
        }
    }
    std::erase_if(m_queues, [](const auto& entry) { return entry.second.empty(); });
    return runs;
}

void Subscriber::handOver(std::span<const Note> notes)
{
    assert(std::ranges::is_sorted(notes, {}, &Note::time));
    if (m_noteAnalysis)
        return m_noteAnalysis->follow(notes);
    constexpr size_t kBatchSize = 256;
    for (size_t done = 0; done < notes.size(); done += kBatchSize) {
        // Another core unpacked these. Asking for many at once overlaps the waits for them.
        m_batch.clear();
        for (const Note& note : notes.subspan(done, std::min(kBatchSize, notes.size() - done)))
            __builtin_prefetch(m_batch.emplace_back(&eventOf(note)));
        for (const Event* event : m_batch)
            __builtin_prefetch(event->payload);
        for (auto first = m_batch.begin(); first != m_batch.end();) {
            const auto isOther = [&](const Event* event) {
                return event->stream != (*first)->stream || event->type == kGapType ||
                       (*first)->type == kGapType;
            };
            const auto last = m_isPerStream ? std::find_if(first + 1, m_batch.end(), isOther) : m_batch.end();
            m_analysis.consume({first, last});
            first = last;
        }
    }
}

} // namespace tracefin
