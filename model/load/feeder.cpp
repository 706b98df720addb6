#include "model/load/feeder.h"

#include "model/base/parallel.h"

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

/// What a plugin's `work` has thrown, if anything.
std::optional<std::string> failureOf(const auto& work)
{
    try {
        work();
        return std::nullopt;
    } catch (const std::bad_alloc&) {
        throw;
    } catch (const std::exception& failure) {
        return failure.what();
    } catch (...) {
        return "it threw an exception";
    }
}

} // namespace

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
    const bool hasInstances = hasCpuInTwoStreams(recording);
    m_merges = subscription.order == Subscription::Order::Global || hasInstances;
    m_hasCoresToSpare = threadCount() > 4;
    m_dropsRepeats = subscription.dropsRepeats && hasInstances;
}

bool Feeder::hasUseFor(const std::map<TypeId, int64_t>& typeCounts) const
{
    const std::vector<TypeId> sides = m_analysis.subscription().sideTypes;
    return std::ranges::any_of(typeCounts, [&](const auto& entry) {
        return wants(entry.first) && std::ranges::count(sides, entry.first) == 0;
    });
}

void Feeder::takeNotes(Scribe& scribe, std::span<const Event> events, Parcel& parcel) const
{
    parcel.pads[m_lane].clear();
    const auto hasWanted = [this](const Block& block) {
        return std::ranges::any_of(block.types(), [this](TypeId type) { return wants(type); });
    };
    if (std::ranges::none_of(parcel.blocks, hasWanted))
        return;
    if (auto failure = failureOf([&] { dictate(scribe, events, parcel); }))
        parcel.failures.emplace_back(m_lane, std::move(*failure));
}

void Feeder::dictate(Scribe& scribe, std::span<const Event> events, Parcel& parcel) const
{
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

    RawVector<Note>& pad = parcel.pads[m_lane];
    // The next chunk may have a few more, but doubling would waste fresh memory.
    if (count > pad.capacity())
        pad.reserve(count + count / 8);
    pad.resize(count);
    if (!scribe.taker)
        scribe.taker = m_noteAnalysis ? m_noteAnalysis->makeNoteTaker() : std::make_unique<PointerTaker>();
    scribe.taker->take({{wanted, count}, pad.data(), &parcel.holdsChunk});
}

void Feeder::insertGaps(Parcel& parcel) const
{
    RawVector<Note>& pad = parcel.pads[m_lane];
    const RawVector<Note> notes = pad;
    pad.resize(notes.size() + parcel.gapEvents.size());
    auto to = pad.begin();
    auto next = notes.begin();
    size_t position = 0;
    for (const Event& gap : parcel.gapEvents) {
        // Without the chunk, a gap is at one of its ends.
        const size_t before = std::min(gapOf(gap).event, parcel.eventCount);
        for (; position < before && next != notes.end(); ++position) {
            if (!parcel.holdsChunk || wants(parcel.chunk.events[position].type))
                *to++ = *next++;
        }
        *to++ = noteOfGap(gap);
    }
    std::copy(next, notes.end(), to);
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

void Feeder::enqueue(const std::shared_ptr<Parcel>& parcel)
{
    for (const auto& [lane, failure] : parcel->failures) {
        if (lane == m_lane && !m_failure)
            m_failure = failure;
    }
    if (m_failure)
        return;
    if (!parcel->gaps.empty())
        insertGaps(*parcel);
    if (mayRepeat(parcel->stream))
        dropRepeats(*parcel);
    if (const std::span<const Note> notes = parcel->pads[m_lane]; !notes.empty())
        m_queues[parcel->stream].push_back({parcel, notes});
}

void Feeder::beginRound(Timestamp traceStart, Timestamp horizon)
{
    m_traceStart = traceStart;
    m_horizon = m_merges ? horizon : kDusk;
    std::swap(m_due, m_ahead);
    m_ahead.notes.clear();
    m_ahead.parcels.clear();
    if (m_hasCoresToSpare && m_noteAnalysis)
        m_noteAnalysis->setAside();
}

void Feeder::runJob(size_t job)
{
    if (job == 0)
        deliver();
    else if (job == 1 && m_hasCoresToSpare)
        mergeAhead();
    else if (m_hasCoresToSpare && m_noteAnalysis)
        m_noteAnalysis->catchUp();
}

void Feeder::mergeAhead()
{
    if (m_merges) {
        merge(takeDueRuns(m_ahead.parcels), [this](std::span<const Note> notes) {
            m_ahead.notes.insert(m_ahead.notes.end(), notes.begin(), notes.end());
        });
    }
}

void Feeder::deliver()
{
    if (m_failure)
        return;
    m_failure = failureOf([this] {
        if (!std::exchange(m_begun, true))
            m_analysis.begin(m_traceStart);
        std::vector<std::shared_ptr<Parcel>> spent;
        if (m_merges && m_hasCoresToSpare) {
            handOver(m_due.notes);
        } else if (m_merges) {
            merge(takeDueRuns(spent), [this](std::span<const Note> notes) { handOver(notes); });
        } else {
            for (const NoteRun& run : takeDueRuns(spent))
                handOver(run.notes);
        }
    });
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
        m_analysis.consume(m_batch);
    }
}

} // namespace tracefin
