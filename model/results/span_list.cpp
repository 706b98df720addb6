// A packed span is four numbers: the gap since the previous span, the duration, the label and the detail.
// A page starts with their widths in bytes, which hold for all its spans, so neither direction needs a
// branch.

#include "model/results/span_list.h"

#include "model/base/bytes.h"
#include "model/store/cache_file.h"

#include <cassert>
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

/// Where each level starts among the summaries of a list, and after them where the last one ends.
struct Levels {
    explicit Levels(size_t pageCount)
    {
        for (size_t size = pageCount; size > kFanOut; ++count) {
            size = (size + kFanOut - 1) / kFanOut;
            starts[count + 1] = starts[count] + size;
        }
    }

    size_t summaryCount() const { return starts[count]; }

    size_t count = 0;
    std::array<size_t, 24> starts{};
};

} // namespace

void SpanList::makeRoom(Arena& arena)
{
    // Most lists stay short, so the open page starts small.
    if (m_open.size() == kPageSize)
        closePage(arena);
    else
        m_open.reserve(std::min(2 * m_open.size() + 2, kPageSize));
}

void SpanList::closePage(Arena& arena)
{
    const std::span spans(m_open);
    const Timestamp start = spans.front().start;
    assert(m_size % kPageSize == 0); // Or it has been appended to after sealing.
    assert(m_pages.empty() || m_pages.back().summary.range.end <= start);
    std::array<uint64_t, kPageSize> gaps;
    uint64_t gapBits = 0;
    uint64_t labelAndDetailBits = 0;
    Duration busy{};
    uint64_t durationBits = 0;
    // With its place below it, which spares a branch that cannot be predicted.
    uint64_t longestRank = 0;
    Timestamp end = start;
#pragma GCC unroll 4
    for (size_t index = 0; index < spans.size(); ++index) {
        const Span& span = spans[index];
        assert(span.start >= end && span.duration >= 0ns);
        gapBits |= gaps[index] = static_cast<uint64_t>(nanos(span.start - end));
        labelAndDetailBits |= uint64_t{span.detail} << 32 | span.label;
        busy += span.duration;
        const auto duration = static_cast<uint64_t>(nanos(span.duration));
        durationBits |= duration;
        longestRank = std::max(longestRank, duration * kPageSize + (kPageSize - 1 - index));
        end = span.end();
    }
    const Span& longest = spans[kPageSize - 1 - longestRank % kPageSize];
    const Summary summary{{start, end}, busy, static_cast<float>(nanos(longest.duration)), longest.label};

    // Each number is written whole, and the next one overwrites its top.
    const Widths widths{widthOf(gapBits), widthOf(durationBits), widthOf(labelAndDetailBits & UINT32_MAX),
                        widthOf(labelAndDetailBits >> 32)};
    std::array<uint8_t, sizeof widths + sizeof(Unpacked)> packed;
    std::ranges::copy(widths, packed.begin());
    const size_t durationAt = widths[0];
    const size_t labelAt = durationAt + widths[1];
    const size_t detailAt = labelAt + widths[2];
    const size_t stride = detailAt + widths[3];
    uint8_t* to = packed.data() + sizeof widths;
#pragma GCC unroll 4
    for (size_t index = 0; index < spans.size(); ++index, to += stride) {
        store(to, gaps[index]);
        store(to + durationAt, nanos(spans[index].duration));
        store(to + labelAt, spans[index].label);
        store(to + detailAt, spans[index].detail);
    }
    const auto size = static_cast<size_t>(to - packed.data());
    uint8_t* bytes = arena.allocate(size);
    std::memcpy(bytes, packed.data(), size);
    m_pages.push_back({summary, reinterpret_cast<uintptr_t>(bytes)});
    m_size += m_open.size();
    m_open.clear();
}

void SpanList::seal(Arena& arena)
{
    if (!m_open.empty())
        closePage(arena);
    m_open = RawVector<Span>();
    m_levels.clear();
    if (m_pages.size() <= kFanOut)
        return;
    const Levels levels(m_pages.size());
    m_levels.reserve(levels.summaryCount());
    const auto add = [&](size_t index, const Summary child) {
        if (index % kFanOut == 0)
            m_levels.push_back(child);
        else
            extend(m_levels.back(), child);
    };
    for (size_t index = 0; index < m_pages.size(); ++index)
        add(index, m_pages[index].summary);
    for (size_t level = 0; level + 1 < levels.count; ++level) {
        for (size_t at = levels.starts[level]; at < levels.starts[level + 1]; ++at)
            add(at - levels.starts[level], m_levels[at]);
    }
}

void SpanList::save(CacheWriter& writer) const
{
    static_assert(sizeof(Page) % 8 == 0, "or addData would pad each");
    assert(m_open.empty() && !m_stored);
    writer(m_size);
    if (m_size == 0)
        return;
    const uint64_t table = writer.nextPlace();
    writer(table);
    for (Page page : m_pages) {
        if (!writer.isMeasuring())
            page.place =
                static_cast<uintptr_t>(writer.placeOf(std::bit_cast<const void*>(page.place)) - table);
        writer.addData(&page, sizeof page);
    }
    writer.addData(m_levels.data(), m_levels.size() * sizeof(Summary));
}

void SpanList::load(CacheReader& reader)
{
    reader(m_size);
    if (m_size == 0)
        return;
    uint64_t table = 0;
    reader(table);
    m_stored = reader.dataAt<Page>(table, pageCount()).data();
}

size_t SpanList::pageFrom(Timestamp time) const
{
    assert(m_open.empty()); // Or it has not been sealed.
    const std::span<const Page> all = pages();
    const auto found =
        std::ranges::lower_bound(all, time, {}, [](const Page& page) { return page.summary.range.end; });
    return static_cast<size_t>(found - all.begin());
}

std::span<const Span> SpanList::unpack(size_t page, Unpacked& buffer) const
{
    const std::span spans(buffer.data(), std::min(kPageSize, m_size - page * kPageSize));
    const Page& own = pages()[page];
    const auto* bytes = std::bit_cast<const uint8_t*>(reinterpret_cast<uintptr_t>(m_stored) + own.place);
    Widths widths;
    std::copy_n(bytes, widths.size(), widths.begin());
    const std::array masks{largestOf(widths[0]), largestOf(widths[1]), largestOf(widths[2]),
                           largestOf(widths[3])};
    const uint8_t* from = bytes + sizeof widths;
    const auto take = [&](size_t column) {
        return tracefin::load<uint64_t>(std::exchange(from, from + widths[column])) & masks[column];
    };
    Timestamp end = own.summary.range.start;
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
    const std::span<const Page> all = pages();
    const Levels levels(all.size());
    const Summary* summaries =
        m_stored ? reinterpret_cast<const Summary*>(m_stored + all.size()) : m_levels.data();
    const auto descend = [&](const auto& self, size_t height, size_t first) -> void {
        const size_t start = height == 0 ? 0 : levels.starts[height - 1];
        const size_t count = height == 0 ? all.size() : levels.starts[height] - start;
        for (size_t index = first; index < std::min(first + kFanOut, count); ++index) {
            const Summary& summary = height == 0 ? all[index].summary : summaries[start + index];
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
    descend(descend, levels.count, 0);
}

std::optional<Span> SpanList::at(Timestamp time) const
{
    const auto span = before(time + 1ns);
    return span && span->end() > time ? span : std::nullopt;
}

std::optional<Span> SpanList::before(Timestamp time) const
{
    const std::span<const Page> all = pages();
    const auto next =
        std::ranges::lower_bound(all, time, {}, [](const Page& page) { return page.summary.range.start; });
    if (next == all.begin())
        return std::nullopt;
    Unpacked buffer;
    const auto spans = unpack(static_cast<size_t>(next - all.begin()) - 1, buffer);
    return *(std::ranges::lower_bound(spans, time, {}, &Span::start) - 1);
}

std::optional<Span> SpanList::from(Timestamp time) const
{
    Unpacked buffer;
    for (size_t page = pageFrom(time); page < pageCount(); ++page) {
        const auto spans = unpack(page, buffer);
        if (const auto found = std::ranges::lower_bound(spans, time, {}, &Span::start); found != spans.end())
            return *found;
    }
    return std::nullopt;
}

} // namespace tracefin
