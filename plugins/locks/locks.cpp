// The locks of a program, as a table, lanes and findings.

#include "model/document/document.h"
#include "plugins/locks/lock_findings.h"
#include "plugins/locks/lock_lanes.h"

namespace tracefin {
namespace {

using namespace locks;

constexpr const char* kUnnamed = "(arguments not recorded)";

TableInfo locksTable()
{
    return {.name = "locks",
            .title = "Locks",
            .description = "a lock of a program, with the waits for it",
            .columns = {{"lock", "Lock", Column::Text, Column::Role::Key},
                        {"tgid", "Process", Column::Id},
                        {"acquisitions", "Asked for"},
                        {"waits", "Waits"},
                        {"wait_ns", "Waited", Column::Length},
                        {"max_wait_ns", "Longest wait", Column::Length},
                        {"hold_ns", "Held", Column::Length},
                        {"max_hold_ns", "Longest hold", Column::Length},
                        {"held_in", "Longest hold was", Column::Text}},
            .tabOrder = 54,
            .comparison =
                TableComparison{{"lock"}, "waits", {{"wait_ns", "wait_ns"}, {"hold_ns", "hold_ns"}}},
            .givesWay = true};
}

std::optional<TableRow> rowOf(const LockHistory& history, const Lock& lock, const Scope& scope)
{
    int64_t asked = 0;
    Duration held{};
    const Acquisition* longestHold = nullptr;
    for (const Acquisition& each : lock.acquisitions) {
        if (!scope.has({each.call, each.thread->thread}))
            continue;
        asked += each.action == LockFunction::Lends ? 0 : 1;
        held += each.hold.length();
        if (!longestHold || each.hold.length() > longestHold->hold.length())
            longestHold = &each;
    }
    if (!longestHold)
        return std::nullopt;
    int64_t count = 0;
    Duration waited{};
    Place longest{{}, longestHold->thread->thread};
    for (const Wait& wait : lock.waits) {
        if (!scope.has(placeOf(wait)))
            continue;
        waited += wait.length();
        if (++count == 1 || wait.length() > longest.range.length())
            longest = placeOf(wait);
    }
    longest.range = count > 0 ? longest.range : longestHold->hold;
    const auto ifNamed = [&](Value value) { return lock.name.empty() ? Value() : std::move(value); };
    return TableRow{{lock.name.empty() ? kUnnamed : lock.name, int64_t{raw(lock.process)}, asked, count,
                     nanos(waited), count > 0 ? Value(nanos(longest.range.length())) : Value(),
                     ifNamed(nanos(held)), ifNamed(nanos(longestHold->hold.length())),
                     ifNamed(history.doing({longestHold->hold, longestHold}))},
                    longest};
}

void writeRows(const std::shared_ptr<const LockHistory>& history, const Scope& scope,
               const TableSource::RowSink& sink)
{
    std::vector<TableRow> rows;
    for (const Lock& lock : history->locks) {
        if (auto row = rowOf(*history, lock, scope))
            rows.push_back(std::move(*row));
    }
    std::ranges::stable_sort(rows, std::greater(),
                             [](const TableRow& row) { return std::get<int64_t>(row.cells[4]); });
    for (TableRow& row : rows)
        sink(std::move(row));
}

void writeSamples(const std::shared_ptr<const LockHistory>& history, bool ofHolds, const Scope& scope,
                  const TableRow* row, const TableSource::SampleSink& sink)
{
    for (const Lock& lock : history->locks) {
        if (row && (row->cells[0] != Value(lock.name.empty() ? kUnnamed : lock.name) ||
                    row->cells[1] != Value(int64_t{raw(lock.process)})))
            continue;
        for (const Wait& wait : lock.waits) {
            if (!ofHolds && scope.has(placeOf(wait)))
                sink({wait.own->call, wait.own->thread->thread});
        }
        for (const Acquisition& each : lock.acquisitions) {
            if (ofHolds && !each.hold.empty() && scope.has({each.call, each.thread->thread}))
                sink({each.hold, each.thread->thread});
        }
    }
}

class LockAnalysis final : public Analysis {
public:
    Results finish(const Document& document) override
    {
        const auto calls = document.shared<Calls>();
        const auto history = calls ? std::make_shared<const LockHistory>(calls, document) : nullptr;
        if (!history || history->locks.empty())
            return {};
        Results results;
        results.tables["locks"] = {
            std::bind_front(writeRows, history),
            std::bind_front(writeSamples, history, false),
            "waits",
            {{{"hold_ns", "max_hold_ns"}, "holds", std::bind_front(writeSamples, history, true)}}};
        results.findings = [history, &document](const Scope& scope) {
            return lockFindings(*history, document.threads(), scope);
        };
        results.threadLanes = [lanes = lockLanes(history, document.threads())](ThreadId thread) {
            return lanes.contains(thread) ? std::vector{lanes.at(thread)} : std::vector<Lane>();
        };
        return results;
    }
};

} // namespace

Plugin locksPlugin()
{
    return {.name = "locks",
            .description = "Who held a program's locks, from the arguments that uftrace records",
            .needs = {"calls"},
            .tables = {locksTable()},
            .start = [](const Recording&) { return std::make_unique<LockAnalysis>(); }};
}

} // namespace tracefin
