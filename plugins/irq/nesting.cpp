#include "plugins/irq/nesting.h"

namespace tracefin::irq {
namespace {

/// A handler is interrupted only by one of a higher level, so there are never more than four.
int levelOf(Kind kind)
{
    constexpr std::array kLevels{0, 1, 1, 2, 3};
    return kLevels[slot(kind)];
}

} // namespace

Interrupts::OnCpu& Nesting::tracks()
{
    if (!m_tracks) [[unlikely]]
        m_tracks = &m_interrupts.cpus[m_cpu];
    return *m_tracks;
}

void Nesting::enter(Timestamp time, size_t source, int64_t key)
{
    const Kind kind = m_interrupts.sources[source].kind;
    while (!m_stack.empty() && levelOf(m_stack.back().kind) >= levelOf(kind))
        m_stack.pop_back();
    Frame& frame = m_stack.emplace_back();
    frame.since = m_latest = time;
    frame.source = source;
    frame.kind = kind;
    frame.key = key;
    if (const auto raised = kind == Kind::Softirq ? m_raised.find(source) : m_raised.end();
        raised != m_raised.end() && raised->second != kDusk) {
        tracks().raises[source].append(m_interrupts.arena, {raised->second, time - raised->second});
        raised->second = kDusk;
    }
}

void Nesting::leave(Timestamp time, Kind kind, int64_t key)
{
    while (!m_stack.empty() && levelOf(m_stack.back().kind) > levelOf(kind))
        m_stack.pop_back();
    if (!m_stack.empty() && m_stack.back().kind == kind && m_stack.back().key == key)
        close(time, false);
}

void Nesting::close(Timestamp time, bool suspended)
{
    const Frame frame = m_stack.back();
    m_stack.pop_back();
    const Span span{frame.since, time - frame.since, static_cast<uint32_t>(2 * frame.source + suspended),
                    static_cast<uint32_t>(std::min<int64_t>(nanos(frame.nested), UINT32_MAX))};
    tracks().byDepth[m_stack.size()].append(m_interrupts.arena, span);
    if (!m_stack.empty())
        m_stack.back().nested += span.duration;
    m_latest = time;
}

void Nesting::add(TimeRange range, size_t source)
{
    enter(std::max(range.start, m_latest), source, 0);
    close(range.end, false);
}

void Nesting::raise(Timestamp time, size_t source)
{
    Timestamp& first = m_raised.try_emplace(source, kDusk).first->second;
    first = std::min(first, time);
}

void Nesting::switchTasks(Timestamp time, Pid previous, Pid next)
{
    // No hard handler spans a switch: any that is still open has lost its exit.
    std::erase_if(m_stack, [](const Frame& frame) { return frame.kind != Kind::Softirq; });
    if (!m_stack.empty()) {
        m_suspended = {previous, m_stack.back()};
        close(time, true);
    } else if (m_suspended && m_suspended->first == next) {
        const Frame& frame = m_suspended->second;
        m_stack.push_back({m_latest = time, frame.source, frame.kind, frame.key});
        m_suspended.reset();
    }
}

void Nesting::loseEvents()
{
    m_stack.clear();
    m_suspended.reset();
    m_raised.clear();
}

void Nesting::seal()
{
    if (!m_tracks)
        return;
    for (SpanList& spans : m_tracks->byDepth)
        spans.seal(m_interrupts.arena);
    for (auto& [source, spans] : m_tracks->raises)
        spans.seal(m_interrupts.arena);
}

} // namespace tracefin::irq
