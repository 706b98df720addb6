// A tracer, or a pair of preemptirq events, measured a section with interrupts off.

#include "plugins/latency/kernel_sections.h"

namespace tracefin::latency {
namespace traced_irqs_off {

void claim(const CauseInputs& /*inputs*/, const Segment& segment, std::vector<Claim>& claims)
{
    if (segment.measured && segment.measured->kind == Measurement::IrqsOff)
        claims.push_back({.range = segment.range, .blamed = segment.thread});
}

CauseText describe(const Case& the)
{
    return describeMeasuredSection(the, "interrupts", "irq_disable", "irq_enable");
}

} // namespace traced_irqs_off

Cause tracedIrqsOffCause()
{
    return {"irqs_off", 90, Ink::Alarm, traced_irqs_off::claim, traced_irqs_off::describe};
}

} // namespace tracefin::latency
