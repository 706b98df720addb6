#include "model/calls/nesting_cursor.h"

namespace tracefin {
namespace {

/// What a level points to before its first page, and after its last.
constexpr Span kUnread{Timestamp::min()};
constexpr Span kExhausted{Timestamp::max()};

bool isBefore(const Span& span, Timestamp time)
{
    return span.start < time && span.end() <= time;
}

} // namespace

NestingCursor::NestingCursor(const ThreadCalls& calls, TimeRange range, bool withAnnotations)
    : m_range(range), m_levels(calls.levels.size() + 1), m_level(m_levels.data())
{
    for (uint32_t number = 0; number < m_levels.size(); ++number) {
        Level& level = m_levels[number];
        level.number = number;
        level.spans = number < calls.levels.size() ? calls.levels[number].get() : nullptr;
        level.next = level.spans ? &kUnread : &kExhausted;
    }
    m_level->floor = range.start;
    m_level->limit = range.end;
    if (m_level->spans)
        seek(*m_level);
    if (withAnnotations) {
        m_annotations = {
            std::ranges::partition_point(
                calls.annotations, [&](const Annotation& each) { return isBefore(each.span, range.start); }),
            calls.annotations.end()};
        m_annotationStart = m_annotations.empty() ? Timestamp::max() : m_annotations.front().span.start;
    }
}

void NestingCursor::turnPage(Level& level)
{
    if (level.nextPage >= level.spans->pageCount()) {
        level.next = &kExhausted;
        return;
    }
    if (!level.buffer)
        level.buffer = std::make_unique<SpanList::Unpacked>();
    const auto page = level.spans->unpack(level.nextPage++, *level.buffer);
    level.next = page.data();
    level.end = page.data() + page.size();
}

void NestingCursor::seek(Level& level)
{
    if (level.next == &kUnread || level.end[-1].end() < level.floor) {
        level.nextPage = level.spans->pageFrom(level.floor);
        turnPage(level);
    }
    while (isBefore(*level.next, level.floor)) {
        if (++level.next == level.end)
            turnPage(level);
    }
}

bool NestingCursor::isLastCallee(Level& level) const
{
    --level.lastCallees;
    return level.next->range() == TimeRange{level.limit, level.limit} && level.limit < m_range.end;
}

void NestingCursor::passAnnotation()
{
    m_annotations = m_annotations.subspan(1);
    m_annotationStart = m_annotations.empty() ? Timestamp::max() : m_annotations.front().span.start;
}

bool NestingCursor::takeAnnotation(Call& call)
{
    const Timestamp until = std::min(m_level->next->start, m_level->limit);
    for (; m_annotationStart <= until && m_annotationStart < m_range.end; passAnnotation()) {
        const Annotation& annotation = m_annotations.front();
        const bool callerWasSkipped = isBefore(annotation.span, m_level->floor) ||
                                      (annotation.level > m_level->number && m_annotationStart < until);
        if (callerWasSkipped)
            continue;
        const bool isInNextCaller = m_annotationStart == m_level->limit && annotation.span.duration > 0ns;
        if (annotation.level != m_level->number || isInNextCaller)
            return false;
        call.span = annotation.span;
        call.level = annotation.level;
        passAnnotation();
        return true;
    }
    return false;
}

} // namespace tracefin
