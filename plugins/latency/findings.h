#pragma once

#include "plugins/latency/survey.h"

namespace tracefin::latency {

/// The most important first. `survey` is that of the scope.
std::vector<Finding> findingsOf(const CauseInputs& inputs, const Survey& survey, const Scope& scope);
/// Empty if no events were lost within the scope.
std::optional<Finding> lossesIn(const Document& document, const Scope& scope);
/// For Explainer::coverage. `survey` is that of the whole trace.
std::string coverageOf(const CauseInputs& inputs, const Survey& survey);
/// For Explainer::blindSpots.
std::string blindSpotsOf(const CauseInputs& inputs);

} // namespace tracefin::latency
