#pragma once

#include "model/calls/calls.h"

namespace tracefin {

struct Call {
    Span span;
    /// How many callers it has.
    uint32_t level = 0;
    /// How many of them the filter shows.
    uint32_t depth = 0;
    bool isShown = true;

    FunctionId function() const { return static_cast<FunctionId>(span.label); }
    bool isAnnotation() const { return function() != FunctionId::Unknown && function() <= FunctionId::Event; }
    bool is(uint32_t bits) const { return (span.detail & bits) != 0 && function() != FunctionId::Event; }
};

/// Visits a thread's calls and annotations that overlap a range, each before its callees.
/// The levels are read side by side, so no call has to store a link to another.
class NestingCursor {
public:
    NestingCursor(const ThreadCalls& calls, TimeRange range, bool withAnnotations);

    bool next(Call& call)
    {
        for (;; --m_level) {
            Level& level = *m_level;
            if (m_annotationStart <= std::min(level.next->start, level.limit) && takeAnnotation(call))
                [[unlikely]]
                return true;
            if (level.next->start < level.limit || (level.lastCallees > 0 && isLastCallee(level))) {
                take(level, call);
                return true;
            }
            if (m_level == m_levels.data())
                return false;
        }
    }

    /// Of the call that `next` gave last.
    void skipCallees(const Call& call) { m_level = &m_levels[call.level]; }

private:
    struct Level {
        const Span* next = nullptr;
        const Span* end = nullptr;
        /// The caller's time, as far as it is in the range.
        Timestamp floor;
        Timestamp limit;
        uint32_t lastCallees = 0;
        uint32_t number = 0;
        const SpanList* spans = nullptr;
        size_t nextPage = 0;
        std::unique_ptr<SpanList::Unpacked> buffer;
    };

    void take(Level& level, Call& call)
    {
        call.span = *level.next;
        call.level = level.number;
        if (++level.next == level.end) [[unlikely]]
            turnPage(level);
        Level& below = *++m_level;
        below.floor = std::max(call.span.start, m_range.start);
        below.limit = std::min(call.span.end(), m_range.end);
        below.lastCallees = CallBits::count(CallBits::LastCallees, call.span.detail);
        if (below.next->start < below.floor) [[unlikely]]
            seek(below);
    }

    bool isLastCallee(Level& level) const;
    bool takeAnnotation(Call& call);
    void passAnnotation();
    static void turnPage(Level& level);
    static void seek(Level& level);

    TimeRange m_range;
    /// One more than the thread has.
    std::vector<Level> m_levels;
    Level* m_level;
    std::span<const Annotation> m_annotations;
    Timestamp m_annotationStart = Timestamp::max();
};

} // namespace tracefin
