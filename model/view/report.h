#pragma once

// What to hand to a colleague who does not have the trace: the answer, its path and evidence, the notes, and
// where it all came from.

#include "model/view/workspace.h"

namespace tracefin {

struct Report {
    const Workspace& workspace;
    size_t trace = 0;
    /// Null for a report on the whole trace, which then lists `findings` or says `nothingFound`.
    const Explanation* explanation = nullptr;
    std::vector<Finding> findings;
    std::string nothingFound;

    std::string asMarkdown() const;
    /// One file without scripts. `picture` is a PNG in base 64.
    std::string asHtml(std::string_view picture) const;
};

} // namespace tracefin
