#include "model/formats/text/line_reader.h"

#include "model/formats/text/clutter.h"

#include <cstring>

namespace tracefin::text {
namespace {

// Small enough to stay in the cache between reading and parsing.
constexpr size_t kBufferSize = 3 * kMostLineLength;
constexpr uint64_t kOvershoot = 4096;

} // namespace

LineReader::LineReader(const File& file, const Progress& progress, uint64_t from, uint64_t expectedEnd)
    : m_file(file),
      m_progress(progress),
      m_expectedEnd(std::min(expectedEnd, UINT64_MAX - kOvershoot)),
      m_buffer(std::make_unique_for_overwrite<char[]>(kBufferSize)),
      m_unread(m_buffer.get(), 0),
      m_position(from > 0 ? from - 1 : 0)
{
    // The line that holds the byte before `from` is another's. If it fills the whole stretch, there is
    // nothing to read.
    while (from > 0 && refill()) {
        const size_t end = m_unread.find('\n');
        m_unread.remove_prefix(end == Text::npos ? m_unread.size() : end + 1);
        if (end != Text::npos)
            return;
        if (m_position >= m_expectedEnd)
            m_position = file.size();
    }
}

bool LineReader::refill()
{
    m_progress.check();
    const size_t kept = m_unread.size();
    std::memmove(m_buffer.get(), m_unread.data(), kept);
    const uint64_t wanted =
        m_position < m_expectedEnd ? m_expectedEnd - m_position + kOvershoot : 4 * kOvershoot;
    const size_t got =
        m_file.read(m_position, m_buffer.get() + kept, std::min<uint64_t>(wanted, kBufferSize - kept));
    m_position += got;
    m_unread = {m_buffer.get(), kept + got};
    m_mayHaveEscapes = mayHaveEscapes(m_unread);
    return got > 0;
}

const Line* LineReader::next()
{
    size_t length = m_unread.find('\n');
    while (length == Text::npos && m_unread.size() <= kMostLineLength && refill())
        length = m_unread.find('\n');
    if (m_unread.empty())
        return nullptr;

    m_line.start = m_position - m_unread.size();
    m_line.isUnfinished = length == Text::npos;
    const Text raw = m_unread.substr(0, length);
    m_line.isTooLong = raw.size() > kMostLineLength;
    if (m_line.isTooLong) [[unlikely]]
        return skipLongLine();
    m_unread.remove_prefix(raw.size() + (m_line.isUnfinished ? 0 : 1));

    if (m_mayHaveEscapes && mayHaveEscapes(raw)) [[unlikely]] {
        m_rewritten = withoutEscapes(raw);
        m_line.text = withoutMargins(m_rewritten);
        m_line.textOffset.reset();
    } else {
        m_line.text = withoutMargins(raw);
        m_line.textOffset = m_line.start + static_cast<uint64_t>(m_line.text.data() - raw.data());
    }
    return &m_line;
}

const Line* LineReader::skipLongLine()
{
    constexpr size_t kShown = 200;
    m_rewritten = m_unread.substr(0, kShown);
    m_line.text = withoutMargins(m_rewritten);
    m_line.textOffset.reset();
    size_t end = m_unread.find('\n');
    for (; end == Text::npos; end = m_unread.find('\n')) {
        m_unread.remove_prefix(m_unread.size());
        if (!refill())
            return &m_line;
    }
    m_unread.remove_prefix(end + 1);
    return &m_line;
}

} // namespace tracefin::text
