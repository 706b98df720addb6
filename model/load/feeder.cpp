#include "model/load/feeder.h"

#include "model/base/parallel.h"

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
    void take(const Dictation& dictation) override
    {
        dictation.forEach([&](const Event& event, Note& note) { dictation.keepWhole(event, note); });
    }
};

/// Cuts the picked events of a chunk at each of its gaps.
void alternate(std::span<const Event* const> picked, std::span<const Event> all, const Parcel& parcel,
               const auto& takeEvents, const auto& takeGap)
{
    for (const Event& gap : parcel.gapEvents) {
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

void Feeder::guarded(const auto& work)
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

Feeder::Feeder(Analysis& analysis, const Recording& recording, size_t lane)
    : m_analysis(analysis),
      m_noteAnalysis(dynamic_cast<NoteAnalysis*>(&analysis)),
      m_recording(recording),
      m_lane(lane),
      m_wanted(slot(kGapType) + 1)
{
    const Subscription subscription = analysis.subscription();
    for (const TypeId type : subscription.types)
        m_wanted[slot(type)] = type != kGapType;
    m_sideTypes = subscription.sideTypes;
    m_wantsEvents = !subscription.types.empty();
    m_isApart = subscription.order == Subscription::Order::Apart && !m_noteAnalysis;
    const bool hasInstances = hasCpuInTwoStreams(recording);
    m_merges = subscription.order == Subscription::Order::Global || hasInstances;
    m_hasCoresToSpare = threadCount() > 4;
    m_dropsRepeats = subscription.dropsRepeats && hasInstances;
}

bool Feeder::hasUseFor(const std::map<TypeId, int64_t>& typeCounts) const
{
    return std::ranges::any_of(typeCounts, [&](const auto& entry) {
        return wants(entry.first) && std::ranges::count(m_sideTypes, entry.first) == 0;
    });
}

void Feeder::feedAtOnce(Scribe& scribe, std::span<const Event> events, Parcel& parcel)
{
    if (!feedsAtOnce())
        return;
    const auto consume = [this](std::span<const Event* const> batch) { m_analysis.consume(batch); };
    const auto consumeGap = [&](const Event& gap) { consume(std::array{&gap}); };
    guarded([&] { alternate(pick(scribe, events, parcel), events, parcel, consume, consumeGap); });
}

void Feeder::takeNotes(Scribe& scribe, std::span<const Event> events, Parcel& parcel)
{
    RawVector<Note>& pad = parcel.pads[m_lane];
    pad.clear();
    if (feedsAtOnce())
        return;
    const auto picked = pick(scribe, events, parcel);
    // The next chunk may have a few more, but doubling would waste fresh memory.
    if (picked.size() > pad.capacity())
        pad.reserve(picked.size() + picked.size() / 8);
    const auto noteEvents = [&](std::span<const Event* const> part) { dictate(scribe, part, parcel); };
    const auto noteGap = [&](const Event& gap) { pad.push_back(noteOfGap(gap)); };
    guarded([&] { alternate(picked, events, parcel, noteEvents, noteGap); });
}

std::span<const Event* const> Feeder::pick(Scribe& scribe, std::span<const Event> events,
                                           const Parcel& parcel) const
{
    bool wantsAny = false;
    bool wantsAll = true;
    for (const Block& block : parcel.blocks) {
        for (const TypeId type : block.types()) {
            wantsAny |= wants(type);
            wantsAll &= wants(type);
        }
    }
    if (!wantsAny || events.empty())
        return {};
    if (wantsAll) {
        if (scribe.all.size() < events.size() || scribe.all.front() != events.data()) {
            scribe.all.resize(events.size());
            std::iota(scribe.all.begin(), scribe.all.end(), events.data());
        }
        return {scribe.all.data(), events.size()};
    }

    // Without a branch, since the next type cannot be predicted.
    scribe.wanted.resize(events.size());
    const Event** const wanted = scribe.wanted.data();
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

void Feeder::dictate(Scribe& scribe, std::span<const Event* const> events, Parcel& parcel) const
{
    RawVector<Note>& pad = parcel.pads[m_lane];
    pad.resize(pad.size() + events.size());
    if (!scribe.taker)
        scribe.taker = m_noteAnalysis ? m_noteAnalysis->makeNoteTaker() : std::make_unique<PointerTaker>();
    scribe.taker->take({events, &pad[pad.size() - events.size()], &parcel.holdsChunk});
}

void Feeder::dropRepeats(Parcel& parcel)
{
    const auto cpu = m_recording.streams[slot(parcel.stream)].cpu;
    RawVector<Note>& pad = parcel.pads[m_lane];
    std::erase_if(pad, [&](const Note& note) {
        return note.type != kGapType &&
               m_suppliers.try_emplace({cpu, note.type}, parcel.stream).first->second != parcel.stream;
    });
    // What an instance loses does not matter to an analysis that takes nothing from it.
    if (!parcel.gaps.empty() &&
        std::ranges::none_of(m_suppliers, [&](const auto& entry) { return entry.second == parcel.stream; }))
        pad.clear();
}

void Feeder::enqueue(const Round& round)
{
    if (*m_hasFailed) {
        m_queues.clear();
        return;
    }
    for (const auto& parcel : round) {
        if (mayRepeat(parcel->stream))
            dropRepeats(*parcel);
        if (const std::span<const Note> notes = parcel->pads[m_lane]; !notes.empty())
            m_queues[parcel->stream].push_back({parcel, notes});
    }
}

void Feeder::beginRound(std::optional<Timestamp> traceStart, Timestamp horizon)
{
    m_traceStart = traceStart;
    m_horizon = m_merges ? horizon : kDusk;
    std::swap(m_due, m_ahead);
    m_ahead.notes.clear();
    m_ahead.parcels.clear();
    if (m_hasCoresToSpare && m_noteAnalysis)
        m_noteAnalysis->setAside();
}

void Feeder::runJob(size_t job, const Round& previous)
{
    const bool mergesAhead = m_merges && m_hasCoresToSpare;
    if (job == (mergesAhead ? 1 : 0) && !feedsAtOnce())
        enqueue(previous);
    if (!m_traceStart)
        return;
    if (job == 0)
        guarded([this] { deliver(); });
    else if (job == 1 && mergesAhead)
        mergeAhead();
    else if (job == 2 && m_hasCoresToSpare && m_noteAnalysis)
        m_noteAnalysis->catchUp();
}

void Feeder::mergeAhead()
{
    merge(takeDueRuns(m_ahead.parcels), [this](std::span<const Note> notes) {
        m_ahead.notes.insert(m_ahead.notes.end(), notes.begin(), notes.end());
    });
}

void Feeder::deliver()
{
    if (!std::exchange(m_begun, true) && !m_isApart)
        m_analysis.begin(m_traceStart.value_or(Timestamp{}));
    std::vector<std::shared_ptr<Parcel>> spent;
    if (m_merges && m_hasCoresToSpare) {
        handOver(m_due.notes);
    } else if (m_merges) {
        merge(takeDueRuns(spent), [this](std::span<const Note> notes) { handOver(notes); });
    } else {
        for (const NoteRun& run : takeDueRuns(spent))
            handOver(run.notes);
    }
}

std::vector<NoteRun> Feeder::takeDueRuns(std::vector<std::shared_ptr<Parcel>>& spent)
{
    std::vector<NoteRun> runs;
    for (auto& [stream, queue] : m_queues) {
        for (; !queue.empty(); queue.pop_front()) {
            auto& [parcel, notes] = queue.front();
            const auto due = notes.back().time < m_horizon
                                 ? notes.end()
                                 : std::ranges::lower_bound(notes, m_horizon, {}, &Note::time);
            if (due != notes.begin())
                runs.push_back({stream, {notes.begin(), due}});
            notes = {due, notes.end()};
            if (!notes.empty())
                break;
            spent.push_back(std::move(parcel));
        }
    }
    std::erase_if(m_queues, [](const auto& entry) { return entry.second.empty(); });
    return runs;
}

void Feeder::handOver(std::span<const Note> notes)
{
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
            const auto last = m_isApart ? std::find_if(first + 1, m_batch.end(), isOther) : m_batch.end();
            m_analysis.consume({first, last});
            first = last;
        }
    }
}

} // namespace tracefin
