#pragma once

// An explanation as `tracefin explain` prints it, and as the window copies it.

#include "model/document/document.h"

namespace tracefin {

std::string explanationAsText(const Explanation& explanation, const ThreadTable& threads);
/// One line.
std::string explanationAsJson(const Explanation& explanation, const ThreadTable& threads);

/// What its length can be set against. A range has nothing, since it is as long as the user chose.
std::optional<Duration> usualLengthOf(const Explanation& explanation);
/// "priority inversion" for "priority_inversion".
std::string causeInWords(const std::string& cause);
/// For a list that has room for `most`. Of a longer path, like steps are added up, in the order of their
/// first, and the shortest become one last step without a task. Only the lengths of the ranges mean anything
/// then.
std::vector<PathStep> mainSteps(const std::vector<PathStep>& path, size_t most);

} // namespace tracefin
