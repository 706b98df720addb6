#include "plugins/irq/nesting.h"

namespace tracefin::irq {
namespace {

int levelOf(Kind kind)
{
    static constexpr std::array kLevels{0, 1, 1, 2, 3};
    return kLevels[slot(kind)];
}

} // namespace

[[gnu::noinline]] uint32_t SourceIndex::add(uint32_t id)
{
    m_indices.resize(std::max<size_t>(m_indices.size(), id + 1), kUnused);
    m_sources.push_back(m_decoder.source(id));
    return m_indices[id] = static_cast<uint32_t>(m_sources.size() - 1);
}

[[gnu::flatten]] size_t Nesting::follow(std::span<const Note> notes)
{
    // Switches matter only while a handler is open. Passing over them without a branch leaves entries and
    // exits in an order that can be predicted.
    std::array<const Note*, 256> others;
    size_t count = 0;
    const Note* end = notes.data();
    const Note* const limit = end + std::min(notes.size(), others.size());
    for (const StreamId stream = end->stream; end < limit && end->stream == stream; ++end) {
        __builtin_prefetch(end + 32); // Another core wrote them.
        others[count] = end;
        count += end->kind != Switched;
    }
    const Note* next = notes.data();
    for (const Note* note : std::span(others).first(count)) {
        if ((note != next) & ((m_depth > 0) | m_suspended.has_value())) [[unlikely]]
            followSwitches({next, note});
        followOther(*note);
        next = note + 1;
    }
    followSwitches({next, end});
    return static_cast<size_t>(end - notes.data());
}

[[gnu::noinline]] void Nesting::followSwitches(std::span<const Note> notes)
{
    for (const Note& note : notes)
        switchTasks(note.time, note.as<Handler>().interrupted, Pid{note.as<Handler>().key});
}

void Nesting::followOther(const Note& note)
{
    const auto kind = static_cast<Kind>(note.detail);
    const auto handler = note.as<Handler>();
    if (note.kind == Entry) {
        enter(note.time, kind, handler);
    } else if (note.kind == Exit) {
        leave(note.time, kind, handler.key);
    } else if (note.kind == Raise) {
        raise(note.time, m_sources.of(handler.source));
    } else if (note.kind == Whole) {
        const Duration length = std::clamp(Duration(handler.key), 0ns, Duration(10s));
        enter(std::max(note.time - length, m_latest), kind, handler);
        close(note.time, false);
    } else {
        loseEvents();
    }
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
    if (kind == Kind::Softirq && source < m_raised.size() && m_raised[source] != kDusk)
        endRaise(time, source);
}

[[gnu::noinline]] void Nesting::endRaise(Timestamp time, uint32_t source)
{
    const Timestamp raised = std::exchange(m_raised[source], kDusk);
    tracks().raises[source].append(m_interrupts.arena, {raised, time - raised});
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

[[gnu::noinline]] void Nesting::raise(Timestamp time, uint32_t source)
{
    if (source >= m_raised.size())
        m_raised.resize(source + 1, kDusk);
    m_raised[source] = std::min(m_raised[source], time);
}

void Nesting::switchTasks(Timestamp time, Pid previous, Pid next)
{
    // No hard handler spans a switch: any that is still open has lost its exit.
    m_depth = m_depth > 0 && m_stack.front().kind == Kind::Softirq ? 1 : 0;
    if (m_depth > 0) {
        m_suspended = {previous, top()};
        close(time, true);
    } else if (m_suspended && m_suspended->first == next) {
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
