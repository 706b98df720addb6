#pragma once

// Puts a diagnosis into words, and its path into the steps that people see.

#include "plugins/latency/diagnosis.h"

namespace tracefin::latency {

/// With `isRange`, it speaks of a stretch that the user chose, not of a delay.
Explanation explanationOf(const CauseInputs& inputs, const Diagnosis& diagnosis, bool isRange = false);
/// Accounts for a stretch of one CPU's time.
Explanation explanationOf(const CauseInputs& inputs, Cpu cpu, TimeRange range);
/// If the range is that of a block request, from its issue to its completion: whose it was, and its times.
std::optional<Explanation> explanationOfRequest(const CauseInputs& inputs, const Place& place);

/// A few words for the list of findings: "cyclictest held up by hog".
std::string titleOf(const CauseInputs& inputs, const Explanation& explanation);
/// How to record those of the events that the trace lacks. Empty if it has them all.
std::string recordingCommand(const CauseInputs& inputs, std::span<const Need> needs);

} // namespace tracefin::latency
