// The loop of osnoise or hwlat did not run, and the tracer saw no interrupt and no thread that could account
// for that.

#include "plugins/latency/stalls.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace hardware_noise {

void claim(const CauseInputs& inputs, const Segment& segment, std::vector<Claim>& claims)
{
    if (!segment.measured || segment.measured->kind != Measurement::Noise)
        return;
    // With the events of its sources, whatever they leave of a gap is not theirs.
    const bool seesSources =
        segment.measured->isPlaced && inputs.events.has("irq_noise") && inputs.events.has("thread_noise");
    for (const Holder& holder : segment.holders) {
        if (holder.kind == Holder::Unknown && (segment.measured->isHardware || seesSources))
            claims.push_back({.range = holder.range, .isInferred = !segment.measured->isHardware});
    }
}

CauseText describe(const Case& the)
{
    return {
        .detail = "hardware noise",
        .sentence = fmt::format("Firmware, the hardware or the host of a virtual machine took {}: the tracer "
                                "saw no interrupt and no thread in it.",
                                the.amount),
        .advice = kStallAdvice,
        .evidence = evidenceOf({the.inputs.events.first(
            {"sample_threshold hwlat osnoise", {the.segment.range.end - 1us, kMaxTime}, the.segment.cpu})})};
}

} // namespace hardware_noise

Cause hardwareNoiseCause()
{
    return {"machine_stalled", 42, Ink::Unknown, hardware_noise::claim, hardware_noise::describe};
}

} // namespace tracefin::latency
