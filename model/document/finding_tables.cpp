#include "model/document/finding_tables.h"

namespace tracefin {
namespace {

constexpr const char* kIncidentsTable = "incidents";

Value pidOf(const ThreadTable& threads, std::optional<ThreadId> thread)
{
    return thread ? Value(int64_t{raw(threads[*thread].pid)}) : Value();
}

Value commOf(const ThreadTable& threads, const Place& place)
{
    // A name that is first seen later counts from the run that ends the wait.
    const Timestamp last = std::max(place.range.start, place.range.end - 1ns);
    return place.thread ? Value(std::string(threads[*place.thread].nameAt(last))) : Value();
}

Explanation explanationIn(const Finding& finding)
{
    return finding.explanation ? *finding.explanation : Explanation{.place = finding.place};
}

void writeSpikes(const Document& document, const Scope& scope, const TableSource::RowSink& sink)
{
    for (const Finding& finding : document.findings(scope))
        sink(spikeRow(document.threads(), finding));
}

void writeIncidents(const Document& document, const Scope& scope, const TableSource::RowSink& sink)
{
    for (int64_t rank = 0; const Finding& finding : document.findings(scope)) {
        const std::string cause = explanationIn(finding).cause;
        ++rank;
        for (const Place& place :
             finding.incidents.empty() ? std::vector{finding.place} : finding.incidents) {
            sink({{rank, nanos(place.range.start), nanos(place.range.length()),
                   pidOf(document.threads(), place.thread), commOf(document.threads(), place), cause},
                  place});
        }
    }
}

} // namespace

TableRow spikeRow(const ThreadTable& threads, const Finding& finding)
{
    const Place& place = finding.place;
    const Explanation why = explanationIn(finding);
    return {{nanos(place.range.start), nanos(place.range.length()), finding.kind,
             pidOf(threads, place.thread), commOf(threads, place),
             place.cpu ? Value(int64_t{raw(*place.cpu)}) : Value(), finding.count, finding.summary,
             nanos(why.episodeOrPlace().start), nanos(why.episodeOrPlace().length()), why.cause,
             std::string(why.confidence()), why.blame ? pidOf(threads, why.blame->thread) : Value(),
             why.blame ? Value(why.blame->name) : Value(), finding.count},
            place};
}

std::vector<TableInfo> findingTableInfos()
{
    const Column time{"ts_ns", "Time", Column::Time};
    const Column duration{"duration_ns", "Duration", Column::Length};
    const Column pid{"pid", "PID", Column::Id};
    const Column comm{"comm", "Task", Column::Text};
    const Column cause{"cause", "Cause", Column::Text};
    // Repeats are folded within the scope, so both are summaries.
    return {{kSpikesTable,
             "",
             "a finding, the most important first",
             {time,
              duration,
              {"kind", "Kind", Column::Text},
              pid,
              comm,
              {"cpu", "CPU", Column::Id},
              {"count", "Count"},
              {"summary", "Summary", Column::Text},
              {"episode_ts_ns", "Episode's start", Column::Time},
              {"episode_ns", "Episode", Column::Length},
              cause,
              {"confidence", "Confidence", Column::Text},
              {"blame_pid", "Blamed PID", Column::Id},
              {"blame_name", "Blamed", Column::Text},
              {"occurrences", "Occurrences"}},
             TableInfo::RowKind::Summary},
            {.name = kIncidentsTable,
             .description = "one occurrence of a finding, which is counted from 1",
             .columns = {{"finding", "Finding", Column::Id}, time, duration, pid, comm, cause},
             .rowKind = TableInfo::RowKind::Summary,
             .givesWay = true}};
}

std::optional<TableSource> findingTable(const Document& document, std::string_view name)
{
    if (name != kSpikesTable && name != kIncidentsTable)
        return std::nullopt;
    return TableSource{
        std::bind_front(name == kSpikesTable ? writeSpikes : writeIncidents, std::cref(document))};
}

} // namespace tracefin
