#pragma once

#include "model/formats/text/dialect.h"

namespace tracefin::text {

/// What the first lines of a file say of all of it.
struct Survey {
    /// Null if no line is an event.
    const Dialect* dialect = nullptr;
    bool needsHistory = false;
    bool hasTracerHeader = false;
    bool hasLongLines = false;
    bool exceedsCpuLimit = false;
    /// For the output of a tool that is no trace: what it is, and what to open instead.
    Text advice;
    /// The first that is not blank.
    std::string firstLine;
};

/// Reads up to `end`, or until it has seen enough events. The dialect with the most lines wins.
Survey surveyText(const File& file, uint64_t end, const Progress& progress);

} // namespace tracefin::text
