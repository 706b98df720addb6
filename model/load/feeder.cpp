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
    void take(const Dictation& dictation) override { dictation.keepWhole(); }
};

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

Feeder::Scribe Feeder::makeScribe() const
{
    return {m_noteAnalysis ? m_noteAnalysis->makeNoteTaker() : std::make_unique<PointerTaker>()};
}

void Feeder::takeNotes(Scribe& scribe, TypeGroups& groups, Parcel& parcel) const
{
    const auto events = groups.events();
    const auto types = groups.types();
    size_t count = 0;
    for (size_t group = 0; group < types.size(); ++group)
        count += wants(types[group]) ? groups.sizeOf(group) : 0;
    NotePad& pad = parcel.pads[m_lane];
    pad.resize(count);
    Note* const notes = pad.notes().data();
    if (count == 0 || (count == events.size() && scribe.taker->takeAll(types, events, notes)))
        return;

    scribe.ranks.resize(std::max(scribe.ranks.size(), events.size()));
    const uint8_t* const wanted = m_wanted.data();
    uint32_t* next = scribe.ranks.data();
    for (uint32_t rank = 0; const Event& event : events) {
        claim(notes + rank);
        *next++ = rank;
        rank += wanted[slot(event.type)];
    }
    for (size_t group = 0; group < types.size(); ++group) {
        if (wants(types[group]))
            scribe.taker->take({types[group], events.data(), groups.positionsOf(group), scribe.ranks.data(),
                                notes, &parcel.holdsChunk});
    }
}

void Feeder::insertGaps(Parcel& parcel) const
{
    NotePad& pad = parcel.pads[m_lane];
    const std::vector<Note> notes(pad.notes().begin(), pad.notes().end());
    pad.resize(notes.size() + parcel.gapEvents.size());
    auto to = pad.notes().begin();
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
    NotePad& pad = parcel.pads[m_lane];
    const auto repeats = std::ranges::remove_if(pad.notes(), [&](const Note& note) {
        return note.type != kGapType &&
               m_suppliers.try_emplace({cpu, note.type}, parcel.stream).first->second != parcel.stream;
    });
    pad.resize(pad.notes().size() - repeats.size());
    // What an instance loses does not matter to an analysis that takes nothing from it.
    if (!parcel.gaps.empty() &&
        std::ranges::none_of(m_suppliers, [&](const auto& entry) { return entry.second == parcel.stream; }))
        pad.resize(0);
}

void Feeder::enqueue(const std::shared_ptr<Parcel>& parcel)
{
    if (!parcel->gaps.empty())
        insertGaps(*parcel);
    if (mayRepeat(parcel->stream))
        dropRepeats(*parcel);
    if (const auto notes = parcel->pads[m_lane].notes(); !m_failure && !notes.empty())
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
    try {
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
    } catch (const std::bad_alloc&) {
        throw;
    } catch (const std::exception& failure) {
        m_failure = failure.what();
    } catch (...) {
        m_failure = "it threw an exception";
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
    if (m_noteAnalysis) {
        m_noteAnalysis->follow(notes);
        if (!m_hasCoresToSpare) {
            m_noteAnalysis->setAside();
            m_noteAnalysis->catchUp();
        }
        return;
    }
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
