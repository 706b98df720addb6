#include "model/view/path_lane.h"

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
        const PathStep& step = m_steps[span.label];
        const std::string task = step.thread && step.thread != m_victim
                                     ? m_document->threads()[*step.thread].label(step.range.end) + ": "
                                     : "";
        return task + step.detail + (step.isInferred && step.cause != "unknown" ? " (inferred)" : "");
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

Lane pathLane(const Explanation& explanation, std::shared_ptr<const Document> document)
{
    const auto legend = std::make_shared<const PathLegend>(explanation, std::move(document));
    return {.id = kPathLaneId, .title = "Critical path", .layers = {{{legend, &legend->spans()}, legend}}};
}

} // namespace tracefin
