#include "plugins/latency/ledger.h"

namespace tracefin::latency {
namespace {

using namespace sched;

constexpr size_t kLongestChain = 8;
constexpr size_t kMostLinks = 32;

/// Lays `top` over `base`, which has no holes.
template <typename Piece>
std::vector<Piece> overlay(const std::vector<Piece>& base, const std::vector<Piece>& top)
{
    std::vector<Piece> result;
    auto cover = top.begin();
    for (const Piece& piece : base) {
        for (Timestamp at = piece.range.start; at < piece.range.end; at = result.back().range.end) {
            while (cover != top.end() && cover->range.end <= at)
                ++cover;
            const bool covered = cover != top.end() && cover->range.start <= at;
            result.push_back(covered ? *cover : piece);
            result.back().range = {at, std::min(piece.range.end, cover == top.end() ? kMaxTime
                                                                 : covered          ? cover->range.end
                                                                                    : cover->range.start)};
        }
    }
    return result;
}

} // namespace

void Ledger::addThread(ThreadId thread, TimeRange range)
{
    m_following.push_back(thread);
    for (Timestamp at = range.start; at < range.end;) {
        const Phase phase = m_labels.schedule().phaseAt(thread, at);
        const TimeRange part{at, std::clamp(phase.range.end, at + 1ns, range.end)};
        addPhase(thread, phase, part);
        at = part.end;
    }
    m_following.pop_back();
}

void Ledger::addPhase(ThreadId thread, const Phase& phase, TimeRange range)
{
    m_crossesLoss |= phase.crossesLoss;
    if (phase.crossesLoss || phase.state == State::Unknown || phase.state == State::Absent) {
        add(Party::Unknown, 0, range);
    } else if (phase.state == State::Running) {
        addCpu(phase.cpu, range);
    } else if (phase.isRunnable()) {
        for (const auto& [cpu, queued] : m_labels.schedule().queuesDuring(thread, phase))
            addCpu(cpu, queued.clippedTo(range), thread);
    } else {
        addSleep(thread, phase, range);
    }
}

void Ledger::addSleep(ThreadId thread, const Phase& phase, TimeRange range)
{
    const Waker& waker = phase.waker;
    const Timestamp woken = phase.range.end;
    const bool byTask =
        waker.thread && waker.context == Waker::Task && !m_labels.threads()[*waker.thread].idleOf;
    if (waker.thread && range.end == woken && m_chain.size() < kMostLinks)
        m_chain.push_back({m_labels.placeOf(waker, woken), {{woken, woken}, thread}});

    if (byTask && m_following.size() < kLongestChain && std::ranges::count(m_following, *waker.thread) == 0) {
        if (m_wakers.size() + 1 == m_following.size() && (m_wakers.empty() || m_wakers.back() == thread))
            m_wakers.push_back(*waker.thread);
        addThread(*waker.thread, range);
    } else if (phase.state == State::Uninterruptible) {
        const irq::Source* source = m_labels.interruptOf(waker, woken);
        add(Party::Device,
            source ? static_cast<uint32_t>(source - m_labels.interrupts().sources.data()) + 1 : 0, range);
    } else {
        add(Party::Sleep, raw(thread), range);
    }
}

std::vector<Ledger::Piece> Ledger::holdersOf(Cpu cpu, TimeRange range) const
{
    const SpanList* tasks = m_labels.schedule().of(cpu);
    std::vector<Piece> pieces{{range, tasks ? Party::Idle : Party::Unknown, 0}};
    const auto lay = [&](const SpanList& spans, const auto& pieceOf) {
        std::vector<Piece> top;
        spans.forEach(range, [&](const Span& span) { top.push_back(pieceOf(span)); });
        pieces = overlay(pieces, top);
    };
    if (tasks) {
        lay(*tasks, [](const Span& span) {
            return span.label == Schedule::kUnknownRunner ? Piece{span.range(), Party::Unknown, 0}
                                                          : Piece{span.range(), Party::Task, span.label - 1};
        });
    }
    const auto& interrupts = m_labels.interrupts().cpus;
    if (const auto found = interrupts.find(cpu); found != interrupts.end()) {
        for (const SpanList& spans : found->second.byDepth)
            lay(spans, [](const Span& span) {
                return Piece{span.range(), Party::Interrupt,
                             static_cast<uint32_t>(irq::Interrupts::sourceOf(span)) + 1};
            });
    }
    return pieces;
}

void Ledger::addCpu(Cpu cpu, TimeRange range, std::optional<ThreadId> waiting)
{
    // In steps, so that an hour of a busy CPU is never in memory at once.
    const Duration step = std::max<Duration>(1s, range.length() / 1024);
    for (Timestamp at = range.start; at < range.end; at += step) {
        for (const Piece& piece : holdersOf(cpu, {at, std::min(at + step, range.end)}))
            add(piece.party, piece.id, piece.range, cpu, waiting);
    }
}

void Ledger::add(Party party, uint32_t id, TimeRange range, Cpu cpu, std::optional<ThreadId> waiting)
{
    Entry& entry =
        m_entries.try_emplace({party, id}, Entry{.party = party, .id = id, .cpu = cpu, .when = range.start})
            .first->second;
    entry.time += range.length();
    if (!waiting || (party != Party::Task && party != Party::Interrupt))
        return;
    if (range.length() >= entry.keeping) {
        entry.kept = *waiting;
        entry.cpu = cpu;
        entry.when = range.start + range.length() / 2;
    }
    entry.keeping += range.length();
}

std::vector<Ledger::Entry> Ledger::entries() const
{
    std::vector<Entry> all;
    all.reserve(m_entries.size());
    for (const auto& [key, entry] : m_entries)
        all.push_back(entry);
    std::ranges::stable_sort(
        all, {}, [](const Entry& entry) { return std::tuple(-entry.time, entry.party, entry.when); });
    return all;
}

Duration Ledger::timeOf(Party party) const
{
    Duration total{};
    for (const auto& [key, entry] : m_entries)
        total += entry.party == party ? entry.time : 0ns;
    return total;
}

Duration Ledger::keptTime() const
{
    Duration total{};
    for (const auto& [key, entry] : m_entries)
        total += entry.keeping;
    return total;
}

std::optional<Ledger::Entry> Ledger::chiefKeeper() const
{
    const auto found =
        std::ranges::max_element(m_entries, {}, [](const auto& each) { return each.second.keeping; });
    return found == m_entries.end() || found->second.keeping == 0ns ? std::nullopt
                                                                    : std::optional(found->second);
}

Culprit Ledger::culpritOf(const Entry& entry) const
{
    const ThreadId thread{entry.id};
    const auto& sources = m_labels.interrupts().sources;
    switch (entry.party) {
    case Party::Task:
        return {"task",
                std::string(m_labels.threads()[thread].nameAt(entry.when)),
                entry.time,
                thread,
                m_labels.priority(thread, entry.when),
                {Ink::Task, entry.id}};
    case Party::Interrupt: {
        const irq::Source& source = sources[entry.id - 1];
        return {.kind = source.kind == irq::Kind::Softirq ? "softirq" : "irq",
                .name = source.name,
                .time = entry.time,
                .look = source.look()};
    }
    case Party::Idle:
        return {.kind = "idle", .name = "idle", .time = entry.time, .look = {Ink::Stopped}};
    case Party::Sleep:
        return {.kind = "sleep",
                .name = std::string(m_labels.threads()[thread].nameAt(entry.when)),
                .time = entry.time,
                .thread = thread,
                .look = {Ink::Stopped}};
    case Party::Device:
        return {.kind = "device",
                .name = entry.id ? sources[entry.id - 1].name : "device",
                .time = entry.time,
                .look = {Ink::Blocked}};
    default:
        return {.kind = "unknown", .name = "unknown", .time = entry.time, .look = {Ink::Unknown}};
    }
}

} // namespace tracefin::latency
