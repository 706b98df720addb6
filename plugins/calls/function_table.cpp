#include "plugins/calls/function_table.h"

namespace tracefin::calls {

TableInfo FunctionTable::info()
{
    return {kFunctionsTable,
            "Functions",
            "a function, with its calls or the samples that hold it",
            {{"name", "Function", Column::Text},
             {"calls", "Calls", Column::Count},
             {"total_ns", "Total", Column::Length},
             {"self_ns", "Self", Column::Length},
             {"min_ns", "Minimum", Column::Length},
             {"mean_ns", "Mean", Column::Length},
             {"max_ns", "Maximum", Column::Length},
             {"incomplete", "Incomplete", Column::Count},
             {"self_samples", "Self samples", Column::Count},
             {"source", "Source", Column::Text},
             {"event", "Event", Column::Text},
             {"total_percent", "Total %", Column::Real},
             {"self_percent", "Self %", Column::Real},
             {"total_period", "Total period", Column::Count},
             {"self_period", "Self period", Column::Count},
             {"defined_at", "Defined at", Column::Text}},
            TableInfo::RowKind::Summary,
            50,
            TableComparison{{"name"}, "calls", {{"total_ns", "total_ns"}, {"self_ns", "self_ns"}}}};
}

std::shared_ptr<const std::vector<FunctionStats>> FunctionTable::stats(const Scope& scope)
{
    const CallQuery query{scope, m_calls->view()};
    const std::scoped_lock lock(m_mutex);
    if (!m_lastStats || query != m_lastQuery) {
        m_lastStats =
            std::make_shared<const std::vector<FunctionStats>>(functionStats(m_calls, query, Progress()));
        m_lastQuery = query;
    }
    return m_lastStats;
}

void FunctionTable::rows(const Scope& scope, const TableSource::RowSink& sink)
{
    const SampleSet* samples = m_calls->samplesOf(m_calls->view().source);
    const auto when = [](bool isKnown, auto value) { return isKnown ? Value(std::move(value)) : Value(); };
    const auto all = stats(scope);
    Duration whole{};
    for (const FunctionStats& row : *all)
        addUp(whole, row.self);
    const bool hasPeriods = samples && samples->weight == SampleSet::Weight::Period;
    for (const FunctionStats& row : *all) {
        const Function& function = m_calls->functions[row.function];
        const bool hasTimes = !samples || samples->weighsTime();
        const bool isTimed = row.complete > 0;
        sink({{function.name, row.calls, when(hasTimes, nanos(row.total)), when(hasTimes, nanos(row.self)),
               when(isTimed, nanos(row.shortest)),
               when(isTimed, nanos(row.sum) / std::max(row.complete, int64_t{1})),
               when(isTimed, nanos(row.longest)), when(!samples, row.calls - row.complete),
               when(samples != nullptr, row.selfSamples),
               when(function.hasSourceLine() || samples, function.origin),
               samples ? Value(samples->name) : Value(), percentOf(nanos(row.total), nanos(whole)),
               percentOf(nanos(row.self), nanos(whole)), when(hasPeriods, nanos(row.total)),
               when(hasPeriods, nanos(row.self)), when(!function.definition.empty(), function.definition)},
              isTimed ? std::optional(Place{row.slowest(), row.longestThread}) : std::nullopt});
    }
}

void FunctionTable::samples(const Scope& scope, const TableRow* row,
                            const TableSource::SampleSink& sink) const
{
    const auto function = row ? m_calls->functions.find(toText(row->cells.front())) : std::nullopt;
    const CallView view = m_calls->view();
    if ((function || !row) && !m_calls->samplesOf(view.source))
        forEachCall(*m_calls, {scope, view}, function, sink);
}

} // namespace tracefin::calls
