// One run of an interrupt handler or a softirq took long. No task runs on a CPU while one of those does.

#include "plugins/latency/handlers.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace long_interrupt {

void claim(const CauseInputs& inputs, const Segment& segment, std::vector<Claim>& claims)
{
    for (const HandlerRun& run : handlersIn(inputs, segment)) {
        if (run.self >= segment.leastHoldUp())
            claims.push_back({.range = run.range, .subject = run.source});
    }
}

CauseText describe(const Case& the)
{
    const irq::Source& source = the.inputs.interrupts.sources[the.claim.subject];
    return {.detail = source.label(),
            .sentence =
                fmt::format("The handler of {} held CPU {} for {}.", source.label(), the.cpu(), the.amount),
            .advice = "Move its work to a thread, or the interrupt to another CPU.",
            .blamed = source.name,
            .evidence = handlerEvents(the)};
}

} // namespace long_interrupt

Cause longInterruptCause()
{
    return {"long_interrupt", 50, Ink::HardIrq, long_interrupt::claim, long_interrupt::describe};
}

} // namespace tracefin::latency
