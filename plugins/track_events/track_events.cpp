// Perfetto's track events and Chrome's JSON entries, as nested slices, counters and flows.

#include "model/base/text.h"
#include "model/results/counter_table.h"
#include "plugins/shared/cache_records.h"
#include "plugins/track_events/layout.h"
#include "plugins/track_events/notes.h"
#include "plugins/track_events/presentation.h"

#include <charconv>

namespace tracefin {
namespace trackevent {

void serialize(CacheArchive auto& archive, Track& track)
{
    auto& [pid, isThread, isUnderThread, name, rows, nestedRows] = track;
    archive(pid, isThread, isUnderThread, name, owned(rows), nestedRows);
}

void serialize(CacheArchive auto& archive, Counter& counter)
{
    auto& [process, name, series] = counter;
    archive(process, name, owned(series));
}

/// `present` fills in the slices of each thread.
void serialize(CacheArchive auto& archive, TrackData& data)
{
    auto& [arena, slices, tracks, counters, flowsOut, flowsIn, endsWithoutBegin, neverEnded, tooDeep] = data;
    archive(arena, slices.names, tracks, counters, plain(flowsOut), plain(flowsIn), endsWithoutBegin,
            neverEnded, tooDeep);
}

} // namespace trackevent

namespace {

using namespace trackevent;
using SavedTracks = Saveable<TrackData, present>;

class TrackAnalysis final : public NoteAnalysis {
public:
    explicit TrackAnalysis(const Recording& recording) : m_recording(recording), m_decoders(recording) {}

    Subscription subscription() const override
    {
        return {.types = m_decoders.types(), .order = Subscription::Order::Stream, .dropsRepeats = false};
    }
    std::unique_ptr<NoteTaker> makeNoteTaker() override { return m_decoders.makeNoteTaker(); }

    void follow(std::span<const Note> notes) override
    {
        for (const Note& note : notes) {
            if (note.kind == PlainSlice::kKind)
                addPlain(note.time, static_cast<Phase>(note.detail), note.as<PlainSlice>());
            else if (note.type != kGapType)
                add(eventOf(note), m_decoders[note.type]);
        }
    }

    Results finish(const Document& document) override
    {
        for (size_t track = 0; track < m_layouts.size(); ++track)
            m_layouts[track].finish(document.trace().range().end, m_data->tracks[track], *m_data);
        m_layouts.clear();
        joinFlows(std::move(m_flowPoints), *m_data);
        return SavedTracks::resultsOf(m_data, document);
    }

private:
    /// The slices of one thread or one id that have begun and not ended.
    struct Stack {
        uint32_t track = 0;
        std::vector<Span*> open;
    };
    struct Hash : std::hash<std::string_view> {
        using is_transparent = void;
    };

    void addPlain(Timestamp time, Phase phase, const PlainSlice& slice)
    {
        if (phase == Phase::End) {
            Stack& stack = stackOfThread(slice.pid);
            endSpan(stack, stack.open.rbegin(), time);
            return;
        }
        if (slice.name >= m_labelsByKey.size())
            m_labelsByKey.resize(slice.name + 1);
        std::optional<uint32_t>& label = m_labelsByKey[slice.name];
        if (!label)
            label = labelOf(m_decoders.name(slice.name));
        beginSpan(stackOfThread(slice.pid), phase, time, slice.duration, *label);
    }

    void add(const Event& event, const Decoder& decoder)
    {
        switch (decoder.phase) {
        case Phase::Begin:
        case Phase::Complete:
        case Phase::Instant:
            beginSpan(event, decoder);
            break;
        case Phase::End:
            endSpan(event, decoder);
            break;
        case Phase::FlowStart:
        case Phase::FlowStep:
        case Phase::FlowEnd:
            addFlowPoint(event, decoder);
            break;
        case Phase::Counter:
            if (const Value value = decoder.value.value(event); std::holds_alternative<double>(value))
                counterOf(event, decoder.name.text(event), decoder.id.integer(event),
                          decoder.unit.text(event))
                    .append(event.time, std::get<double>(value));
            break;
        case Phase::Other:
            break;
        }
        for (std::string_view series = asText(decoder.series.bytes(event)); !series.empty();) {
            const std::string_view sample = takeUntil(series, '\t');
            const size_t split = sample.rfind('=');
            double value = 0;
            std::from_chars(sample.begin() + split + 1, sample.end(), value);
            counterOf(event, sample.substr(0, split),
                      decoder.phase == Phase::Counter ? decoder.id.integer(event) : 0, {})
                .append(event.time, value);
        }
    }

    uint32_t labelOf(std::string_view name)
    {
        if (const auto found = m_labels.find(name); found != m_labels.end())
            return found->second;
        m_data->slices.names.emplace_back(name);
        return m_labels.emplace(name, static_cast<uint32_t>(m_labels.size())).first->second;
    }

    Pid processOf(Pid thread) const
    {
        const auto task = m_recording.tasks.find(thread);
        return task == m_recording.tasks.end() ? thread : task->second.process.value_or(thread);
    }

    uint32_t addTrack(Track track)
    {
        m_layouts.emplace_back(m_data->arena, track.isThread);
        m_data->tracks.push_back(std::move(track));
        return static_cast<uint32_t>(m_layouts.size() - 1);
    }

    Stack& stackOfThread(Pid pid)
    {
        const auto [entry, isNew] = m_threadStacks.try_emplace(pid);
        if (isNew)
            entry->second.track = addTrack({.pid = pid, .isThread = true});
        return entry->second;
    }

    Stack& stackOfId(const Event& event, const Decoder& decoder, uint32_t label)
    {
        Stack& stack = m_idStacks[decoder.id.integer(event)];
        if (!stack.open.empty())
            return stack;
        const bool isUnderThread = decoder.ofThread.isIn(event);
        const std::pair key(isUnderThread ? event.pid : processOf(event.pid),
                            decoder.track.isIn(event) ? labelOf(decoder.track.text(event)) : label);
        if (!m_namedTracks.contains(key))
            m_namedTracks[key] =
                addTrack({.pid = key.first, .isUnderThread = isUnderThread, .name = key.second});
        stack.track = m_namedTracks[key];
        return stack;
    }

    /// Chrome writes a complete event without a duration, or with -1, if it had not ended.
    Span beginSpan(Stack& stack, Phase phase, Timestamp time, int64_t duration, uint32_t label)
    {
        const int64_t length = phase == Phase::Instant ? 0 : duration;
        const Span span{time, std::clamp(Duration(length), 0ns, kMaxTime - time), label,
                        length < 0 || phase == Phase::Begin ? TrackSlices::NeverEnds : 0U};
        if (phase == Phase::Instant)
            m_layouts[stack.track].addInstant(span);
        else if (Span& added = m_layouts[stack.track].add(span); phase == Phase::Begin)
            stack.open.push_back(&added);
        return span;
    }

    /// Null if there is nothing to end.
    const Span* endSpan(Stack& stack, const std::vector<Span*>::reverse_iterator& ended, Timestamp time)
    {
        if (ended == stack.open.rend()) {
            ++m_data->endsWithoutBegin;
            return nullptr;
        }
        Span* span = *ended;
        span->duration = std::max(time - span->start, 0ns);
        span->detail = 0;
        stack.open.erase(std::next(ended).base());
        return span;
    }

    void beginSpan(const Event& event, const Decoder& decoder)
    {
        const uint32_t label = labelOf(decoder.name.text(event));
        const bool hasId = decoder.id.isIn(event);
        Stack& stack = hasId ? stackOfId(event, decoder, label) : stackOfThread(event.pid);
        addFlows(event, decoder, stack.track,
                 beginSpan(stack, decoder.phase, event.time, decoder.duration.integer(event, -1), label));
        if (hasId && stack.open.empty())
            m_idStacks.erase(decoder.id.integer(event));
    }

    /// An end closes the innermost slice; but among those of an id, the innermost of its name, if it has one.
    void endSpan(const Event& event, const Decoder& decoder)
    {
        const bool hasId = decoder.id.isIn(event);
        Stack& stack = hasId ? m_idStacks[decoder.id.integer(event)] : stackOfThread(event.pid);
        auto ended = stack.open.rbegin();
        const auto last = ended + std::min<ptrdiff_t>(std::ssize(stack.open), kMostRows);
        if (hasId && decoder.name.isIn(event))
            ended = std::ranges::find(ended, last, labelOf(decoder.name.text(event)), &Span::label);
        if (const Span* span = endSpan(stack, ended == last ? stack.open.rend() : ended, event.time))
            addFlows(event, decoder, stack.track, *span);
        if (hasId && stack.open.empty())
            m_idStacks.erase(decoder.id.integer(event));
    }

    void addFlows(const Event& event, const Decoder& decoder, uint32_t track, const Span& slice)
    {
        for (const auto role : {FlowPoint::Passes, FlowPoint::Ends}) {
            Bytes flows = (role == FlowPoint::Ends ? decoder.endedFlows : decoder.flows).bytes(event);
            for (; flows.size() >= sizeof(uint64_t); flows = flows.subspan(sizeof(uint64_t)))
                m_flowPoints.push_back({load<uint64_t>(flows.data()), slice.start, track, slice.label, role,
                                        FlowPoint::Starting, event.time});
        }
    }

    void addFlowPoint(const Event& event, const Decoder& decoder)
    {
        m_flowPoints.push_back(
            {.flow = static_cast<uint64_t>(decoder.id.integer(event)),
             .time = event.time,
             .track = stackOfThread(event.pid).track,
             .label = labelOf(decoder.name.text(event)),
             .role = static_cast<FlowPoint::Role>(raw(decoder.phase) - raw(Phase::FlowStart)),
             .binding = decoder.bindsToNext.isIn(event) ? FlowPoint::Next : FlowPoint::Around,
             .eventTime = event.time});
    }

    CounterSeries& counterOf(const Event& event, std::string_view name, int64_t id, std::string_view unit)
    {
        const Pid process = processOf(event.pid);
        CounterSeries*& series = m_counters[{process, labelOf(name), id}];
        if (!series) {
            series = m_data->counters
                         .emplace_back(Counter{process, std::string(name), std::make_shared<CounterSeries>()})
                         .series.get();
            series->unit = unit;
        }
        return *series;
    }

    const Recording& m_recording;
    Decoders m_decoders;

    std::shared_ptr<TrackData> m_data = std::make_shared<TrackData>();
    /// By track. Open slices are pointed to, so nothing here may move.
    std::deque<Layout> m_layouts;
    /// By PlainSlice::name.
    std::vector<std::optional<uint32_t>> m_labelsByKey;
    std::unordered_map<std::string, uint32_t, Hash, std::equal_to<>> m_labels;
    std::unordered_map<Pid, Stack> m_threadStacks;
    std::unordered_map<int64_t, Stack> m_idStacks;
    std::map<std::pair<Pid, uint32_t>, uint32_t> m_namedTracks;
    std::map<std::tuple<Pid, uint32_t, int64_t>, CounterSeries*> m_counters;
    std::vector<FlowPoint> m_flowPoints;
};

} // namespace

Plugin trackEventsPlugin()
{
    return {.name = "track_events",
            .description = "Slices, counters and flows from Perfetto and Chrome",
            .tables = {flowsTable(), countersTable()},
            .runsDuringLoad = true,
            .start = [](const Recording& recording) { return std::make_unique<TrackAnalysis>(recording); },
            .restore = SavedTracks::restore};
}

} // namespace tracefin
