#pragma once

// From a suspect's critical path to its cause, and to whether it is a delay at all.

#include "plugins/latency/critical_path.h"
#include "plugins/latency/survey.h"

namespace tracefin::latency {

struct Diagnosis {
    Suspect suspect;
    CriticalPath path;
    /// The largest share of the cause that has the most of the excess. Null only if the path is empty.
    const Share* chief = nullptr;
    /// The chief share's, unless nothing was late, or the share does not say why it was.
    const Cause* cause = nullptr;
    bool isProved = false;
    Duration heldUp{};
    /// Its longest wait, or its excess if it hardly waited.
    TimeRange delay;
    /// The victim's, at the end of the delay.
    sched::Phase phase;

    bool is(std::string_view name) const { return cause->name == name; }
    bool isExcess() const { return delay != suspect.episode.delay; }
};

Diagnosis diagnose(const CauseInputs& inputs, const Suspect& suspect);

/// Whether the task was really kept from going on. A rest is not that, and a wait that crosses lost events,
/// or the end of the trace, may not be.
bool isDelay(const CauseInputs& inputs, const Diagnosis& diagnosis);
/// Spares the path of a sleep that cannot turn out to be a delay.
bool mayBeDelay(const CauseInputs& inputs, const Suspect& suspect);

const Cause& causeNamed(std::string_view name);

} // namespace tracefin::latency
