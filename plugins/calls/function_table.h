#pragma once

#include "model/calls/function_stats.h"

namespace tracefin::calls {

/// The table `functions`. It keeps its last result, which the findings ask for too. Thread-safe.
class FunctionTable {
public:
    static TableInfo info();

    explicit FunctionTable(std::shared_ptr<const Calls> calls) : m_calls(std::move(calls)) {}

    /// Under the filter in force.
    std::shared_ptr<const std::vector<FunctionStats>> stats(const Scope& scope);
    void rows(const Scope& scope, const TableSource::RowSink& sink);
    void samples(const Scope& scope, const TableRow* row, const TableSource::SampleSink& sink) const;

private:
    std::shared_ptr<const Calls> m_calls;
    std::mutex m_mutex;
    CallQuery m_lastQuery;
    std::shared_ptr<const std::vector<FunctionStats>> m_lastStats;
};

} // namespace tracefin::calls
