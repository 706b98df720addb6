#include "model/budgets/measurement.h"

#include "model/base/text.h"

#include <fmt/format.h>

namespace tracefin::budgets {
namespace {

std::string lossIn(const Trace& trace)
{
    if (!trace.recording().clockIsNanoseconds)
        return fmt::format("the {} clock does not count nanoseconds. Record with -C mono.",
                           trace.recording().clock);
    for (const Stream& stream : trace.streams()) {
        // A buffer that has wrapped only starts late, which is among the warnings.
        if (std::ranges::any_of(stream.gaps, [](const Gap& gap) { return gap.range.start != kMinTime; }))
            return "events were lost. Record with a larger buffer (-b), or fewer events.";
    }
    return {};
}

} // namespace

void Measurement::add(Duration length, const Place& place, std::string_view name)
{
    addUp(total, lengths.emplace_back(length));
    if (!worst || length > worst->length)
        worst = {length, place, std::string(name)};
}

Measurement measure(const Budget& budget, Document& document)
{
    constexpr std::array kMeasures{measureDelays, measureResponses, measureCalls, measureSpans, measureQuery};
    Measurement found;
    try {
        found = kMeasures[slot(budget.kind)](budget, document);
    } catch (const Failure& failure) {
        return {.blindSpot = failure.what()};
    }
    if (!found.worst && !found.number)
        found.blindSpot = fmt::format("the trace has no whole {} of {}.", found.noun, budget.subject);
    if (found.blindSpot.empty())
        found.blindSpot = lossIn(document.trace());
    if (const auto& warnings = document.trace().warnings(); !warnings.empty())
        found.doubts[Doubt::Warnings] = "the trace has a warning: " + warnings.front();
    return found;
}

std::string schedulerBlindSpot(const Trace& trace)
{
    if (!trace.has("sched_switch"))
        return "the trace does not show who ran when. Record sched:sched_switch and sched:sched_waking.";
    return trace.has("sched_waking") || trace.has("sched_wakeup")
               ? ""
               : "the trace has no wake-ups. Record sched:sched_waking too.";
}

std::optional<TableSource> tableOf(Document& document, const std::string& name)
{
    Progress progress;
    document.analyseFor(name, progress);
    return document.table(name);
}

} // namespace tracefin::budgets
