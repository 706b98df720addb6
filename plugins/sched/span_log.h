#pragma once

#include "model/tracks/span_list.h"

#include <utility>

namespace tracefin::sched {

/// Spans that wait to be packed into their lists. The Tracker is the one serial step of a load, and packing
/// would be half of it.
class SpanLog {
public:
    void append(SpanList& list, const Span& span)
    {
        if (m_writing.size == m_writing.entries.size()) [[unlikely]]
            m_writing.entries.resize(2 * m_writing.size + 1024);
        // Member by member: a wide copy of a span that was only just put together would stall.
        Entry& entry = m_writing.entries[m_writing.size++];
        entry.list = &list;
        entry.span.start = span.start;
        entry.span.duration = span.duration;
        entry.span.label = span.label;
        entry.span.detail = span.detail;
    }
    /// After the list's last span.
    void seal(SpanList& list) { append(list, {.duration = kSeal}); }

    /// What was set aside before must have been packed.
    void setAside() { std::swap(m_writing, m_aside); }
    /// May run beside `append`.
    void pack(Arena& arena)
    {
        for (const auto& [list, span] : std::span(m_aside.entries).first(std::exchange(m_aside.size, 0))) {
            if (span.duration == kSeal) [[unlikely]]
                list->seal(arena);
            else
                list->append(arena, span);
        }
    }

private:
    static constexpr Duration kSeal = Duration::min();

    struct Entry {
        SpanList* list = nullptr;
        Span span;
    };
    /// The two belong to different cores, and so share no cache line.
    struct alignas(64) Half {
        std::vector<Entry> entries;
        size_t size = 0;
    };

    Half m_writing;
    Half m_aside;
};

} // namespace tracefin::sched
