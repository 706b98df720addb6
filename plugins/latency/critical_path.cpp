#include "plugins/latency/critical_path.h"

#include <cassert>

namespace tracefin::latency {

using namespace sched;

namespace {

constexpr size_t kLongestChain = 16;
constexpr size_t kMostLinks = 32;
/// The causes look events up for each segment, which takes as long as this many holders do.
constexpr size_t kSegmentCost = 20;
/// Beyond this, a path only tells running from waiting, so that any range is answered in about a second.
constexpr size_t kMostExamined = 20'000;

Segment segmentOf(const CauseInputs& inputs, ThreadId thread, const Phase& phase)
{
    Segment segment{phase.range, thread, phase.cpu, phase};
    if (phase.crossesLoss)
        segment.phase.state = State::Unknown;
    else if (phase.state != State::Running && !phase.isRunnable())
        segment.waking = inputs.wakingOf(thread, phase);
    if (segment.isAsleep() || segment.is(State::Stopped))
        segment.site = inputs.siteOf(thread, phase);
    segment.priority = inputs.priorityAt(thread, phase.range.start);
    return segment;
}

/// Takes the parts of `open` that the claims cover out of it, and returns them as claims.
std::vector<Claim> grant(std::vector<Claim>& claims, std::vector<TimeRange>& open)
{
    if (claims.empty())
        return {};
    std::ranges::stable_sort(claims, {}, [](const Claim& claim) { return claim.range.start; });
    std::vector<Claim> granted;
    std::vector<TimeRange> left;
    auto claim = claims.begin();
    for (TimeRange rest : open) {
        for (; claim != claims.end() && claim->range.start < rest.end; ++claim) {
            const TimeRange part = claim->range.clippedTo(rest);
            if (part.empty())
                continue;
            if (part.start > rest.start)
                left.push_back({rest.start, part.start});
            granted.emplace_back(*claim).range = part;
            rest.start = part.end;
            if (claim->range.end > rest.end)
                break;
        }
        if (!rest.empty())
            left.push_back(rest);
    }
    open = std::move(left);
    return granted;
}

class PathFinder {
public:
    PathFinder(const CauseInputs& inputs, const Habits& habits, const Episode& episode)
        : m_inputs(inputs), m_habits(habits), m_episode(episode)
    {
    }

    CriticalPath run(ThreadId victim)
    {
        if (m_episode.measured)
            followMeasured(victim);
        else
            follow(victim, m_episode.range, {});
        return std::move(m_path);
    }

private:
    struct Granted {
        const Cause* cause = nullptr;
        std::shared_ptr<const Segment> segment;
        Claim claim;
        /// How many threads the chain had then.
        size_t depth = 0;
    };
    /// What a thread inherits from those who wait for it.
    struct Context {
        /// The nearest claim that led here.
        const Granted* outer = nullptr;
        std::optional<ThreadId> lockWaiter;
        bool isInferred = false;
        bool victimIsBlocked = false;
        /// Nothing shows that this thread works for its waiter. It may as well hold a lock of an unknown
        /// kind.
        bool isUnasked = false;
    };

    void follow(ThreadId thread, TimeRange range, const Context& context)
    {
        m_chain.push_back(thread);
        for (Timestamp at = range.start; at < range.end;) {
            const Phase phase = m_inputs.schedule.phaseAt(thread, at);
            const TimeRange part{at, std::clamp(phase.range.end, at + 1ns, range.end)};
            split(segmentOf(m_inputs, thread, phase), part, context);
            at = part.end;
        }
        m_chain.pop_back();
    }

    /// The tracer's word stands in for the schedule: the thread was overdue until it was woken, and then
    /// runnable.
    void followMeasured(ThreadId thread)
    {
        const Measurement& measured = *m_episode.measured;
        const Phase phase = measuredPhase(m_episode);
        m_chain.push_back(thread);
        for (const bool isOverdue : {true, false}) {
            const TimeRange range =
                isOverdue ? TimeRange{m_episode.range.start, m_episode.woken} : phase.range;
            Segment segment{.range = range,
                            .thread = thread,
                            .cpu = measured.cpu,
                            .phase = phase,
                            .isOverdue = isOverdue,
                            .priority = measured.priority,
                            .measured = m_episode.measured};
            segment.phase.state = isOverdue ? State::Sleeping : phase.state;
            for (const Holder& holder : measured.holders) {
                if (holder.range.overlaps(range))
                    segment.holders.emplace_back(holder).range = holder.range.clippedTo(range);
            }
            if (!range.empty())
                examine(std::make_shared<const Segment>(std::move(segment)), {});
        }
    }

    /// A phase is several segments if the thread changed queues, or slept on past its timer.
    void split(Segment segment, TimeRange range, const Context& context)
    {
        const Phase& phase = segment.phase;
        const bool isVictim = m_chain.size() == 1;
        m_path.crossesLoss |= phase.crossesLoss;
        segment.lockWaiter = context.lockWaiter;
        if (!isVictim)
            segment.waiter = m_chain.end()[-2];
        if (const auto waker = segment.waking.task; waker && isVictim)
            segment.isUsual = !m_habits.awaitingFor(*waker).isExceededBy(phase.range.length());
        if (phase.waker.thread && !phase.isRunnable() && range.end == phase.range.end &&
            m_path.links.size() < kMostLinks)
            m_path.links.push_back(
                {m_inputs.labels.placeOf(phase.waker, range.end), {{range.end, range.end}, segment.thread}});

        const auto add = [&](TimeRange part, Cpu cpu, bool isOverdue) {
            auto each = std::make_shared<Segment>(segment);
            each->range = part.clippedTo(range);
            each->cpu = cpu;
            each->isOverdue = isOverdue;
            if (each->range.empty())
                return;
            if (each->awaitsCpu() || each->is(State::Running))
                each->holders = m_inputs.holdersOf(cpu, each->range);
            examine(each, context);
        };
        if (phase.isRunnable()) {
            for (const auto& [cpu, queued] : m_inputs.schedule.queuesDuring(segment.thread, phase))
                add(queued, cpu, false);
            return;
        }
        const TimerWakeup* timer = segment.waking.timer;
        const Timestamp due = isVictim && m_episode.dueIsInferred && phase.range.end == m_episode.woken
                                  ? m_episode.range.start
                              : timer ? std::max(timer->due, phase.range.start)
                                      : phase.range.end;
        add({phase.range.start, due}, phase.cpu, false);
        add({due, phase.range.end}, timer ? timer->cpu : segment.waking.cpu.value_or(phase.cpu), true);
    }

    void examine(const std::shared_ptr<const Segment>& segment, const Context& context)
    {
        m_path.cost += kSegmentCost + segment->holders.size();
        const bool isThorough = ++m_examined <= kMostExamined;
        const auto waker = isThorough ? wakerOf(*segment) : std::nullopt;
        std::vector<TimeRange> open{segment->range};
        std::vector<Granted> granted;
        std::vector<Claim> claims;
        for (const Cause& cause : rankedCauses()) {
            if (open.empty() || (!isThorough && cause.rank > 0))
                continue;
            claims.clear();
            cause.claim(m_inputs, *segment, claims);
            for (Claim& claim : grant(claims, open)) {
                // What no cause accounts for may be explained by what the waker did meanwhile.
                if (cause.rank <= 0 && waker)
                    claim.follow = waker;
                granted.push_back({&cause, segment, claim, m_chain.size()});
            }
        }
        assert(open.empty());
        std::ranges::sort(granted, {}, [](const Granted& each) { return each.claim.range.start; });
        for (const Granted& each : granted)
            pursue(each, context);
    }

    /// On PREEMPT_RT, and under load, a thread runs the softirq in which a timer expires.
    std::optional<ThreadId> wakerOf(const Segment& segment) const
    {
        const Waker& waker = segment.phase.waker;
        if (segment.isOverdue && waker.context == Waker::SoftIrq && waker.thread &&
            m_inputs.isHandlerThread(*waker.thread))
            return waker.thread;
        return segment.isAsleep() ? segment.waking.task : std::nullopt;
    }

    void pursue(const Granted& granted, Context context)
    {
        const Segment& segment = *granted.segment;
        const Claim& claim = granted.claim;
        context.victimIsBlocked |=
            m_chain.size() == 1 && !segment.is(State::Running) && !segment.is(State::Sleeping);
        if (!claim.follow || m_chain.size() == kLongestChain ||
            std::ranges::count(m_chain, *claim.follow) > 0)
            return addStep(granted, context);
        context.isInferred |= segment.waking.isDoubtful || (claim.isLock && claim.isInferred);
        if (granted.cause->rank > 0)
            context.outer = &granted;
        else
            context.isUnasked = !m_inputs.hasAsked(segment.thread, *claim.follow, segment.phase.range.start);
        if (claim.isLock && (!context.lockWaiter ||
                             segment.priority < m_inputs.priorityAt(*context.lockWaiter, claim.range.start)))
            context.lockWaiter = segment.thread;
        follow(*claim.follow, claim.range, context);
    }

    void addStep(const Granted& own, const Context& context)
    {
        const Segment& segment = *own.segment;
        const TimeRange range = own.claim.range;
        // A claim that is only inferred does not survive its holder's going to sleep.
        const bool yields = context.outer && own.cause->rank <= 0 && !segment.is(State::Unknown) &&
                            (!context.outer->claim.isInferred || !segment.isAsleep());
        const Granted& winner = yields ? *context.outer : own;
        const auto [entry, isNew] =
            m_shareOf.try_emplace({winner.cause, winner.claim.blamed, winner.claim.subject,
                                   winner.cause->rank <= 0 ? std::optional(segment.thread) : std::nullopt},
                                  static_cast<uint32_t>(m_path.shares.size()));
        if (isNew)
            m_path.shares.push_back({winner.cause});
        Share& share = m_path.shares[entry->second];
        if (isNew || winner.claim.range.length() > share.claim.range.length()) {
            share.segment = winner.segment;
            share.claim = winner.claim;
            share.chain.assign(m_chain.begin(), m_chain.begin() + static_cast<ptrdiff_t>(winner.depth));
        }
        const bool isInferred =
            winner.claim.isInferred || context.isInferred || (context.isUnasked && winner.cause->rank <= 0);
        share.time += range.length();
        share.inferred += isInferred ? range.length() : 0ns;
        m_path.steps.push_back({range, segment.thread, segment.cpu, segment.phase.state, segment.isOverdue,
                                isInferred,
                                winner.cause->rank > 0 || context.victimIsBlocked || segment.awaitsCpu() ||
                                    segment.is(State::Uninterruptible),
                                entry->second, segment.waking.interrupt});
    }

    const CauseInputs& m_inputs;
    const Habits& m_habits;
    const Episode& m_episode;
    CriticalPath m_path;
    std::vector<ThreadId> m_chain;
    size_t m_examined = 0;
    std::map<std::tuple<const Cause*, std::optional<ThreadId>, uint64_t, std::optional<ThreadId>>, uint32_t>
        m_shareOf;
};

} // namespace

const std::vector<Cause>& rankedCauses()
{
    static const std::vector<Cause> causes = [] {
        std::vector<Cause> all = knownCauses();
        std::ranges::stable_sort(all, std::greater(), &Cause::rank);
        return all;
    }();
    return causes;
}

CriticalPath criticalPathOf(const CauseInputs& inputs, ThreadId victim, const Habits& habits,
                            const Episode& episode)
{
    return PathFinder(inputs, habits, episode).run(victim);
}

bool isClaimed(const CauseInputs& inputs, ThreadId thread, const Phase& sleep, bool isUsual)
{
    Segment segment = segmentOf(inputs, thread, sleep);
    segment.isUsual = isUsual;
    std::vector<Claim> claims;
    for (const Cause& cause : rankedCauses()) {
        if (cause.rank > 0)
            cause.claim(inputs, segment, claims);
    }
    return !claims.empty();
}

} // namespace tracefin::latency
