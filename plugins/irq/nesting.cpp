#include "plugins/irq/nesting.h"

namespace tracefin::irq {
namespace {

constexpr size_t kBatchSize = 1024;

int levelOf(Kind kind)
{
    static constexpr std::array kLevels{0, 1, 1, 2, 3};
    return kLevels[slot(kind)];
}

} // namespace

void Nesting::follow(std::span<const Event* const> events)
{
    if (events.front()->type == kGapType)
        return loseEvents();
    while (!events.empty()) {
        const auto batch = events.first(std::min(events.size(), kBatchSize));
        followBatch(batch);
        events = events.subspan(batch.size());
    }
}

[[gnu::flatten]] void Nesting::followBatch(std::span<const Event* const> events)
{
    // Switches matter only while a handler is open. Passing over them without a branch leaves entries and
    // exits in an order that can be predicted.
    std::array<const Event* const*, kBatchSize> others;
    size_t count = 0;
    const size_t switchType = m_switchType;
#pragma GCC unroll 4
    for (const Event* const& event : events) {
        const bool isOther = slot(event->type) != switchType;
        others[count] = &event;
        count += isOther;
    }
    const Event* const* next = events.data();
    for (size_t index = 0; index < count; ++index) {
        const Event* const* other = others[index];
        if ((other != next) & ((m_depth > 0) | m_suspended.has_value())) [[unlikely]]
            followSwitches({next, other});
        if (other != &events.back() && followPair(*other[0], *other[1]))
            other = others[++index];
        else
            followOther(**other);
        next = other + 1;
    }
    followSwitches({next, events.data() + events.size()});
}

[[gnu::noinline]] void Nesting::followSwitches(std::span<const Event* const> events)
{
    for (const Event* event : events)
        switchTasks(event->time, event->pid, Pid{m_layouts[slot(event->type)].keyOf(*event)});
}

/// A short cut for most handlers: they interrupt no other, and their exit comes next.
bool Nesting::followPair(const Event& first, const Event& second)
{
    const Layout& entry = m_layouts[slot(first.type)];
    if (m_depth > 0 || second.type != entry.exitType || entry.kind == Kind::Softirq)
        return false;
    const int32_t key = entry.keyOf(first);
    if (entry.kind != Kind::Vector && key != m_layouts[slot(second.type)].keyOf(second))
        return false;
    m_tracks.byDepth[0].append(
        m_arena, {first.time, second.time - first.time, 2 * m_sources.of(first, entry.kind, key)});
    m_latest = second.time;
    return true;
}

void Nesting::followOther(const Event& event)
{
    const Layout& layout = m_layouts[slot(event.type)];
    const int32_t key = layout.keyOf(event);
    if (layout.role == Role::Exit)
        return leave(event.time, layout.kind, key);
    // A file may describe the switch more than once.
    if (layout.role == Role::Switch) [[unlikely]]
        return switchTasks(event.time, event.pid, Pid{key});
    const uint32_t source = m_sources.of(event, layout.kind, key);
    if (layout.role == Role::Entry) {
        enter(event.time, layout.kind, key, source);
    } else if (layout.role == Role::Raise) {
        raise(event.time, source);
    } else {
        const Duration length = std::clamp(Duration(key), 0ns, Duration(10s));
        enter(std::max(event.time - length, m_latest), layout.kind, key, source);
        close(event.time, false);
    }
}

void Nesting::enter(Timestamp time, Kind kind, int32_t key, uint32_t source)
{
    while (m_depth > 0 && levelOf(top().kind) >= levelOf(kind))
        --m_depth;
    m_stack[m_depth++] = {m_latest = time, source, kind, key};
    if (kind == Kind::Softirq && source < m_raised.size() && m_raised[source] != kMaxTime)
        endRaise(time, source);
}

[[gnu::noinline]] void Nesting::endRaise(Timestamp time, uint32_t source)
{
    const Timestamp raised = std::exchange(m_raised[source], kMaxTime);
    m_tracks.raises[source].append(m_arena, {raised, time - raised});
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
    m_tracks.byDepth[m_depth].append(m_arena, span);
    if (m_depth > 0)
        top().nested += span.duration;
    m_latest = time;
}

[[gnu::noinline]] void Nesting::raise(Timestamp time, uint32_t source)
{
    if (source >= m_raised.size())
        m_raised.resize(source + 1, kMaxTime);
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

std::optional<Interrupts::OnCpu> Nesting::finish()
{
    if (m_tracks.raises.empty() && std::ranges::all_of(m_tracks.byDepth, &SpanList::empty))
        return std::nullopt;
    for (SpanList& spans : m_tracks.byDepth)
        spans.seal(m_arena);
    for (auto& [source, spans] : m_tracks.raises)
        spans.seal(m_arena);
    return std::move(m_tracks);
}

} // namespace tracefin::irq
