#pragma once

#include "model/formats/text/piece.h"

namespace tracefin::text {

/// Reads the lines of one piece of a file, in order.
class LineParser {
public:
    virtual ~LineParser() = default;

    /// Takes the piece's current line. False if that is no event, nor part of one.
    virtual bool parse(Text line) = 0;
    /// `eventFollows` unless the piece ends the file.
    virtual void finish(bool /*eventFollows*/) {}
};

/// The file, for the dialects that must look ahead.
struct Source {
    const File& file;
    const Progress& progress;
    /// Nothing after this will be parsed.
    uint64_t end;
};

/// The way in which one tool writes its lines. A file is in one dialect.
struct Dialect {
    Text name;
    /// Needs no context, so that a file can be cut into pieces at any line for which it holds.
    bool (*startsEvent)(Text line);
    /// Whether this line means something only after all before it, so that the file must be one piece.
    bool (*needsHistory)(Text line);
    std::unique_ptr<LineParser> (*makeParser)(Piece& piece, const Source& source);
    /// May be null. Whether this line takes its time from the one before, so that no piece may start with it.
    bool (*followsOthers)(Text line) = nullptr;
};

/// The kernel's `trace` and `trace_pipe`, `trace-cmd report`, and atrace.
extern const Dialect kFtrace;
extern const Dialect kFunctionGraph;
/// function_graph with none of its columns. That looks like any C code, so only the header tells.
extern const Dialect kBareFunctionGraph;
extern const Dialect kPerfScript;
/// The same with samples that have no time.
extern const Dialect kTimelessPerfScript;
extern const Dialect kPerfTrace;
extern const Dialect kUftraceReplay;

/// Takes the current line if it is a comment, part of a header, or a notice of lost events.
bool readNotice(Piece& piece);
/// Takes printk's "** 12 printk messages dropped **", which older kernels put before the next message.
std::optional<int64_t> takeDroppedCount(Text& line);
/// Whether a line that is no event seems to name a CPU past the limit.
bool exceedsCpuLimit(Text line);

} // namespace tracefin::text
