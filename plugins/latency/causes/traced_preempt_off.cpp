// A tracer, or a pair of preemptirq events, measured a section with preemption off.

#include "plugins/latency/kernel_sections.h"

namespace tracefin::latency {
namespace traced_preempt_off {

void claim(const CauseInputs& /*inputs*/, const Segment& segment, std::vector<Claim>& claims)
{
    if (segment.measured && segment.measured->kind == Measurement::PreemptOff)
        claims.push_back({.range = segment.range, .blamed = segment.thread});
}

CauseText describe(const Case& the)
{
    return describeMeasuredSection(the, "preemption", "preempt_disable", "preempt_enable");
}

} // namespace traced_preempt_off

Cause tracedPreemptOffCause()
{
    return {"preempt_off", 90, Ink::Alarm, traced_preempt_off::claim, traced_preempt_off::describe};
}

} // namespace tracefin::latency
