#pragma once

// Verdicts as text, JSON and JUnit.

#include "model/budgets/verdict.h"

namespace tracefin::budgets {

struct Report {
    /// The paths of the trace and of the budgets.
    std::string trace;
    std::string budgetFile;
    std::vector<Verdict> verdicts;
    /// It names the tasks. Null if the trace could not be opened.
    std::shared_ptr<const Document> document;
    /// Why there are no verdicts, if the budgets could not be read.
    std::string mistake;
};

std::string reportAsText(const Report& report);
/// One line.
std::string reportAsJson(const Report& report);
/// A test case for each budget. One that cannot be judged is an error, since CI takes a skip for a pass.
std::string reportAsJunit(const Report& report);

} // namespace tracefin::budgets
