// Perfetto's track events and Chrome's JSON entries, as nested slices, counters and flows.

#include "model/base/parallel.h"
#include "model/base/text.h"
#include "model/plugin/counter_table.h"
#include "model/trackevent/track_event.h"
#include "plugins/track_events/layout.h"
#include "plugins/track_events/presentation.h"

#include <charconv>

namespace tracefin {
namespace {

using namespace trackevent;

struct Decoder {
    Phase phase = Phase::Other;
    Field name, duration, id, track, value, unit, series, flows, endedFlows, bindsToNext;
};

class TrackAnalysis final : public Analysis {
public:
    explicit TrackAnalysis(const Recording& recording) : m_recording(recording)
    {
        for (const EventType* type : recording.schema.types()) {
            const auto name = std::ranges::find(kTypeNames, type->name());
            if (type->system() != kSystem || name == kTypeNames.end())
                continue;
            m_types.push_back(type->id());
            m_decoders.resize(std::max(m_decoders.size(), slot(type->id()) + 1));
            m_decoders[slot(type->id())] = {static_cast<Phase>(name - kTypeNames.begin()),
                                            type->field("name"),
                                            type->field("duration_ns"),
                                            type->field("id"),
                                            type->field("track"),
                                            type->field("value"),
                                            type->field("unit"),
                                            type->field("series"),
                                            type->field("flows"),
                                            type->field("ended_flows"),
                                            type->field("binds_to_next")};
        }
    }

    Subscription subscription() const override
    {
        return {.types = m_types, .order = Subscription::Order::Stream, .dropsRepeats = false};
    }

    void consume(std::span<const Event* const> events) override
    {
        for (const Event* event : events) {
            if (event->type != kGapType)
                add(*event, m_decoders[slot(event->type)]);
        }
    }

    Results finish(const Document& document) override
    {
        for (Draft& draft : m_drafts)
            close(draft.slices, document.trace().range().end);
        std::atomic<int64_t> leftOut = 0;
        parallelFor(m_drafts.size(), [&](size_t track) {
            leftOut += layOut(std::move(m_drafts[track]), m_book->arena, m_book->tracks[track]);
        });
        m_book->tooDeep = leftOut;
        joinFlows(std::move(m_flowPoints), *m_book);
        return present(m_book, document);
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

    void add(const Event& event, const Decoder& decoder)
    {
        switch (decoder.phase) {
        case Phase::Begin:
        case Phase::Complete:
        case Phase::Instant:
            begin(event, decoder);
            break;
        case Phase::End:
            end(event, decoder);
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
        m_book->slices.names.emplace_back(name);
        return m_labels.emplace(name, static_cast<uint32_t>(m_labels.size())).first->second;
    }

    Pid processOf(Pid thread) const
    {
        const auto task = m_recording.tasks.find(thread);
        return task == m_recording.tasks.end() ? thread : task->second.process.value_or(thread);
    }

    uint32_t addTrack(Track track)
    {
        m_book->tracks.push_back(std::move(track));
        m_drafts.emplace_back();
        return static_cast<uint32_t>(m_drafts.size() - 1);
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
        const std::pair key(processOf(event.pid),
                            decoder.track.isIn(event) ? labelOf(decoder.track.text(event)) : label);
        if (!m_namedTracks.contains(key))
            m_namedTracks[key] = addTrack({.pid = key.first, .name = key.second});
        stack.track = m_namedTracks[key];
        return stack;
    }

    void begin(const Event& event, const Decoder& decoder)
    {
        const uint32_t label = labelOf(decoder.name.text(event));
        const bool hasId = decoder.id.isIn(event);
        Stack& stack = hasId ? stackOfId(event, decoder, label) : stackOfThread(event.pid);
        Draft& draft = m_drafts[stack.track];
        // Chrome writes a complete event without a duration, or with -1, if it had not ended.
        const int64_t length = decoder.phase == Phase::Instant ? 0 : decoder.duration.integer(event, -1);
        const Span span{event.time, std::clamp(Duration(length), 0ns, kDusk - event.time), label,
                        length < 0 ? TrackSlices::NeverEnds : 0U};
        Span& added = (decoder.phase == Phase::Instant ? draft.instants : draft.slices).emplace_back(span);
        if (decoder.phase == Phase::Begin)
            stack.open.push_back(&added);
        addFlows(event, decoder, stack.track, added);
        if (hasId && stack.open.empty())
            m_idStacks.erase(decoder.id.integer(event));
    }

    /// An end closes the innermost slice; but among those of an id, the innermost of its name, if it has one.
    void end(const Event& event, const Decoder& decoder)
    {
        const bool hasId = decoder.id.isIn(event);
        Stack& stack = hasId ? m_idStacks[decoder.id.integer(event)] : stackOfThread(event.pid);
        auto ended = stack.open.rbegin();
        const auto last = ended + std::min<ptrdiff_t>(std::ssize(stack.open), kMostRows);
        if (hasId && decoder.name.isIn(event))
            ended = std::ranges::find(ended, last, labelOf(decoder.name.text(event)), &Span::label);
        if (ended == last) {
            ++m_book->endsWithoutBegin;
        } else {
            Span& span = **ended;
            span.duration = std::max(event.time - span.start, 0ns);
            span.detail = 0;
            addFlows(event, decoder, stack.track, span);
            stack.open.erase(std::next(ended).base());
        }
        if (hasId && stack.open.empty())
            m_idStacks.erase(decoder.id.integer(event));
    }

    /// What never ends lasts as long as the trace, which complete events may take past its last event.
    void close(std::deque<Span>& slices, Timestamp end)
    {
        const auto isOpen = [](const Span& span) { return span.detail == TrackSlices::NeverEnds; };
        if (std::ranges::none_of(slices, isOpen))
            return;
        for (const Span& span : slices)
            end = std::max(end, span.end());
        for (Span& span : slices) {
            m_book->neverEnded += isOpen(span) ? 1 : 0;
            span.duration = isOpen(span) ? end - span.start : span.duration;
        }
    }

    void addFlows(const Event& event, const Decoder& decoder, uint32_t track, const Span& slice)
    {
        for (const auto role : {FlowPoint::Passes, FlowPoint::Ends}) {
            Bytes flows = (role == FlowPoint::Ends ? decoder.endedFlows : decoder.flows).bytes(event);
            for (; flows.size() >= sizeof(uint64_t); flows = flows.subspan(sizeof(uint64_t)))
                m_flowPoints.push_back({load<uint64_t>(flows.data()), slice.start, track, slice.label, role,
                                        FlowPoint::Starting});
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
             .binding = decoder.bindsToNext.isIn(event) ? FlowPoint::Next : FlowPoint::Around});
    }

    CounterSeries& counterOf(const Event& event, std::string_view name, int64_t id, std::string_view unit)
    {
        const Pid process = processOf(event.pid);
        CounterSeries*& series = m_counters[{process, labelOf(name), id}];
        if (!series) {
            series = m_book->counters.emplace_back(Counter{process, std::make_shared<CounterSeries>()})
                         .series.get();
            series->name = name;
            series->unit = unit;
        }
        return *series;
    }

    const Recording& m_recording;
    std::vector<TypeId> m_types;
    std::vector<Decoder> m_decoders;

    std::shared_ptr<TrackBook> m_book = std::make_shared<TrackBook>();
    /// By track. Open slices are pointed to, so nothing here may move.
    std::deque<Draft> m_drafts;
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
            .start = [](const Recording& recording) { return std::make_unique<TrackAnalysis>(recording); }};
}

} // namespace tracefin
