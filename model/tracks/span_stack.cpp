#include "model/tracks/span_stack.h"

namespace tracefin {
namespace {

class CrowdLegend final : public SpanLegend {
public:
    CrowdLegend(std::shared_ptr<const std::vector<Span>> crowd, std::shared_ptr<const SpanLegend> legend)
        : m_crowd(std::move(crowd)), m_legend(std::move(legend))
    {
    }

    Look look(uint32_t label) const override { return m_legend->look(label); }
    std::string caption(const Span& span) const override { return m_legend->caption(whole(span)); }

    Details details(const Span& span) const override
    {
        Details details = m_legend->details(whole(span));
        if (whole(span).start != span.start)
            details.facts.insert(details.facts.begin(),
                                 {"Only its end shows; in all", formatDuration(whole(span).duration)});
        return details;
    }

private:
    const Span& whole(const Span& span) const { return (*m_crowd)[span.detail]; }

    std::shared_ptr<const std::vector<Span>> m_crowd;
    std::shared_ptr<const SpanLegend> m_legend;
};

} // namespace

void SpanStack::add(Arena& arena, const Span& span)
{
    auto row = std::ranges::find_if(m_rows, [&](const Shelf& each) { return each.end <= span.start; });
    if (row == m_rows.end() && m_rows.size() < m_mostRows)
        row = m_rows.emplace(row);
    if (row != m_rows.end()) {
        row->spans.append(arena, span);
        row->end = span.end();
        return;
    }
    if (const Timestamp from = std::max(span.start, m_crowdEnds.end); from <= span.end()) {
        m_crowdEnds.spans.append(
            arena, {from, span.end() - from, span.label, static_cast<uint32_t>(m_crowd.size())});
        m_crowdEnds.end = span.end();
    }
    m_crowd.push_back(span);
}

void SpanStack::seal(Arena& arena)
{
    for (Shelf& row : m_rows)
        row.spans.seal(arena);
    m_crowdEnds.spans.seal(arena);
}

void SpanStack::forEach(TimeRange range, const std::function<void(const Span&)>& visit) const
{
    const auto offer = [&](const Span& span) {
        if (range.contains(span.start))
            visit(span);
    };
    for (const Shelf& row : m_rows)
        row.spans.forEach(range, offer);
    std::ranges::for_each(m_crowd, offer);
}

void SpanStack::addTo(Lane& lane, const std::shared_ptr<const void>& owner,
                      const std::shared_ptr<const SpanLegend>& legend) const
{
    int depth = lane.layers.empty() ? 0 : lane.layers.back().depth + 1;
    for (const Shelf& row : m_rows)
        lane.layers.push_back({{owner, &row.spans}, legend, depth++});
    if (!m_crowd.empty()) {
        const std::shared_ptr<const std::vector<Span>> crowd(owner, &m_crowd);
        lane.layers.push_back(
            {{owner, &m_crowdEnds.spans}, std::make_shared<CrowdLegend>(crowd, legend), depth});
    }
}

} // namespace tracefin
