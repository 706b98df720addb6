#include "model/results/span_stack.h"

namespace tracefin {
namespace {

class OverflowLegend final : public SpanLegend {
public:
    OverflowLegend(std::shared_ptr<const std::vector<Span>> overflow,
                   std::shared_ptr<const SpanLegend> legend)
        : m_overflow(std::move(overflow)), m_legend(std::move(legend))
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
    const Span& whole(const Span& span) const { return (*m_overflow)[span.detail]; }

    std::shared_ptr<const std::vector<Span>> m_overflow;
    std::shared_ptr<const SpanLegend> m_legend;
};

} // namespace

void SpanStack::add(Arena& arena, const Span& span)
{
    auto row = std::ranges::find_if(m_rows, [&](const SpanRow& each) { return each.end <= span.start; });
    if (row == m_rows.end() && m_rows.size() < m_mostRows)
        row = m_rows.emplace(row);
    if (row != m_rows.end()) {
        row->spans.append(arena, span);
        row->end = span.end();
        return;
    }
    if (const Timestamp from = std::max(span.start, m_overflowEnds.end); from <= span.end()) {
        m_overflowEnds.spans.append(
            arena, {from, span.end() - from, span.label, static_cast<uint32_t>(m_overflow.size())});
        m_overflowEnds.end = span.end();
    }
    m_overflow.push_back(span);
}

void SpanStack::seal(Arena& arena)
{
    for (SpanRow& row : m_rows)
        row.spans.seal(arena);
    m_overflowEnds.spans.seal(arena);
}

void SpanStack::forEach(TimeRange range, const std::function<void(const Span&)>& visit) const
{
    const auto offer = [&](const Span& span) {
        if (range.contains(span.start))
            visit(span);
    };
    for (const SpanRow& row : m_rows)
        row.spans.forEach(range, offer);
    std::ranges::for_each(m_overflow, offer);
}

void SpanStack::addTo(Lane& lane, const std::shared_ptr<const void>& owner,
                      const std::shared_ptr<const SpanLegend>& legend) const
{
    int depth = lane.layers.empty() ? 0 : lane.layers.back().depth + 1;
    for (const SpanRow& row : m_rows)
        lane.layers.push_back({{owner, &row.spans}, legend, depth++});
    if (!m_overflow.empty()) {
        const std::shared_ptr<const std::vector<Span>> overflow(owner, &m_overflow);
        lane.layers.push_back(
            {{owner, &m_overflowEnds.spans}, std::make_shared<OverflowLegend>(overflow, legend), depth});
    }
}

} // namespace tracefin
