// A packed span is a byte of four 2-bit width codes, then four numbers of those widths: the gap since the
// previous span, the duration, the label and the detail. Neither direction needs a branch.

#include "model/tracks/span_list.h"

#include "model/base/bytes.h"

namespace tracefin {
namespace {

using Widths = std::array<uint8_t, 4>;
constexpr Widths kGapWidths{0, 2, 3, 8};
constexpr Widths kDurationWidths{2, 3, 4, 8};
constexpr Widths kIdWidths{0, 1, 2, 4};
constexpr size_t kLongestPacked = 1 + 8 + 8 + 4 + 8;
constexpr size_t kFanOut = 8;

constexpr uint64_t largestOf(unsigned width)
{
    return width == 8 ? ~uint64_t{0} : (uint64_t{1} << 8 * width) - 1;
}

template <const Widths& widths>
unsigned pack(uint8_t*& to, uint64_t number)
{
    const unsigned code = 0U + (number > largestOf(widths[0])) + (number > largestOf(widths[1])) +
                          (number > largestOf(widths[2]));
    std::memcpy(to, &number, sizeof number);
    to += widths[code];
    return code;
}

template <const Widths& widths>
uint64_t unpackNumber(const uint8_t*& from, unsigned code)
{
    static constexpr std::array kMasks{largestOf(widths[0]), largestOf(widths[1]), largestOf(widths[2]),
                                       largestOf(widths[3])};
    const uint64_t number = load<uint64_t>(from) & kMasks[code & 3];
    from += widths[code & 3];
    return number;
}

void extend(SpanList::Summary& summary, const SpanList::Summary& next)
{
    summary.range.end = next.range.end;
    summary.busy += next.busy;
    summary.label = next.longest > summary.longest ? next.label : summary.label;
    summary.longest = std::max(next.longest, summary.longest);
}

} // namespace

void SpanList::append(Arena& arena, const Span& span)
{
    if (m_openLength == 0)
        m_open = {.range = {span.start, span.start}};
    if (m_openLength + kLongestPacked > m_openBytes.size())
        m_openBytes.resize(2 * m_openLength + 2 * kLongestPacked);

    const Timestamp end = span.end();
    uint8_t* const codes = m_openBytes.data() + m_openLength;
    uint8_t* to = codes + 1;
    unsigned widths = pack<kGapWidths>(to, static_cast<uint64_t>(nanos(span.start - m_open.range.end)));
    widths |= pack<kDurationWidths>(to, static_cast<uint64_t>(nanos(span.duration))) << 2;
    widths |= pack<kIdWidths>(to, span.label) << 4;
    widths |= pack<kIdWidths>(to, span.detail) << 6;
    *codes = static_cast<uint8_t>(widths);
    m_openLength += static_cast<size_t>(to - codes);

    // As `extend`, but in a form that compiles without a branch or a wide load of the fresh span.
    const auto length = static_cast<float>(nanos(span.duration));
    const uint32_t isLongest = 0U - static_cast<uint32_t>(length > m_open.longest);
    m_open.range.end = end;
    m_open.busy += span.duration;
    m_open.label = (span.label & isLongest) | (m_open.label & ~isLongest);
    m_open.longest = std::max(m_open.longest, length);
    if (++m_size % kPageSize == 0)
        closePage(arena);
}

void SpanList::closePage(Arena& arena)
{
    uint8_t* bytes = arena.allocate(m_openLength);
    std::memcpy(bytes, m_openBytes.data(), m_openLength);
    m_pages.push_back({m_open, bytes});
    m_openLength = 0;
}

void SpanList::seal(Arena& arena)
{
    if (m_openLength > 0)
        closePage(arena);
    m_openBytes = std::vector<uint8_t>();
    for (size_t count = m_pages.size(); count > kFanOut; count = m_levels.back().size()) {
        std::vector<Summary> level;
        level.reserve(count / kFanOut + 1);
        for (size_t index = 0; index < count; ++index) {
            const Summary& child = m_levels.empty() ? m_pages[index].summary : m_levels.back()[index];
            if (index % kFanOut == 0)
                level.push_back(child);
            else
                extend(level.back(), child);
        }
        m_levels.push_back(std::move(level));
    }
}

size_t SpanList::pageFrom(Timestamp time) const
{
    const auto found =
        std::ranges::lower_bound(m_pages, time, {}, [](const Page& page) { return page.summary.range.end; });
    return static_cast<size_t>(found - m_pages.begin());
}

std::span<const Span> SpanList::unpack(size_t page, Unpacked& buffer) const
{
    const std::span spans(buffer.data(), std::min(kPageSize, m_size - page * kPageSize));
    const uint8_t* from = m_pages[page].bytes;
    Timestamp end = m_pages[page].summary.range.start;
    for (Span& span : spans) {
        const unsigned codes = *from++;
        span.start = end + Duration(unpackNumber<kGapWidths>(from, codes));
        span.duration = Duration(unpackNumber<kDurationWidths>(from, codes >> 2));
        span.label = static_cast<uint32_t>(unpackNumber<kIdWidths>(from, codes >> 4));
        span.detail = static_cast<uint32_t>(unpackNumber<kIdWidths>(from, codes >> 6));
        end = span.end();
    }
    return spans;
}

void SpanList::sketch(TimeRange range, Duration grain,
                      const std::function<void(std::span<const Span>)>& visitSpans,
                      const std::function<void(const Summary&)>& visitSummary) const
{
    Unpacked buffer;
    const auto descend = [&](const auto& self, size_t height, size_t first) -> void {
        const size_t count = height == 0 ? m_pages.size() : m_levels[height - 1].size();
        for (size_t index = first; index < std::min(first + kFanOut, count); ++index) {
            const Summary& summary = height == 0 ? m_pages[index].summary : m_levels[height - 1][index];
            if (summary.range.end < range.start || summary.range.start > range.end)
                continue;
            if (summary.range.length() <= grain)
                visitSummary(summary);
            else if (height == 0)
                visitSpans(unpack(index, buffer));
            else
                self(self, height - 1, index * kFanOut);
        }
    };
    descend(descend, m_levels.size(), 0);
}

std::optional<Span> SpanList::at(Timestamp time) const
{
    const auto span = before(time + 1ns);
    return span && span->end() > time ? span : std::nullopt;
}

std::optional<Span> SpanList::before(Timestamp time) const
{
    const auto next = std::ranges::lower_bound(m_pages, time, {},
                                               [](const Page& page) { return page.summary.range.start; });
    if (next == m_pages.begin())
        return std::nullopt;
    Unpacked buffer;
    const auto spans = unpack(static_cast<size_t>(next - m_pages.begin()) - 1, buffer);
    return *(std::ranges::lower_bound(spans, time, {}, &Span::start) - 1);
}

std::optional<Span> SpanList::from(Timestamp time) const
{
    Unpacked buffer;
    for (size_t page = pageFrom(time); page < m_pages.size(); ++page) {
        const auto spans = unpack(page, buffer);
        if (const auto found = std::ranges::lower_bound(spans, time, {}, &Span::start); found != spans.end())
            return *found;
    }
    return std::nullopt;
}

} // namespace tracefin
