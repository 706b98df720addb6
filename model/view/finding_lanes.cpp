#include "model/view/finding_lanes.h"

#include "model/query/answer.h"
#include "model/query/explanation_text.h"

namespace tracefin {
namespace {

/// A span's label is the index of its step.
class PathLegend final : public SpanLegend {
public:
    PathLegend(const Explanation& explanation, std::shared_ptr<const Document> document)
        : m_steps(explanation.path), m_victim(explanation.place.thread), m_document(std::move(document))
    {
        for (uint32_t index = 0; const PathStep& step : m_steps)
            m_spans.append(m_arena, {step.range.start, step.range.length(), index++});
        m_spans.seal(m_arena);
    }

    const SpanList& spans() const { return m_spans; }
    Look look(uint32_t label) const override { return m_steps[label].look; }

    std::string caption(const Span& span) const override
    {
        return stepInWords(m_steps[span.label], m_victim, m_document->threads());
    }

    Details details(const Span& span) const override
    {
        const PathStep& step = m_steps[span.label];
        return {.title = caption(span),
                .facts = {{"State", step.state}, {"Cause", causeInWords(step.cause)}},
                .cause = Place{{step.range.start, step.range.start}, step.thread, step.cpu}};
    }

private:
    std::vector<PathStep> m_steps;
    std::optional<ThreadId> m_victim;
    std::shared_ptr<const Document> m_document;
    Arena m_arena;
    SpanList m_spans;
};

} // namespace

void FindingLanes::add(const Workspace& workspace, const Place& place)
{
    const auto offer = [&](const LaneKey& key) {
        if (workspace.has(key) && std::ranges::count(lanes, key) == 0)
            lanes.push_back(key);
    };
    offer({trace, place.lane});
    if (place.thread && !place.lane.empty() && !workspace.has({trace, place.lane}))
        offer({trace, place.lane, place.thread});
    if (place.thread)
        offer(LaneKey::of(trace, *place.thread));
    if (place.cpu)
        offer({trace, cpuLaneId(*place.cpu)});
}

void FindingLanes::add(const Workspace& workspace, const Explanation& explanation)
{
    const std::shared_ptr<const Document> document = workspace.traces()[trace].document;
    const Answer answer = answerOf(explanation, *document);
    for (const Answer::Party& party : answer.parties)
        add(workspace, Place{.thread = party.thread});
    const bool knowsPath = document->explainer() || explanation.cause != "unknown";
    if (explanation.place.thread && !explanation.path.empty() && knowsPath) {
        const auto longest = std::ranges::max_element(
            explanation.path, {}, [](const PathStep& step) { return step.range.length(); });
        // Where the victim went to sleep says nothing of what it waited for.
        if (longest->thread != explanation.place.thread && longest->cpu && explanation.place.cpu)
            std::erase(lanes, LaneKey{trace, cpuLaneId(*explanation.place.cpu)});
        add(workspace, Place{.cpu = longest->cpu});
        const auto legend = std::make_shared<const PathLegend>(explanation, document);
        path = Lane{
            .id = kPathLaneId, .title = "Critical path", .layers = {{{legend, &legend->spans()}, legend}}};
        if (explanation.cause != "none" && explanation.kind != "long_cycle" && explanation.heldUp > 0ns) {
            wait = explanation.place;
            waitCaption = answer.wait + ", " + formatDuration(explanation.place.range.length());
        }
    }
    std::ranges::stable_partition(
        lanes, [&](const LaneKey& key) { return key.thread || key.id == explanation.place.lane; });
}

} // namespace tracefin
