#pragma once

#include "model/budgets/measurement.h"

namespace tracefin::budgets {

/// The worst of several is the greatest.
enum class Status : uint8_t { Holds, Unjudged, Broken };

/// One limit of a budget.
struct Check {
    Statistic statistic = Statistic::Max;
    bool isOfGrowth = false;
    std::optional<Amount> value;
    std::optional<Amount> limit;
    std::optional<Amount> baseline;
    Status status = Status::Unjudged;
    /// Why it cannot be judged.
    std::string reason;
};

struct Verdict {
    Budget budget;
    std::vector<Check> checks;
    /// How many were measured, and what they are.
    int64_t count = 0;
    std::string noun;
    std::optional<Instance> worst;
    /// Of the worst instance, if the budget is broken and the trace can tell.
    std::optional<Explanation> explanation;
    std::vector<std::string> notes;

    Status status() const;
};

/// A trace, or else why there is none.
using Run = Result<std::shared_ptr<Document>>;

Verdict judge(const Budget& budget, const Run& run, const Run& baseline);
Status worstStatus(const std::vector<Verdict>& verdicts);

} // namespace tracefin::budgets
