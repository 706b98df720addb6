#include "model/view/group_lane.h"

#include "model/results/span_stack.h"

#include <queue>

namespace tracefin {
namespace {

/// A span's label is the index of its member.
class GroupLegend final : public SpanLegend {
public:
    struct Member {
        ThreadId thread;
        SpanLayer layer;
    };

    GroupLegend(const ThreadTable& threads, size_t mostRows) : stack(mostRows), m_threads(threads) {}

    Look look(uint32_t label) const override { return {Ink::Task, raw(members[label].thread)}; }
    std::string caption(const Span& span) const override
    {
        return m_threads[members[span.label].thread].label(span.end());
    }
    Details details(const Span& span) const override
    {
        const SpanLayer& layer = members[span.label].layer;
        const auto own = layer.spans->before(std::max(span.end(), span.start + 1ns));
        return own ? layer.legend->details(*own) : Details{caption(span)};
    }

    std::vector<Member> members;
    Arena arena;
    SpanStack stack;

private:
    const ThreadTable& m_threads;
};

/// Running is drawn over waiting, so it is the last layer of states.
std::optional<SpanLayer> activityOf(const std::vector<Lane>& lanes)
{
    for (const Lane& lane : lanes) {
        const auto state = std::ranges::find(lane.layers.rbegin(), lane.layers.rend(), SpanLayer::Kind::State,
                                             &SpanLayer::kind);
        if (!lane.layers.empty())
            return state != lane.layers.rend() ? *state : lane.layers.front();
    }
    return std::nullopt;
}

struct MemberCursor {
    size_t nextPage = 0;
    std::vector<Span> rest;

    /// Refills `rest`, last first.
    bool hasMore(const SpanList& spans)
    {
        if (SpanList::Unpacked buffer; rest.empty() && nextPage < spans.pageCount()) {
            const auto page = spans.unpack(nextPage++, buffer);
            rest.assign(page.rbegin(), page.rend());
        }
        return !rest.empty();
    }
};

} // namespace

std::vector<SpanLayer> summaryLayers(const Document& document, const ThreadGroup& group,
                                     const Progress& progress)
{
    constexpr size_t kFewestRows = 16;
    const auto legend = std::make_shared<GroupLegend>(document.threads(),
                                                      std::max(document.trace().cpus().size(), kFewestRows));
    auto& members = legend->members;
    for (const ThreadId thread : group.threads) {
        progress.check();
        if (auto layer = activityOf(document.threadLanes(thread)))
            members.push_back({thread, std::move(*layer)});
    }
    std::vector<MemberCursor> cursors(members.size());
    std::priority_queue<std::pair<Timestamp, uint32_t>, std::vector<std::pair<Timestamp, uint32_t>>,
                        std::greater<>>
        queue;
    const auto offer = [&](uint32_t member) {
        if (cursors[member].hasMore(*members[member].layer.spans))
            queue.emplace(cursors[member].rest.back().start, member);
    };
    for (uint32_t member = 0; member < members.size(); ++member)
        offer(member);
    while (!queue.empty()) {
        progress.check();
        const auto [start, member] = queue.top();
        queue.pop();
        legend->stack.add(legend->arena, {start, cursors[member].rest.back().duration, member});
        cursors[member].rest.pop_back();
        offer(member);
    }
    legend->stack.seal(legend->arena);
    Lane lane;
    legend->stack.addTo(lane, legend, legend);
    return lane.layers;
}

} // namespace tracefin
