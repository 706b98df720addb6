#include "plugins/locks/lock_lanes.h"

#include "model/base/text.h"
#include "model/results/span_stack.h"
#include "plugins/locks/lock_findings.h"

namespace tracefin::locks {
namespace {

/// A wait, or a hold with the waits that it caused.
struct Bar {
    const Lock* lock = nullptr;
    const Acquisition* own = nullptr;
    bool isHold = false;
    std::vector<const Wait*> waits;

    TimeRange range() const { return isHold ? own->hold : own->call; }
};

/// A span's label says whether it is a hold, and its detail which bar it is.
class LockLane final : public SpanLegend {
public:
    LockLane(std::shared_ptr<const LockHistory> history, const ThreadTable& threads, std::vector<Bar> bars)
        : m_history(std::move(history)), m_threads(threads), m_bars(std::move(bars))
    {
        std::ranges::stable_sort(m_bars, {}, [](const Bar& bar) { return bar.range().start; });
        for (uint32_t index = 0; const Bar& bar : m_bars)
            m_rows.add(m_arena, {bar.range().start, bar.range().length(), bar.isHold, index++});
        m_rows.seal(m_arena);
    }

    const SpanStack& rows() const { return m_rows; }

    Look look(uint32_t label) const override { return {label != 0 ? Ink::Runnable : Ink::Blocked}; }

    std::string caption(const Span& span) const override
    {
        const Bar& bar = m_bars[span.detail];
        return (bar.isHold ? "holds " : "waits for ") + (bar.lock->name.empty() ? "a lock" : bar.lock->name);
    }

    Details details(const Span& span) const override
    {
        constexpr size_t kMostArrows = 16;
        const Bar& bar = m_bars[span.detail];
        const Wait& wait = *bar.waits.front();
        Details details{.title = caption(span)};
        details.facts = {{"Asked in", m_history->functionAt(*bar.own->thread, bar.own->call)}};
        if (bar.isHold) {
            details.facts.push_back({"Meanwhile", m_history->doing({bar.own->hold, bar.own})});
            details.facts.push_back({"Kept waiting", counted(std::ssize(bar.waits), "thread")});
            for (const Wait* each : std::span(bar.waits).first(std::min(bar.waits.size(), kMostArrows))) {
                const Timestamp end = std::min(bar.own->hold.end, each->own->call.end);
                details.links.push_back({{{end, end}, bar.own->thread->thread}, handoverOf(*each).to});
            }
        } else if (wait.holdings.empty()) {
            details.facts.push_back({"Held by", "Not recorded. Use uftrace record -a."});
        } else {
            const Holding& longest = wait.longest();
            const ThreadId holder = longest.holder->thread->thread;
            details.facts.push_back({"Held by", m_threads[holder].label(longest.range.end) + ", for " +
                                                    formatDuration(wait.held(longest.holder->thread))});
            details.facts.push_back({"Which was", m_history->doing(longest)});
            details.links = {handoverOf(wait)};
            details.cause = {longest.holder->hold, holder};
        }
        std::erase_if(details.facts, [](const Fact& fact) { return fact.value.empty(); });
        return details;
    }

private:
    std::shared_ptr<const LockHistory> m_history;
    const ThreadTable& m_threads;
    std::vector<Bar> m_bars;
    Arena m_arena;
    SpanStack m_rows{SIZE_MAX};
};

} // namespace

std::map<ThreadId, Lane> lockLanes(const std::shared_ptr<const LockHistory>& history,
                                   const ThreadTable& threads)
{
    std::map<ThreadId, std::vector<Bar>> bars;
    for (const Lock& lock : history->locks) {
        std::map<const Acquisition*, std::vector<const Wait*>> caused;
        for (const Wait& wait : lock.waits) {
            bars[wait.own->thread->thread].push_back({&lock, wait.own, false, {&wait}});
            for (const Holding& holding : wait.holdings)
                caused[holding.holder].push_back(&wait);
        }
        for (auto& [holder, waits] : caused)
            bars[holder->thread->thread].push_back({&lock, holder, true, std::move(waits)});
    }
    std::map<ThreadId, Lane> lanes;
    for (auto& [thread, own] : bars) {
        const auto made = std::make_shared<const LockLane>(history, threads, std::move(own));
        Lane& lane = lanes[thread] = {.id = "locks", .title = "locks"};
        made->rows().addTo(lane, made, made);
        for (SpanLayer& layer : lane.layers)
            layer.kind = SpanLayer::Kind::State;
    }
    return lanes;
}

} // namespace tracefin::locks
