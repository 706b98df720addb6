#include "plugins/latency/work_items.h"

namespace tracefin::latency {

std::vector<WorkItem> workItemsIn(const CauseInputs& inputs, ThreadId worker, TimeRange range)
{
    constexpr std::string_view kNames = "workqueue_execute_start workqueue_execute_end";
    auto events = inputs.events.all({kNames, range, {}, inputs.pidOf(worker)});
    if (const auto earlier = inputs.lastOf(worker, kNames, range.start - 1ns, 1min))
        events.insert(events.begin(), *earlier);
    std::vector<WorkItem> items;
    for (size_t index = 0; index < events.size(); ++index) {
        const TimeRange extent{events[index]->time,
                               index + 1 < events.size() ? events[index + 1]->time : range.end};
        if (events[index].name() == "workqueue_execute_start")
            items.push_back({extent.clippedTo(range), events[index].text("function"), events[index]});
    }
    return items;
}

std::optional<WorkItem> workItemAt(const CauseInputs& inputs, ThreadId worker, Timestamp time)
{
    auto items = workItemsIn(inputs, worker, {time, time + 1ns});
    if (items.empty())
        return std::nullopt;
    WorkItem& item = items.back();
    const int64_t work = item.started->number("work");
    item.queued = inputs.events.last({"workqueue_queue_work", upTo((*item.started)->time, 10s)},
                                     [&](const LoggedEvent& event) { return event.number("work") == work; });
    if (const auto& queued = item.queued;
        queued && (*queued)->pid != kIdlePid && ((*queued)->flags & (Event::HardIrq | Event::SoftIrq)) == 0)
        item.queuer = inputs.threads.find((*queued)->pid, (*queued)->time, queued->cpu());
    return item;
}

} // namespace tracefin::latency
