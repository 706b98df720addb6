#pragma once

// The one way from a path to a Document, for the window, the commands and Compare.
//
// It opens the recording, estimates from a few chunks whether its index will fit in memory, and loads all of
// it or the part that was asked for. It needs no Qt, prints nothing and keeps no state, so any thread may
// call it.

#include "model/base/file.h"
#include "model/document/document.h"
#include "model/load/chunk_selection.h"
#include "model/symbols/symbol_sources.h"

namespace tracefin {

struct DocumentRequest {
    /// "-" is standard input.
    std::string path;
    std::vector<Plugin> plugins;
    /// Read in place of the path, if it is set.
    std::shared_ptr<File> content;
    /// What to load if the whole does not fit, given the time at which the trace starts. May be empty.
    std::function<LoadLimits(Timestamp)> limits;
    /// Is given the start of a large trace, at most once, before the whole is loaded. May be empty.
    std::function<void(std::shared_ptr<Document>)> showPreview;
    SymbolSources symbols;
};

/// Neither the whole trace nor the part that was asked for fits in memory.
class TraceTooLarge : public Failure {
public:
    TraceTooLarge(const std::string& name, MemoryEstimate estimate, LoadLimits limits)
        : Failure(name + ": " + estimate.shortfall(limits) + '.'),
          estimate(std::move(estimate)),
          limits(std::move(limits))
    {
    }

    MemoryEstimate estimate;
    LoadLimits limits;
};

/// Throws Cancelled, or a Failure that names the file.
std::shared_ptr<Document> openDocument(const DocumentRequest& request, Progress& progress);

/// What messages call the file.
std::string nameOfInput(const std::string& path);

} // namespace tracefin
