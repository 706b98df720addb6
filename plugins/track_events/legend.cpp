#include "plugins/track_events/legend.h"

#include "model/formats/common/json_members.h"
#include "model/formats/common/track_event.h"

namespace tracefin::trackevent {
namespace {

class TrackLegend final : public SpanLegend {
public:
    TrackLegend(std::shared_ptr<const TrackPlacement> placement, uint32_t track, const Trace& trace)
        : m_placement(std::move(placement)), m_data(*m_placement->data), m_track(track), m_trace(trace)
    {
    }

    Look look(uint32_t label) const override { return {Ink::Keyed, m_placement->colours[label]}; }
    std::string caption(const Span& span) const override { return m_data.slices.names[span.label]; }

    Details details(const Span& span) const override
    {
        Details details{.title = caption(span)};
        if (const EventHandle event = eventOf(span)) {
            const EventType& type = m_trace.schema()[event->type];
            for (const auto& [field, title] :
                 {std::pair("category", "Category"), std::pair("args", "Arguments")}) {
                if (const std::string_view text = type.field(field).text(*event); !text.empty())
                    details.facts.push_back({title, std::string(text)});
            }
        }
        if (span.detail & TrackSlices::NeverEnds)
            details.facts.push_back({"Caution", "It never ends, so its length is not known."});

        const SliceKey key{m_track, span.start, span.duration, span.label};
        for (const Flow& flow : std::ranges::equal_range(m_data.flowsIn, key, {}, &Flow::to)) {
            details.links.push_back(linkOf(flow));
            details.cause = details.previous = details.links.back().from;
        }
        for (const Flow& flow : std::ranges::equal_range(m_data.flowsOut, key, {}, &Flow::from)) {
            details.links.push_back(linkOf(flow));
            details.next = m_placement->placeOf(flow.to);
        }
        if (const auto thread = m_placement->places[m_track].thread; thread && m_trace.has("sched_switch"))
            details.subject = Place{span.range(), thread};
        return details;
    }

    SpanAttributes attributes(const Span& span) const override
    {
        SpanAttributes attributes;
        if (const EventHandle event = eventOf(span)) {
            const EventType& type = m_trace.schema()[event->type];
            attributes = {std::string(type.field("category").text(*event)),
                          jsonMembers(type.field("args").text(*event))};
        }
        const SliceKey key{m_track, span.start, span.duration, span.label};
        for (const auto& flows :
             {std::span(std::ranges::equal_range(m_data.flowsIn, key, {}, &Flow::to)),
              std::span(std::ranges::equal_range(m_data.flowsOut, key, {}, &Flow::from))}) {
            for (const Flow& flow : flows)
                attributes.flows.push_back({m_placement->placeOf(flow.from), m_placement->placeOf(flow.to)});
        }
        return attributes;
    }

private:
    Link linkOf(const Flow& flow) const
    {
        Link link{m_placement->placeOf(flow.from), m_placement->placeOf(flow.to)};
        link.to.range = {flow.arrival, std::max(flow.arrival, link.to.range.end)};
        return link;
    }

    /// The event that began the slice. Track events are in the last stream.
    EventHandle eventOf(const Span& span) const
    {
        const Track& track = m_data.tracks[m_track];
        const Stream& stream = m_trace.streams().back();
        const auto id = static_cast<StreamId>(m_trace.streams().size() - 1);
        for (size_t next = stream.blockFrom(span.start);
             next < stream.blocks.size() && stream.blocks[next].first <= span.start; ++next) {
            const Block& block = stream.blocks[next];
            for (size_t index = block.countBefore(span.start);
                 index < block.size() && block.time(index) == span.start; ++index) {
                const EventType& type = m_trace.schema()[block.type(index)];
                if ((track.isThread && block.pid(index) != track.pid) ||
                    type.name() == kTypeNames[slot(Phase::End)])
                    continue;
                EventHandle event = m_trace.event(id, block, index);
                if (type.field("name").text(*event) == m_data.slices.names[span.label] &&
                    type.field("id").isIn(*event) != track.isThread)
                    return event;
            }
        }
        return nullptr;
    }

    std::shared_ptr<const TrackPlacement> m_placement;
    const TrackData& m_data;
    uint32_t m_track;
    const Trace& m_trace;
};

} // namespace

std::shared_ptr<const SpanLegend> legendOf(std::shared_ptr<const TrackPlacement> placement, uint32_t track,
                                           const Trace& trace)
{
    return std::make_shared<TrackLegend>(std::move(placement), track, trace);
}

} // namespace tracefin::trackevent
