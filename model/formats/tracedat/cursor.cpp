#include "model/formats/tracedat/cursor.h"

#include "model/base/text.h"

namespace tracefin::tracedat {

Cursor::Cursor(const File& file, uint64_t position, bool bigEndian)
    : m_file(&file), m_bigEndian(bigEndian), m_position(position), m_end(file.size())
{
}

Cursor::Cursor(std::string bytes, bool bigEndian)
    : m_bigEndian(bigEndian), m_end(bytes.size()), m_window(std::move(bytes))
{
}

void Cursor::skip(uint64_t size)
{
    if (size > left())
        throw Failure("it is cut or damaged in its header: " + std::to_string(size) +
                      " bytes are declared where " + withCommas(static_cast<int64_t>(left())) + " are left");
    m_position += size;
}

std::string_view Cursor::view(uint64_t size)
{
    constexpr uint64_t kReadAhead = 16 << 10;
    const uint64_t start = m_position;
    skip(size);
    if (size > kLargestMetadata)
        throw Failure("it is damaged: a part of its header claims " +
                      counted(static_cast<int64_t>(size), "byte") + ", past the limit of 256 MiB");
    if (m_file && m_position > m_windowStart + m_window.size()) {
        m_windowStart = start;
        m_window = m_file->read(start, std::max(size, kReadAhead));
        if (m_window.size() < size)
            throw Failure("it shrank while it was being read");
    }
    return size == 0 ? std::string_view() : std::string_view(m_window).substr(start - m_windowStart, size);
}

std::string Cursor::terminated()
{
    constexpr size_t kLongest = 4096;
    std::string text;
    while (const char c = view(1)[0]) {
        text += c;
        if (text.size() > kLongest)
            throw Failure("it is damaged: a name in its header has no end");
    }
    return text;
}

} // namespace tracefin::tracedat
