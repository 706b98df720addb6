#include "plugins/irq/nesting.h"

namespace tracefin::irq {
namespace {

int levelOf(Kind kind)
{
    static constexpr std::array kLevels{0, 1, 1, 2, 3};
    return kLevels[slot(kind)];
}

} // namespace

uint32_t SourceIndex::add(uint32_t id)
{
    m_indices.resize(std::max<size_t>(m_indices.size(), id + 1), kUnused);
    m_sources.push_back(m_decoder.source(id));
    return m_indices[id] = static_cast<uint32_t>(m_sources.size() - 1);
}

[[gnu::flatten]] size_t Nesting::follow(std::span<const Note> notes)
{
    const StreamId stream = notes.front().stream;
    size_t count = 0;
    for (; count < notes.size() && notes[count].stream == stream; ++count) {
        const Note& note = notes[count];
        const auto kind = static_cast<Kind>(note.detail);
        if (note.kind == Switched) {
            if (m_depth > 0 || m_suspended) [[unlikely]]
                switchTasks(note.time, note.as<Switch>());
        } else if (note.kind == Entry) {
            enter(note.time, kind, note.as<Handler>());
        } else if (note.kind == Exit) {
            leave(note.time, kind, note.as<Handler>().key);
        } else if (note.kind == Raise) {
            raise(note.time, m_sources.of(note.as<Handler>().source));
        } else if (note.kind == Whole) {
            const Duration length = std::clamp(Duration(note.as<Handler>().key), 0ns, Duration(10s));
            enter(std::max(note.time - length, m_latest), kind, note.as<Handler>());
            close(note.time, false);
        } else {
            loseEvents();
        }
    }
    return count;
}

Interrupts::OnCpu& Nesting::tracks()
{
    if (!m_tracks) [[unlikely]]
        m_tracks = &m_interrupts.cpus[m_cpu];
    return *m_tracks;
}

void Nesting::enter(Timestamp time, Kind kind, Handler handler)
{
    const uint32_t source = m_sources.of(handler.source);
    while (m_depth > 0 && levelOf(top().kind) >= levelOf(kind))
        --m_depth;
    m_stack[m_depth++] = {m_latest = time, source, kind, handler.key};
    if (kind == Kind::Softirq && source < m_raised.size() && m_raised[source] != kDusk) {
        const Timestamp raised = std::exchange(m_raised[source], kDusk);
        tracks().raises[source].append(m_interrupts.arena, {raised, time - raised});
    }
}

void Nesting::leave(Timestamp time, Kind kind, int64_t key)
{
    while (m_depth > 0 && levelOf(top().kind) > levelOf(kind))
        --m_depth;
    if (m_depth > 0 && top().kind == kind && top().key == key)
        close(time, false);
}

void Nesting::close(Timestamp time, bool suspended)
{
    const Frame& frame = m_stack[--m_depth];
    const Span span{frame.since, time - frame.since, 2 * frame.source + suspended,
                    static_cast<uint32_t>(std::min<int64_t>(nanos(frame.nested), UINT32_MAX))};
    tracks().byDepth[m_depth].append(m_interrupts.arena, span);
    if (m_depth > 0)
        top().nested += span.duration;
    m_latest = time;
}

void Nesting::raise(Timestamp time, uint32_t source)
{
    if (source >= m_raised.size())
        m_raised.resize(source + 1, kDusk);
    m_raised[source] = std::min(m_raised[source], time);
}

void Nesting::switchTasks(Timestamp time, Switch tasks)
{
    // No hard handler spans a switch: any that is still open has lost its exit.
    m_depth = m_depth > 0 && m_stack.front().kind == Kind::Softirq ? 1 : 0;
    if (m_depth > 0) {
        m_suspended = {tasks.previous, top()};
        close(time, true);
    } else if (m_suspended && m_suspended->first == tasks.next) {
        const Frame& frame = m_suspended->second;
        m_stack[m_depth++] = {m_latest = time, frame.source, frame.kind, frame.key};
        m_suspended.reset();
    }
}

void Nesting::loseEvents()
{
    m_depth = 0;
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
