#pragma once

// What a file of budgets says. docs/budgets.md describes it.

#include "model/filter/expression.h"

#include <map>

namespace tracefin::budgets {

enum class Statistic : uint8_t { Max, P99, Median, Total };
std::string nameOf(Statistic statistic);

/// A reason to distrust a measurement, which a budget may choose to accept.
enum class Doubt : uint8_t { Warnings, Unfinished, Aperiodic, Empty };
std::string nameOf(Doubt doubt);

/// Nanoseconds, or whatever a query gives. A long double holds every 64-bit integer exactly.
using Amount = long double;

struct Budget {
    enum class Kind : uint8_t { Task, Periodic, Function, Span, Sql };

    std::string name;
    unsigned line = 0;
    Kind kind = Kind::Task;
    /// The pattern, the table or the query.
    std::string subject;
    /// Of spans: which rows count, and which column has their length.
    Expression where{.kind = Expression::Kind::All};
    std::string column;
    /// Of a periodic task: as Scope::cycleEvents.
    std::string cycle;

    std::map<Statistic, Amount> limits;
    /// Only a query's number can be anything else.
    bool isOfTime = true;
    /// In percent.
    std::optional<double> growth;
    /// What must not grow by more than that.
    std::set<Statistic> compared;
    std::set<Doubt> accepted;
};
std::string nameOf(Budget::Kind kind);

/// Throws a Failure that names the file and the line.
std::vector<Budget> parseBudgets(std::string_view text, const std::string& file);

} // namespace tracefin::budgets
