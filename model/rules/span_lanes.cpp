#include "model/query/event_details.h"
#include "model/rules/found_spans.h"

namespace tracefin::rules {
namespace {

using Track = FoundSpans::Track;

/// The events of one moment that a rule cares for.
std::vector<EventHandle> eventsAt(Timestamp time, const Trace& trace, const Binding& binding)
{
    constexpr size_t kMost = 256;
    std::vector<EventHandle> events;
    for (size_t stream = 0; stream < trace.streams().size(); ++stream) {
        const auto& blocks = trace.streams()[stream].blocks;
        for (size_t at = trace.streams()[stream].blockFrom(time);
             at < blocks.size() && blocks[at].first <= time; ++at) {
            const Block& block = blocks[at];
            for (size_t index = block.countBefore(time); index < block.countBefore(time + 1ns); ++index) {
                if (binding.concerns(block.type(index)) && events.size() < kMost)
                    events.push_back(trace.event(static_cast<StreamId>(stream), block, index));
            }
        }
    }
    return events;
}

class Legend final : public SpanLegend {
public:
    Legend(std::shared_ptr<const FoundSpans> found, const Track& track, const Document& document)
        : m_found(std::move(found)), m_track(track), m_document(document)
    {
    }

    Look look(uint32_t label) const override
    {
        const Ink ink = m_found->binding.rule.isMuted ? Ink::Muted : Ink::Keyed;
        return {FoundSpans::crossesLoss(label) ? Ink::Unknown : ink, FoundSpans::nameIn(label)};
    }
    std::string caption(const Span& span) const override
    {
        return m_found->labels.texts()[FoundSpans::nameIn(span.label)];
    }

    Details details(const Span& span) const override
    {
        const Place place = m_found->placeOf(m_track, span, m_document.threads());
        Details details{
            .title = caption(span), .facts = {{"Rule", m_found->binding.rule.title}}, .subject = place};
        if (place.thread)
            details.facts.push_back({"Task", m_document.threads()[*place.thread].label(span.start)});
        for (const EventHandle& event : m_found->eventsOf(span, m_document.trace()))
            details.facts.push_back(
                {m_document.trace().schema()[event->type].name(), infoText(m_document, *event)});
        if (FoundSpans::crossesLoss(span.label))
            details.facts.push_back(
                {"Note", "Events were lost meanwhile, so its end may be that of a later one."});
        return details;
    }

private:
    std::shared_ptr<const FoundSpans> m_found;
    const Track& m_track;
    const Document& m_document;
};

Lane emptyLane(const FoundSpans& found, const Track& track, size_t rank)
{
    return laneFor(found.binding.rule, found.trackNames.texts()[track.name], track.owner.cpu, rank);
}

/// Tracks go by pid, which several threads may have had.
Lane threadLane(const std::shared_ptr<const FoundSpans>& found, const Track& track, ThreadId thread,
                const Document& document)
{
    Lane lane = emptyLane(*found, track, 0);
    const auto legend = std::make_shared<Legend>(found, track, document);
    if (document.threads().withPid(track.owner.pid).size() == 1) {
        track.spans.addTo(lane, found, legend);
        return lane;
    }
    std::vector<Span> own;
    track.spans.forEach(document.threads().tenure(thread), [&](const Span& span) {
        if (found->placeOf(track, span, document.threads()).thread == thread)
            own.push_back(span);
    });
    std::ranges::sort(own, {}, &Span::start);
    const auto copy = std::make_shared<std::pair<Arena, SpanStack>>();
    for (const Span& span : own)
        copy->second.add(copy->first, span);
    copy->second.seal(copy->first);
    copy->second.addTo(lane, copy, legend);
    return lane;
}

} // namespace

Place FoundSpans::placeOf(const Track& track, const Span& span, const ThreadTable& threads) const
{
    const Origin& origin = origins[span.detail];
    return {span.range(), threads.find(origin.pid, span.start, origin.cpu), origin.cpu,
            emptyLane(*this, track, 0).id};
}

std::vector<EventHandle> FoundSpans::eventsOf(const Span& span, const Trace& trace) const
{
    const Origin& origin = origins[span.detail];
    const auto ends = eventsAt(span.end(), trace, binding);
    for (const EventHandle& start : eventsAt(span.start, trace, binding)) {
        const BoundTrigger* trigger = binding[start->type].startFor(*start);
        if (!trigger || binding.cpuOf(start->stream) != origin.cpu ||
            static_cast<Pid>(trigger->subject->identity(*start)) != origin.pid)
            continue;
        if (binding.rule.kind == Rule::Kind::Instant &&
            trigger->label->text(*start) == labels.texts()[nameIn(span.label)])
            return {start};
        for (const EventHandle& end : ends) {
            if (const BoundTrigger* closer = binding[end->type].endFor(*end);
                closer && closer->keyOf(*end) == trigger->keyOf(*start))
                return {start, end};
        }
    }
    return {};
}

Results spanLanes(const std::shared_ptr<const FoundSpans>& found, const Document& document)
{
    std::vector<const Track*> tracks;
    std::ranges::transform(found->tracks, std::back_inserter(tracks),
                           [](const Track& each) { return &each; });
    std::ranges::stable_sort(tracks, precedesNaturally, [&](const Track* each) -> auto& {
        return found->trackNames.texts()[each->name];
    });
    Results results;
    if (found->binding.rule.site != Rule::Site::Task) {
        for (const Track* track : tracks) {
            Lane& lane = results.lanes.emplace_back(emptyLane(*found, *track, results.lanes.size()));
            track->spans.addTo(lane, found, std::make_shared<Legend>(found, *track, document));
        }
        return results;
    }
    const auto pidOf = [](const Track* track) { return track->owner.pid; };
    std::ranges::stable_sort(tracks, {}, pidOf);
    results.threadLanes = [=, &document](ThreadId thread) {
        std::vector<Lane> lanes;
        for (const Track* track : std::ranges::equal_range(tracks, document.threads()[thread].pid, {}, pidOf))
            lanes.push_back(threadLane(found, *track, thread, document));
        std::erase_if(lanes, [](const Lane& lane) { return lane.layers.empty(); });
        return lanes;
    };
    return results;
}

} // namespace tracefin::rules
