#include "plugins/latency/handlers.h"

namespace tracefin::latency {

std::vector<HandlerRun> handlersOn(const irq::Interrupts& interrupts, Cpu cpu, TimeRange range)
{
    std::vector<HandlerRun> runs;
    const auto found = interrupts.cpus.find(cpu);
    if (found == interrupts.cpus.end())
        return runs;
    for (const SpanList& spans : found->second.byDepth) {
        std::vector<HandlerRun> nested;
        spans.forEach(range, [&](const Span& span) {
            if (span.duration > 0ns)
                nested.push_back({span.range().clippedTo(range), irq::Interrupts::sourceOf(span),
                                  span.duration - Duration(span.detail)});
        });
        if (nested.empty())
            continue;
        // Each nested handler cuts a hole into the one that it interrupted.
        std::vector<HandlerRun> merged;
        auto outer = runs.begin();
        for (const HandlerRun& inner : nested) {
            for (; outer != runs.end() && outer->range.start < inner.range.end; ++outer) {
                if (outer->range.start < inner.range.start)
                    merged.emplace_back(*outer).range.end = std::min(outer->range.end, inner.range.start);
                if (outer->range.end > inner.range.end) {
                    outer->range.start = inner.range.end;
                    break;
                }
            }
            merged.push_back(inner);
        }
        merged.insert(merged.end(), outer, runs.end());
        runs = std::move(merged);
    }
    return runs;
}

std::vector<HandlerRun> handlersIn(const CauseInputs& inputs, const Segment& segment)
{
    // Handling interrupts is the work of these threads.
    const bool isHandlerThread =
        segment.is(sched::State::Running) && !segment.waiter && inputs.isHandlerThread(segment.thread);
    const bool isPlaced = !segment.measured || segment.measured->isPlaced;
    return segment.holders.empty() || isHandlerThread || !isPlaced
               ? std::vector<HandlerRun>()
               : handlersOn(inputs.interrupts, segment.cpu, segment.range);
}

std::vector<Evidence> handlerEvents(const Case& the)
{
    const TimeRange range = the.claim.range;
    const bool isSoft = the.inputs.interrupts.sources[the.claim.subject].kind == irq::Kind::Softirq;
    const auto isHandler = [&](const LoggedEvent& event) {
        return isSoft || event.field("irq").isIn(*event) || event.field("vector").isIn(*event) ||
               event.name().starts_with("ipi_");
    };
    return evidenceOf(
        {the.inputs.events.last(
             {isSoft ? "softirq_entry" : "*_entry", {kMinTime, range.start + 1ns}, the.segment.cpu},
             isHandler),
         the.inputs.events.first({isSoft ? "softirq_exit" : "*_exit", {range.end, kMaxTime}, the.segment.cpu},
                                 isHandler)});
}

} // namespace tracefin::latency
