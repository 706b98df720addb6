#pragma once

#include "model/results/span_list.h"

#include <utility>

namespace tracefin::sched {

/// Where the Tracker writes its spans. It is the one serial step of a load, and packing them is half of it.
/// So from the first `setAside` on, they wait here for another core.
class SpanLog {
public:
    explicit SpanLog(Arena& arena) : m_arena(arena) {}

    void append(SpanList& list, const Span& span)
    {
        if (m_defers) [[unlikely]]
            defer(list, span.start, span.duration, span.label, span.detail);
        else
            list.append(m_arena, span);
    }
    /// After the list's last span.
    void seal(SpanList& list)
    {
        if (m_defers)
            defer(list, {}, kSeal, 0, 0);
        else
            list.seal(m_arena);
    }

    /// What was set aside before must have been packed.
    void setAside()
    {
        m_defers = true;
        std::swap(m_writing, m_aside);
    }
    /// May run beside `append`.
    void pack()
    {
        for (const auto& [list, span] : m_aside) {
            if (span.duration == kSeal) [[unlikely]]
                list->seal(m_arena);
            else
                list->append(m_arena, span);
        }
        m_aside.clear();
    }

private:
    static constexpr Duration kSeal = Duration::min();

    struct Entry {
        SpanList* list = nullptr;
        Span span;
    };

    [[gnu::noinline]] void defer(SpanList& list, Timestamp start, Duration duration, uint32_t label,
                                 uint32_t detail)
    {
        m_writing.emplace_back() = {&list, {start, duration, label, detail}};
    }

    Arena& m_arena;
    bool m_defers = false;
    // The two belong to different cores, and so share no cache line.
    alignas(64) RawVector<Entry> m_writing;
    alignas(64) RawVector<Entry> m_aside;
};

} // namespace tracefin::sched
