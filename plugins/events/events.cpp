// How often each type of event occurs. The index alone answers that.

#include "model/document/document.h"
#include "model/kernel/task_state.h"
#include "plugins/shared/index_walk.h"

namespace tracefin {
namespace {

void writeCounts(const Document& document, const Scope& scope, const TableSource::RowSink& sink)
{
    const Trace& trace = document.trace();
    std::vector<int64_t> counts(slot(kGapType));
    const auto isOwn = [&](Pid pid, Timestamp time, std::optional<Cpu> cpu) {
        const auto thread = document.threads().find(pid, time, cpu);
        return thread && scope.has(*thread);
    };
    if (scope != Scope{}) {
        forEachIndexed(trace, scope, [&](const Block& block, size_t event, std::optional<Cpu> cpu) {
            counts[slot(block.type(event))] += !scope.threads ||
                                               isOwn(block.pid(event), block.time(event), cpu) ||
                                               isOwn(block.namedPid(event), block.time(event), cpu);
        });
    }
    std::vector<std::pair<int64_t, TypeId>> rows;
    for (const auto& [type, total] : trace.typeCounts())
        rows.emplace_back(scope == Scope{} ? total : counts[slot(type)], type);
    std::ranges::stable_sort(rows, std::greater(), &std::pair<int64_t, TypeId>::first);
    for (const auto& [count, type] : rows) {
        if (count > 0)
            sink({{trace.schema()[type].name(), trace.schema()[type].system(), count}});
    }
}

class EventCounts final : public Analysis {
public:
    Results finish(const Document& document) override
    {
        Results results{.tables = {{"event_counts", {std::bind_front(writeCounts, std::cref(document))}}}};
        // Working the code out reads the file, which is too slow for each row of the window.
        if (document.trace().has("sched_switch"))
            results.shared = std::make_shared<const TaskStateCode>(document.trace().recording());
        return results;
    }
};

} // namespace

Plugin eventsPlugin()
{
    return {.name = "events",
            .description = "Counts of each type of event",
            .tables =
                {{"event_counts",
                  "Event types",
                  "a type of event",
                  {{"event", "Event", Column::Text}, {"system", "System", Column::Text}, {"count", "Count"}},
                  TableInfo::RowKind::Summary,
                  TableInfo::kLateTabOrder}},
            .start = [](const Recording&) { return std::make_unique<EventCounts>(); }};
}

} // namespace tracefin
