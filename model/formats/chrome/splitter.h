#pragma once

#include "model/base/file.h"
#include "model/base/progress.h"

#include <optional>
#include <vector>

namespace tracefin::chrome {

/// Some whole entries of the list of events.
struct Piece {
    /// The parser reads this far past an entry.
    static constexpr size_t kPadding = 64;

    struct Entry {
        uint32_t start;
        uint32_t size;
    };
    std::vector<char> bytes;
    std::vector<Entry> entries;
};

/// Finds the entries by counting braces. A JSON parser would refuse a file whole for a missing bracket, a
/// stray comma or a cut end, all of which are common; it would also need the file in memory.
class Splitter {
public:
    Splitter(const File& file, Progress& progress, size_t pieceSize);

    /// Returns false at the end of the file.
    bool next(Piece& piece);

    // These are known once `next` has returned false.
    bool foundEvents() const { return m_foundEvents; }
    /// The text of `systemTraceEvents`, or null.
    const std::shared_ptr<File>& systemTrace() const { return m_systemTrace; }
    std::vector<std::string> warnings() const;

private:
    enum class Place : uint8_t { InObject, InList, Done };
    static constexpr int kEnd = -1;

    // Outside the list, a byte at a time.
    int peek();
    int take();
    int peekPastBlanks();
    /// After its opening quote. Returns false if it has no end.
    bool takeString(const std::function<void(std::string_view)>& consume);
    void appendEscape(std::string& out);
    bool skipValue();
    void readMember();

    /// Returns how many bytes it is done with.
    size_t split(Piece& piece, size_t size, bool isLast);

    const File& m_file;
    Progress& m_progress;
    size_t m_pieceSize;
    uint64_t m_size;
    uint64_t m_offset = 0;
    std::string m_window;
    uint64_t m_windowStart = 0;

    Place m_place = Place::InObject;
    bool m_isInObject = false;
    bool m_hasBracket = true;
    bool m_expectsEntry = true;
    bool m_foundEvents = false;
    std::shared_ptr<File> m_systemTrace;

    bool m_isCut = false;
    bool m_lacksBracket = false;
    int64_t m_strayCommas = 0;
    int64_t m_strayBytes = 0;
    int64_t m_brokenEntries = 0;
    std::optional<uint64_t> m_brokenMember;
};

} // namespace tracefin::chrome
