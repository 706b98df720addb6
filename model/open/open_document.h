#pragma once

// The one way from a path to a Document, for the window, the commands and Compare.
//
// If the trace has an index on disk, it takes that. Otherwise it opens the recording, and estimates from a
// few chunks whether it fits in memory. Of one that does not, it loads the part that was asked for; or all of
// it, into files, and then writes the index. It needs no Qt and prints nothing, so any thread may call it.

#include "model/base/file.h"
#include "model/document/document.h"
#include "model/load/chunk_selection.h"
#include "model/symbols/symbol_sources.h"

namespace tracefin {

enum class CacheUse : uint8_t {
    /// No index on disk is read or written. That always holds for a pipe, and for `content`.
    None,
    /// One is read if there is one, and is written for a trace that does not fit in memory.
    Usual,
    /// There is a sound one afterwards, or a Failure.
    Build,
};

/// Writes the index of a document that has been opened, and keeps that alive. Throws Failure or Cancelled.
using IndexJob = std::function<void(Progress&)>;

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
    CacheUse cache = CacheUse::Usual;
    /// Throws TraceTooLarge, rather than load more than fits in memory.
    bool staysInMemory = false;
    /// Is given the writing of the index after a slow load, to do at a better time. May be empty.
    std::function<void(IndexJob)> deferIndex;
    /// Hears why an index could not be written, where that does not stop the trace from opening. May be
    /// empty.
    std::function<void(const std::string&)> warn;
};

/// Neither the whole trace nor the part that was asked for fits in memory, and files may not or cannot hold
/// it.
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
