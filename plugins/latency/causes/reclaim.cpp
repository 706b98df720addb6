// The task had to free or compact memory itself before its allocation could go on.

#include "plugins/latency/kernel_sections.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace reclaim {

constexpr std::string_view kEvents =
    "mm_vmscan_direct_reclaim_* mm_vmscan_memcg_reclaim_* mm_vmscan_node_reclaim_* "
    "mm_compaction_begin mm_compaction_end";
constexpr std::array kFrames{
    "*try_to_free_pages",      "try_to_free_mem_cgroup_pages", "try_to_compact_pages",  "reclaim_throttle",
    "throttle_direct_reclaim", "*mem_cgroup_handle_over_high", "__alloc_pages_direct_*"};

bool isDaemon(const CauseInputs& inputs, ThreadId thread)
{
    return inputs.isNamed(thread, "kswapd") || inputs.isNamed(thread, "kcompactd");
}

void claim(const CauseInputs& inputs, const Segment& segment, std::vector<Claim>& claims)
{
    if ((!segment.is(sched::State::Running) && !segment.isAsleep()) ||
        (!segment.waiter && isDaemon(inputs, segment.thread)))
        return;
    for (const TimeRange range : sectionsOf(inputs, segment, kEvents, [](const LoggedEvent& event) {
             return event.name().ends_with("_begin");
         }))
        claims.push_back({range});
    if (claims.empty() && segment.is(sched::State::Uninterruptible) && segment.site.hasFrame(kFrames))
        claims.push_back({segment.range});
}

CauseText describe(const Case& the)
{
    const Segment& segment = the.segment;
    const auto begin = the.inputs.lastOf(segment.thread, kEvents, the.claim.range.start);
    const CallSite& site = segment.site;
    const auto has = [&](std::string_view word) {
        return begin && begin->name().find(word) != std::string::npos;
    };
    const char* work = has("compaction") ? "compacted memory"
                       : has("memcg")    ? "reclaimed memory at its cgroup's limit"
                                         : "reclaimed memory";
    return {
        .detail = has("compaction") ? "compaction" : "direct reclaim",
        .sentence = fmt::format("{} {} for {}.", the.who(), work, the.amount),
        .advice =
            has("memcg")
                ? "Raise the group's memory.max and memory.high, or allocate before the deadline counts."
                : "Allocate before the deadline counts, or keep more memory free with vm.min_free_kbytes.",
        .evidence =
            begin ? evidenceOf({begin, the.inputs.events.first(
                                           {kEvents, {the.claim.range.end, kMaxTime}, {}, (*begin)->pid})})
                  : site.evidence,
        .stack = site.stack};
}

} // namespace reclaim

Cause reclaimCause()
{
    return {"reclaim", 48, Ink::Blocked, reclaim::claim, reclaim::describe};
}

} // namespace tracefin::latency
