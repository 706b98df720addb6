#pragma once

// The way from a path to a Recording, and what a reader of a format has to supply.
//
// Input is first made seekable and unpacked. Each reader then judges its first bytes, and the surest one
// opens it. A reader must assume that the file is cut, damaged or hostile: it bounds every size that the file
// states, loads what survives, and says in the warnings what did not. docs/contributing.md lists the steps
// for a new one.

#include "model/base/failure.h"
#include "model/base/file.h"
#include "model/base/progress.h"
#include "model/formats/common/expansion.h"
#include "model/store/recording.h"
#include "model/symbols/symbol_sources.h"

namespace tracefin {

/// What a reader is given: already unpacked, in UTF-8 if it is text, and seekable even if it came through a
/// pipe.
struct Input {
    std::string path;
    /// Null for a directory.
    std::shared_ptr<File> file;
    /// The first 64 KiB.
    std::string head;
    /// For a quick first picture of a large file: a reader may leave out all but this many chunks of each
    /// stream.
    size_t mostChunks = SIZE_MAX;
    Expansion expansion;
    SymbolSources symbols;

    static Input of(std::string path, std::shared_ptr<File> file);
    /// What was unpacked from this input. Throws Failure if that is too much.
    Input unpackedTo(std::shared_ptr<File> content) const;
};

/// Each folder of model/formats defines `Format <folder>Format()`; the build finds it.
struct Format {
    enum class Match : uint8_t { No, Perhaps, Likely, Certain };

    /// As in "Tracefin opens trace.dat".
    std::string name;
    /// By content, never by name.
    Match (*recognise)(const Input&);
    /// Throws Failure if nothing can be read, and otherwise puts what was skipped in the warnings.
    std::shared_ptr<Recording> (*open)(const Input&, Progress&);
    /// Whether it heeds Input::mostChunks.
    bool offersPreview = false;
};

std::vector<Format> knownFormats();

/// Opens whatever is at `path`; "-" is standard input. Throws Failure.
std::shared_ptr<Recording> openRecording(const std::string& path, Progress& progress,
                                         const SymbolSources& symbols = {});
/// The start of a file that is large enough to keep a user waiting. Null for any other.
std::shared_ptr<Recording> openPreview(const std::string& path, Progress& progress);
/// The same for content that is at hand, such as a trace within another. It may be compressed.
std::shared_ptr<Recording> openRecording(Input input, Progress& progress);

} // namespace tracefin
