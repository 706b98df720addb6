// A packed span is four numbers: the gap since the previous span, the duration, the label and the detail.
// A page starts with their widths in bytes, which hold for all its spans, so neither direction needs a
// branch.

#include "model/tracks/span_list.h"

#include "model/base/bytes.h"

#include <utility>

namespace tracefin {
namespace {

using Widths = std::array<uint8_t, 4>;
constexpr size_t kFanOut = 8;

uint8_t widthOf(uint64_t number)
{
    return static_cast<uint8_t>((std::bit_width(number) + 7) / 8);
}

constexpr uint64_t largestOf(unsigned width)
{
    return width == 8 ? ~uint64_t{0} : (uint64_t{1} << 8 * width) - 1;
}

void extend(SpanList::Summary& summary, const SpanList::Summary& next)
{
    summary.range.end = next.range.end;
    summary.busy += next.busy;
    summary.label = next.longest > summary.longest ? next.label : summary.label;
    summary.longest = std::max(next.longest, summary.longest);
}

} // namespace

void SpanList::closePage(Arena& arena)
{
    const Timestamp start = m_open.front().start;
    std::array<uint64_t, 4> bits{};
    Duration busy{};
    Duration longest(-1);
    uint32_t label = 0;
    Timestamp end = start;
    for (const Span& span : m_open) {
        bits[0] |= static_cast<uint64_t>(nanos(span.start - end));
        bits[1] |= static_cast<uint64_t>(nanos(span.duration));
        bits[2] |= span.label;
        bits[3] |= span.detail;
        busy += span.duration;
        const uint32_t isLongest = 0U - static_cast<uint32_t>(span.duration > longest);
        label = (span.label & isLongest) | (label & ~isLongest);
        longest = std::max(longest, span.duration);
        end = span.end();
    }
    const Summary summary{{start, end}, busy, static_cast<float>(nanos(longest)), label};

    // Each number is written as 8 bytes, whose top the next one overwrites.
    const Widths widths{widthOf(bits[0]), widthOf(bits[1]), widthOf(bits[2]), widthOf(bits[3])};
    std::array<uint8_t, sizeof widths + sizeof(Unpacked) + sizeof(uint64_t)> packed;
    std::ranges::copy(widths, packed.begin());
    uint8_t* to = packed.data() + sizeof widths;
    const auto put = [&](uint64_t number, size_t width) {
        std::memcpy(to, &number, sizeof number);
        to += width;
    };
    end = start;
    for (const Span span : m_open) {
        put(static_cast<uint64_t>(nanos(span.start - end)), widths[0]);
        put(static_cast<uint64_t>(nanos(span.duration)), widths[1]);
        put(span.label, widths[2]);
        put(span.detail, widths[3]);
        end = span.end();
    }
    const auto size = static_cast<size_t>(to - packed.data());
    uint8_t* bytes = arena.allocate(size);
    std::memcpy(bytes, packed.data(), size);
    m_pages.push_back({summary, bytes});
    m_size += m_open.size();
    m_open.clear();
}

void SpanList::seal(Arena& arena)
{
    if (!m_open.empty())
        closePage(arena);
    m_open = std::vector<Span>();
    m_levels.clear();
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
    Widths widths;
    std::copy_n(m_pages[page].bytes, widths.size(), widths.begin());
    const std::array masks{largestOf(widths[0]), largestOf(widths[1]), largestOf(widths[2]),
                           largestOf(widths[3])};
    const uint8_t* from = m_pages[page].bytes + sizeof widths;
    const auto take = [&](size_t column) {
        return load<uint64_t>(std::exchange(from, from + widths[column])) & masks[column];
    };
    Timestamp end = m_pages[page].summary.range.start;
    for (Span& span : spans) {
        span.start = end + Duration(take(0));
        span.duration = Duration(take(1));
        span.label = static_cast<uint32_t>(take(2));
        span.detail = static_cast<uint32_t>(take(3));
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
