#pragma once

#include "model/document/document.h"

namespace tracefin {

/// What a trace is, for people: format, kernel, clock, CPUs, span, events, losses, then the reader's own
/// facts.
std::vector<Fact> summaryOf(const Trace& trace);
/// The number of events, as the format's own tools count them.
int64_t countedEvents(const Trace& trace);
/// By name, without the system.
std::map<std::string, int64_t> eventsByName(const Trace& trace);
/// The explanation of a finding, in the finding's own words. It works without an explainer too.
Explanation explain(const Document& document, const Finding& finding);
/// Whether no range, CPU or thread is chosen. Limits do not count, since they leave nothing out.
bool isWholeTrace(const Scope& scope);
/// What to say of a scope without findings. It may take as long as finding them does.
std::string nothingFound(const Document& document, const Scope& scope = {});
/// A sentence that finds no fault, followed by what the trace could not have shown. It needs an explainer.
std::string withBlindSpots(const Document& document, const std::string& sentence);

} // namespace tracefin
