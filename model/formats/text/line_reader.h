#pragma once

#include "model/base/file.h"
#include "model/base/progress.h"
#include "model/formats/text/scan.h"

namespace tracefin::text {

/// Longer lines are skipped. The kernel's own end at a page or two.
constexpr size_t kMostLineLength = 64 << 10;

struct Line {
    /// Without what terminals, consoles and editors add, and without blanks at either end. Valid until the
    /// next line is read.
    Text text;
    /// Where the line starts in the file.
    uint64_t start = 0;
    /// Where `text` stands in the file, if it is there byte for byte.
    std::optional<uint64_t> textOffset;
    /// The file ends without a line end, so this line may be cut.
    bool isUnfinished = false;
    /// Then `text` is only its beginning.
    bool isTooLong = false;
};

/// Reads the lines of a file in bounded memory.
class LineReader {
public:
    /// Starts with the first line that begins at or after `from`. It can go past `expectedEnd`, in small
    /// steps.
    LineReader(const File& file, const Progress& progress, uint64_t from = 0,
               uint64_t expectedEnd = UINT64_MAX);

    /// Null at the end of the file.
    const Line* next();

private:
    bool refill();
    const Line* skipLongLine();

    const File& m_file;
    const Progress& m_progress;
    uint64_t m_expectedEnd;
    std::unique_ptr<char[]> m_buffer;
    Text m_unread;
    /// Of the end of `m_unread`.
    uint64_t m_position;
    bool m_mayHaveEscapes = false;
    std::string m_rewritten;
    Line m_line;
};

} // namespace tracefin::text
