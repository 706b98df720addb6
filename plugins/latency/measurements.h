#pragma once

// Makes suspects of what the kernel's latency tracers measured, so that the same causes explain them.

#include "plugins/latency/survey.h"

namespace tracefin::latency {

/// Adds those that stand out within the scope, and the longest.
void addMeasurements(const CauseInputs& inputs, const Scope& scope, Survey& survey);
/// The measurements of the scope that are going on at `time`.
std::vector<Suspect> measurementsAt(const CauseInputs& inputs, const Scope& scope, Timestamp time);

/// Says what the tracer measured, and for timerlat how that splits. Sets the kind and the summary, and adds
/// the tracer's stack.
void describeMeasurement(const CauseInputs& inputs, const Suspect& suspect, Explanation& explanation);

} // namespace tracefin::latency
