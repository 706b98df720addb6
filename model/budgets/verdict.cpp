#include "model/budgets/verdict.h"

#include "model/base/statistics.h"
#include "model/base/text.h"

#include <fmt/format.h>

namespace tracefin::budgets {
namespace {

std::optional<Amount> valueOf(const Measurement& found, Statistic statistic, bool withUnfinished = false)
{
    if (found.number || found.lengths.empty())
        return found.number;
    std::vector<Duration> lengths = found.lengths;
    Duration total = found.total;
    for (const Duration length : withUnfinished ? found.unfinished : std::vector<Duration>())
        addUp(total, lengths.emplace_back(length));
    constexpr std::array kPercents{100, 99, 50};
    return nanos(statistic == Statistic::Total ? total : percentile(lengths, kPercents[slot(statistic)]));
}

std::string withRemedy(const std::string& reason, Doubt doubt)
{
    return fmt::format(R"({} If that is expected, add accept = ["{}"].)", reason, nameOf(doubt));
}

/// Why the measurement may be too low. Empty if it can be trusted.
std::string distrustOf(const Measurement& found, const Budget& budget)
{
    if (!found.blindSpot.empty())
        return found.blindSpot;
    for (const auto& [doubt, reason] : found.doubts) {
        if (!budget.accepted.contains(doubt))
            return withRemedy(reason, doubt);
    }
    return {};
}

/// What was seen can break a limit, but only a trace that hides nothing can keep one.
Check checked(Check check, const Measurement& found, const Budget& budget)
{
    check.value = valueOf(found, check.statistic);
    if (check.value && check.limit && *check.value > *check.limit) {
        check.status = Status::Broken;
        return check;
    }
    if (const std::string distrust = distrustOf(found, budget); !distrust.empty())
        check.reason = distrust;
    if (check.reason.empty() && !budget.accepted.contains(Doubt::Unfinished) &&
        valueOf(found, check.statistic, true) > check.limit)
        check.reason = withRemedy(
            fmt::format(
                "a {} whose start or end is not in the trace may be over the limit: it is open for {}.",
                found.noun, formatDuration(std::ranges::max(found.unfinished))),
            Doubt::Unfinished);
    check.status = check.reason.empty() ? Status::Holds : Status::Unjudged;
    return check;
}

Measurement measureRun(const Budget& budget, const Run& run)
{
    return run ? measure(budget, **run) : Measurement{.blindSpot = run.error()};
}

} // namespace

Status Verdict::status() const
{
    return std::ranges::max(checks, {}, &Check::status).status;
}

Verdict judge(const Budget& budget, const Run& run, const Run& baseline)
{
    const Measurement found = measureRun(budget, run);
    Verdict verdict{.budget = budget,
                    .count = std::ssize(found.lengths),
                    .noun = found.noun,
                    .worst = found.worst,
                    .notes = found.notes};
    for (const auto& [statistic, limit] : budget.limits)
        verdict.checks.push_back(checked({.statistic = statistic, .limit = limit}, found, budget));

    const Measurement before = budget.growth ? measureRun(budget, baseline) : Measurement();
    for (const Statistic statistic : budget.compared) {
        Check check{.statistic = statistic, .isOfGrowth = true};
        if (const std::string distrust = distrustOf(before, budget); !distrust.empty()) {
            check.reason = baseline ? "in the baseline, " + distrust : distrust;
        } else {
            check.baseline = valueOf(before, statistic);
            check.limit = *check.baseline + std::abs(*check.baseline) * *budget.growth / 100;
        }
        verdict.checks.push_back(checked(check, found, budget));
    }

    if (verdict.status() == Status::Broken && found.worst) {
        const auto explainer = (*run)->explainer();
        verdict.explanation =
            found.explanation || !explainer ? found.explanation : explainer->explain(found.worst->place);
    }
    return verdict;
}

Status worstStatus(const std::vector<Verdict>& verdicts)
{
    Status worst = Status::Holds;
    for (const Verdict& verdict : verdicts)
        worst = std::max(worst, verdict.status());
    return worst;
}

} // namespace tracefin::budgets
