#pragma once

// Cuts what a live source sends into segments, and opens any run of those as a Recording.
//
// A segment is a short stretch of time with the events of all CPUs in it, in the form in which they came. It
// never changes, so any number of snapshots share it.

#include "model/base/progress.h"
#include "model/store/recording.h"
#include "model/symbols/symbol_sources.h"

#include <span>

namespace tracefin::live {

/// Some lines of text, or some compressed pages of one CPU.
struct Piece {
    std::string bytes;
    size_t cpu = 0;
    uint32_t unpackedSize = 0;
};

struct Segment {
    /// It starts where the segment before it ends.
    TimeRange times;
    /// About the memory that it takes while it is loaded.
    uint64_t weight = 0;
    /// Pages that reach into the next segment are in both.
    std::vector<std::shared_ptr<const Piece>> pieces;
};

using Segments = std::vector<std::shared_ptr<const Segment>>;

/// Whether something between two segments has been left out.
inline bool hasHoleBetween(const Segment& earlier, const Segment& later)
{
    return earlier.times.end != later.times.start;
}

class Decoder {
public:
    /// Marks each hole between the segments as a loss. It may be called on any thread, at any later time.
    using Opener = std::function<std::shared_ptr<Recording>(const Segments&, Progress&)>;

    virtual ~Decoder() = default;

    /// The bytes may end anywhere. Throws Failure if they cannot be followed any further.
    virtual void feed(std::string_view bytes, Progress& progress) = 0;
    /// Some bytes are missing before the next.
    virtual void interrupt() = 0;
    /// Nothing more will come, so what was held back becomes a segment. Throws Failure, after that, if the
    /// input is not whole.
    virtual void finish(Progress& progress) = 0;
    virtual Opener opener() const = 0;

    /// These two grow, and are for the caller to take.
    Segments segments;
    std::vector<std::string> warnings;
};

/// What `tracefin-record --stream` starts with.
constexpr std::string_view kStreamMagic = "tracefin-live ";

std::unique_ptr<Decoder> streamDecoder(const SymbolSources& symbols);
std::unique_ptr<Decoder> textDecoder();

} // namespace tracefin::live
