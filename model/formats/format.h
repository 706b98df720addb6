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

#include <typeindex>

namespace tracefin {

class CacheReader;
class CacheWriter;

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
    /// What the recording's `save` wrote, for a reader that opens the file again and skips only its walk.
    CacheReader* stored = nullptr;

    /// As it is at `path`, and so perhaps packed. "-" is standard input.
    static Input at(const std::string& path, const SymbolSources& symbols, Progress& progress);
    static Input of(std::string path, std::shared_ptr<File> file);
    /// What was unpacked from this input. Throws Failure if that is too much.
    Input unpackedTo(std::shared_ptr<File> content) const;
};

/// How one kind of Recording is kept in the index on disk.
struct Storage {
    std::type_index kind;
    void (*save)(const Recording&, CacheWriter&);
    /// The input is as it is at its path, and has `stored`.
    std::shared_ptr<Recording> (*restore)(const Input&, Progress&);

    /// For a class with a member `save`, and a static `restore`.
    template <typename Kind>
    static Storage of(decltype(restore) restore = Kind::restore)
    {
        return {typeid(Kind),
                [](const Recording& recording, CacheWriter& writer) {
                    static_cast<const Kind&>(recording).save(writer);
                },
                restore};
    }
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
    Storage storage;
    /// Whether it heeds Input::mostChunks. If not, its first picture is made of the start of the file.
    bool heedsMostChunks = false;
    /// From this many bytes on, a load takes long enough to be worth a first picture.
    uint64_t largeSize = 16 << 20;
    /// A file dialog cannot choose a folder, so a file of this name stands for the one that holds it.
    std::string folderMember;
    /// If this is set, that holds only beside a file of this name.
    std::string secondMember;
};

std::vector<Format> knownFormats();

/// Opens whatever is at `path`; "-" is standard input. Throws Failure.
std::shared_ptr<Recording> openRecording(const std::string& path, Progress& progress,
                                         const SymbolSources& symbols = {});
/// The same for content that is at hand, such as a trace within another. It may be compressed.
std::shared_ptr<Recording> openRecording(Input input, Progress& progress);
/// The start of a trace that is large enough to keep a user waiting. Null for any other.
std::shared_ptr<Recording> openPreview(const std::string& path, Progress& progress);

/// The folder whose files make up the trace at `path`; empty if it is one file.
std::string folderOfTrace(const std::string& path);
/// For the index on disk. Both throw Failure.
void saveRecording(const Recording& recording, CacheWriter& writer);
std::shared_ptr<Recording> restoreRecording(Input input, CacheReader& reader, Progress& progress);
/// A Storage::restore that goes through `open` again.
std::shared_ptr<Recording> reopenRecording(const Input& input, Progress& progress);

} // namespace tracefin
