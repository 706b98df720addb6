#pragma once

#include "model/base/bytes.h"
#include "model/base/failure.h"
#include "model/base/file.h"

namespace tracefin::tracedat {

/// No piece of metadata is larger; kallsyms, the largest, has about 10 MB.
constexpr uint64_t kLargestMetadata = 256 << 20;

/// Reads numbers and strings from a file or from memory. Anything past the end throws Failure, before any
/// memory is allocated for it.
class Cursor {
public:
    Cursor(const File& file, uint64_t position, bool bigEndian);
    Cursor(std::string bytes, bool bigEndian);

    uint64_t position() const { return m_position; }
    uint64_t left() const { return m_end - std::min(m_position, m_end); }

    template <typename Number>
    Number number()
    {
        return load<Number>(view(sizeof(Number)).data(), m_bigEndian);
    }
    std::string bytes(uint64_t size) { return std::string(view(size)); }
    /// Bytes that follow their own length.
    template <typename Length>
    std::string sized()
    {
        return bytes(number<Length>());
    }
    std::string terminated();
    void skip(uint64_t size);

private:
    std::string_view view(uint64_t size);

    const File* m_file = nullptr;
    bool m_bigEndian;
    uint64_t m_position = 0;
    uint64_t m_end = 0;
    std::string m_window;
    uint64_t m_windowStart = 0;
};

} // namespace tracefin::tracedat
