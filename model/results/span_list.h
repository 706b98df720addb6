#pragma once

// The container for everything that lasts: a task's turns on a CPU, interrupt handlers, calls.
//
// It assumes that spans arrive in time order and do not overlap; SpanStack sorts those that do into rows. A
// list is appended to by one thread, sealed, and from then on read by any.
//
// Each page of 64 spans stores gaps, durations, labels and details in as few bytes as its largest needs. Each
// run of eight pages, and of eight such runs, has a summary. Drawing descends that tree only until a summary
// is a few pixels wide.

#include "model/base/arena.h"
#include "model/base/raw_vector.h"
#include "model/base/time.h"

#include <array>
#include <functional>
#include <memory>

namespace tracefin {

/// Something that lasts. What `label` and `detail` mean is up to the plugin; small numbers take less room.
/// Zoomed out, only labels survive, so the label must be enough to choose a colour.
struct Span {
    Timestamp start;
    Duration duration{};
    uint32_t label = 0;
    uint32_t detail = 0;

    Timestamp end() const { return start + duration; }
    TimeRange range() const { return {start, end()}; }
    bool operator==(const Span&) const = default;
};

/// Spans in time order that do not overlap, in about 8 bytes each.
class SpanList {
public:
    struct Summary {
        TimeRange range;
        Duration busy{};
        /// Of the longest span.
        float longest = -1;
        uint32_t label = 0;
    };

    /// `span` must not start before the last one ends. `arena` must outlive the list.
    void append(Arena& arena, const Span& span)
    {
        if (m_open.size() == m_open.capacity()) [[unlikely]]
            makeRoom(arena);
        // Member by member: a wide copy of a span that was only just put together would stall.
        Span& added = m_open.emplace_back();
        added.start = span.start;
        added.duration = span.duration;
        added.label = span.label;
        added.detail = span.detail;
    }
    /// Call after the last append and before any reading.
    void seal(Arena& arena);

    size_t size() const { return m_size + m_open.size(); }
    bool empty() const { return size() == 0; }

    /// Visits the spans that overlap `range`, and those of no length within it.
    template <typename Visit>
    void forEach(TimeRange range, const Visit& visit) const
    {
        Unpacked buffer;
        const std::span<const Page> all = pages();
        for (size_t page = pageFrom(range.start);
             page < all.size() && all[page].summary.range.start < range.end; ++page) {
            for (const Span& span : unpack(page, buffer)) {
                if (span.start < range.end && (span.end() > range.start || span.start == range.start))
                    visit(span);
            }
        }
    }
    /// The same, but runs of spans that take no longer than `grain` come as one summary.
    void sketch(TimeRange range, Duration grain, const std::function<void(std::span<const Span>)>& visitSpans,
                const std::function<void(const Summary&)>& visitSummary) const;

    std::optional<Span> at(Timestamp time) const;
    /// The last span that starts before `time`.
    std::optional<Span> before(Timestamp time) const;
    /// The first span that starts at or after `time`.
    std::optional<Span> from(Timestamp time) const;

    // For reading several lists side by side.
    static constexpr size_t kPageSize = 64;
    using Unpacked = std::array<Span, kPageSize>;
    size_t pageCount() const { return (m_size + kPageSize - 1) / kPageSize; }
    /// The first page that ends at or after `time`.
    size_t pageFrom(Timestamp time) const;
    std::span<const Span> unpack(size_t page, Unpacked& buffer) const;

    // For the index on disk, after the list's arena. A list that is loaded stays in that file.
    void save(CacheWriter& writer) const;
    void load(CacheReader& reader);

private:
    struct Page {
        Summary summary;
        /// Where its bytes are, counted from m_stored.
        uintptr_t place = 0;
    };

    std::span<const Page> pages() const { return {m_stored ? m_stored : m_pages.data(), pageCount()}; }
    void makeRoom(Arena& arena);
    void closePage(Arena& arena);

    RawVector<Span> m_open;
    std::vector<Page> m_pages;
    /// Level after level. Each summarises runs of the one below; the first summarises pages.
    std::vector<Summary> m_levels;
    /// In place of those two: the pages and then the levels, in an index on disk.
    const Page* m_stored = nullptr;
    /// Of the pages.
    size_t m_size = 0;
};

} // namespace tracefin
