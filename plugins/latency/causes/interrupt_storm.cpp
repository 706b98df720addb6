// Very many runs of one interrupt or softirq, none of them long, together took much of a CPU.

#include "model/base/text.h"
#include "plugins/latency/handlers.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace interrupt_storm {

constexpr size_t kFewest = 10;
constexpr double kLeastShare = 0.1;

struct Tally {
    size_t count = 0;
    Duration total{};
    Duration longest{};
    TimeRange extent;
};

/// A storm breaks a task's time into short segments, so it is judged with what surrounds them.
std::map<size_t, Tally> talliesAround(const CauseInputs& inputs, const Segment& segment)
{
    Segment wider{.range = {segment.range.start - 2ms, segment.range.end + 2ms},
                  .cpu = segment.cpu,
                  .holders = {Holder()}};
    std::map<size_t, Tally> tallies;
    for (const HandlerRun& run : handlersIn(inputs, wider)) {
        Tally& tally = tallies[run.source];
        tally = {tally.count + 1,
                 tally.total + run.range.length(),
                 std::max(tally.longest, run.self),
                 {tally.count == 0 ? run.range.start : tally.extent.start, run.range.end}};
    }
    return tallies;
}

/// A threaded handler does its work in the thread irq/NUMBER-NAME.
void claimHandlerThreads(const CauseInputs& inputs, const Segment& segment,
                         const std::map<size_t, Tally>& tallies, std::vector<Claim>& claims)
{
    for (const auto& [index, tally] : tallies) {
        const irq::Source& source = inputs.interrupts.sources[index];
        if (source.kind != irq::Kind::Irq || tally.count < kFewest || tally.extent.length() < 1ms ||
            !segment.awaitsCpu())
            continue;
        const std::string name = fmt::format("irq/{}-", source.number.value_or(0));
        for (const Holder& holder : segment.holders) {
            if (holder.kind == Holder::Task && inputs.isNamed(holder.thread, name))
                claims.push_back({.range = holder.range.clippedTo(tally.extent), .subject = index});
        }
    }
}

void claim(const CauseInputs& inputs, const Segment& segment, std::vector<Claim>& claims)
{
    const auto runs = handlersIn(inputs, segment);
    if (runs.empty())
        return;
    auto tallies = talliesAround(inputs, segment);
    claimHandlerThreads(inputs, segment, tallies, claims);
    for (const HandlerRun& run : runs) {
        const Tally& tally = tallies[run.source];
        if (tally.count >= kFewest && tally.longest < tally.total / 4 && tally.total >= 1ms &&
            share(tally.total, tally.extent.length()) >= kLeastShare)
            claims.push_back({.range = run.range, .subject = run.source});
    }
}

CauseText describe(const Case& the)
{
    const irq::Source& source = the.inputs.interrupts.sources[the.claim.subject];
    const Tally tally = talliesAround(the.inputs, the.segment)[the.claim.subject];
    return {.detail = source.label(),
            .sentence = fmt::format(
                "A storm of {} took CPU {} for {}: it ran {} in {}, and never longer than {}.",
                source.label(), the.cpu(), the.amount, counted(static_cast<int64_t>(tally.count), "time"),
                formatDuration(tally.extent.length()), formatDuration(tally.longest)),
            .advice = "Find out why it fires so often. Coalesce the interrupts, or move them to another CPU.",
            .blamed = source.name,
            .evidence = handlerEvents(the)};
}

} // namespace interrupt_storm

Cause interruptStormCause()
{
    return {"interrupt_storm", 52, Ink::HardIrq, interrupt_storm::claim, interrupt_storm::describe};
}

} // namespace tracefin::latency
