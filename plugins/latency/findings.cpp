// A delay's importance is its length, times its victim's urgency, times how unusual it is for that victim.
// Only the most important are followed to their cause; those of one cause then fold into one finding.

#include "plugins/latency/findings.h"

#include "model/base/parallel.h"
#include "model/base/statistics.h"
#include "model/base/text.h"
#include "plugins/latency/wording.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace {

using namespace sched;

struct Thresholds {
    /// For a delay that is unusual for its thread.
    Duration unusual;
    /// For one that the thread suffers all the time.
    Duration chronic;
    Duration uninterruptible;
};
constexpr Thresholds kRealTime{250us, 5ms, 10ms};
constexpr Thresholds kOrdinary{10ms, 100ms, 100ms};
constexpr Duration kLongIdleExit = 1ms;
constexpr Duration kLongInterrupt = 1ms;
constexpr Duration kLongSoftirq = 2ms;
constexpr int kTimesTheUsual = 10;
constexpr size_t kFewestForUsual = 5;
constexpr size_t kMostFollowed = 2000;
constexpr size_t kMostFindings = 50;

struct Suspect {
    double importance;
    ThreadId thread;
    Timestamp start;
};

void keepMostImportant(std::vector<Suspect>& suspects)
{
    std::ranges::stable_sort(suspects, std::greater(), &Suspect::importance);
    suspects.resize(std::min(suspects.size(), kMostFollowed));
}

/// Collects findings by cause.
class FindingGroups {
public:
    /// The one of highest `rank` speaks for its cause.
    void add(const std::string& cause, std::pair<int, Duration> rank, double importance,
             const std::function<Finding()>& make)
    {
        const auto [entry, isNew] = m_folds.try_emplace(cause);
        Fold& fold = entry->second;
        const int64_t count = isNew ? 1 : fold.finding.count + 1;
        importance = std::max(importance, fold.finding.importance);
        if (isNew || rank > fold.rank)
            fold = {make(), rank};
        fold.finding.count = count;
        fold.finding.importance = importance;
    }

    std::vector<Finding> take()
    {
        std::vector<Finding> findings;
        findings.reserve(m_folds.size());
        for (auto& [cause, fold] : m_folds)
            findings.push_back(std::move(fold.finding));
        std::ranges::stable_sort(findings, std::greater(), &Finding::importance);
        findings.resize(std::min(findings.size(), kMostFindings));
        return findings;
    }

private:
    struct Fold {
        Finding finding;
        std::pair<int, Duration> rank;
    };
    std::map<std::string, Fold> m_folds;
};

class Search {
public:
    Search(const Document& document, const Scope& scope)
        : m_document(document), m_labels(document), m_scope(scope)
    {
    }

    std::vector<Finding> run()
    {
        const auto threads = m_labels.schedule().threadsIn(m_scope);
        std::vector<std::vector<Suspect>> byThread(threads.size());
        parallelFor(threads.size(), [&](size_t index) { byThread[index] = suspectsOf(threads[index]); });
        std::vector<Suspect> suspects;
        for (const auto& some : byThread)
            suspects.insert(suspects.end(), some.begin(), some.end());
        keepMostImportant(suspects);

        std::vector<std::unique_ptr<Delay>> delays(suspects.size());
        parallelFor(suspects.size(), [&](size_t index) {
            const Suspect& suspect = suspects[index];
            if (auto delay = classifyDelay(m_labels, suspect.thread,
                                           m_labels.schedule().phaseAt(suspect.thread, suspect.start)))
                delays[index] = std::make_unique<Delay>(std::move(*delay));
        });
        for (size_t index = 0; index < delays.size(); ++index) {
            if (delays[index] && isWorthShowing(*delays[index]))
                fold(*delays[index], suspects[index].importance);
        }
        if (!m_scope.threads)
            addLongInterrupts();
        std::vector<Finding> findings = m_folder.take();
        addLosses(findings);
        return findings;
    }

private:
    bool isUrgent(ThreadId thread, int priority) const
    {
        return isRealTime(priority) && !isHousekeeper(m_labels.threads()[thread].name());
    }

    Duration usualDelayOf(ThreadId thread) const
    {
        std::vector<Duration> all;
        m_labels.schedule().forEachDelay(thread, {},
                                         [&](const Phase& phase) { all.push_back(phase.range.length()); });
        return all.size() < kFewestForUsual ? 0ns : percentile(all, 50);
    }

    std::vector<Suspect> suspectsOf(ThreadId thread) const
    {
        const History& history = m_labels.schedule().of(thread);
        std::vector<Suspect> suspects;
        std::optional<Duration> usual;
        const auto consider = [&](TimeRange range, State state) {
            const int priority = history.priorityAt(range.start).value;
            const Thresholds& limits = isUrgent(thread, priority) ? kRealTime : kOrdinary;
            const Duration length = range.length();
            if (length < limits.unusual)
                return;
            double surprise = 1;
            if (state == State::Uninterruptible) {
                // Short ones are followed too, since one may turn out to be an inversion.
                surprise = length < limits.uninterruptible && !isUrgent(thread, priority) ? 0 : 0.05;
            } else if (state != State::Sleeping) {
                usual = usual ? usual : usualDelayOf(thread);
                surprise = length >= kTimesTheUsual * *usual ? 1 : length >= limits.chronic ? 0.1 : 0;
            }
            if (surprise > 0)
                suspects.push_back({share(length, 1ms) * urgencyOf(m_document, thread, priority) * surprise,
                                    thread, range.start});
        };
        history.waits.forEach(m_scope.range, [&](const Span& span) {
            if (span.duration < kRealTime.unusual)
                return;
            const Phase phase = Phase::unpacked(span);
            if ((phase.isRunnable() || phase.state == State::Uninterruptible) && !phase.crossesLoss &&
                span.start >= m_scope.range.start && m_scope.has(phase.cpu))
                consider(phase.range, phase.state);
        });
        for (const TimeRange sleep : possibleLockWaits(m_labels, thread, m_scope, kRealTime.unusual)) {
            // Sleeps are many, and must not crowd out real delays.
            if (classifyDelay(m_labels, thread, m_labels.schedule().phaseAt(thread, sleep.start)))
                consider(sleep, State::Sleeping);
        }
        keepMostImportant(suspects);
        return suspects;
    }

    bool isWorthShowing(const Delay& delay) const
    {
        const auto cause = delay.cause();
        const Duration length = delay.phase.range.length();
        if (!cause || delay.ledger.crossesLoss())
            return false;
        // At the end of a trace, a CPU may simply have stopped recording.
        if (delay.phase.isOpen)
            return delay.phase.isRunnable() && cause->party == Ledger::Party::Task;
        if (delay.kind != Delay::Kind::Uninterruptible)
            return cause->party != Ledger::Party::Idle || length >= kLongIdleExit;
        // msleep is uninterruptible too, and so is a parent's wait in vfork.
        const std::string waker = m_labels.waker(delay.phase.waker, delay.phase.range.end);
        const bool byTimer =
            delay.phase.waker.context != Waker::Task &&
            (waker.find("timer") != std::string::npos || waker.find("TIMER") != std::string::npos);
        const bool byChild = delay.phase.waker.thread &&
                             m_labels.schedule().of(*delay.phase.waker.thread).parent == delay.victim &&
                             delay.phase.waker.context == Waker::Task;
        return length >= kRealTime.uninterruptible && !byTimer && !byChild;
    }

    void fold(const Delay& delay, double importance)
    {
        const Ledger::Entry cause = *delay.cause();
        const Duration length = delay.phase.range.length();
        const int priority = m_labels.schedule().of(delay.victim).priorityAt(delay.phase.range.start).value;
        const bool urgent = isUrgent(delay.victim, priority);
        const Culprit culprit = delay.ledger.culpritOf(cause);
        std::string key = culprit.kind + ' ' + culprit.name;
        if (delay.kind == Delay::Kind::Uninterruptible)
            key = fmt::format("blocked {}", m_labels.threads()[delay.victim].name());
        else if (delay.phase.isRunnable() && cause.time < length / 2)
            key = urgent ? fmt::format("crowd before {}", raw(delay.victim)) : "crowd";
        else if (cause.party == Ledger::Party::Task &&
                 isRealTime(m_labels.schedule().of(ThreadId{cause.id}).priorityAt(cause.when).value))
            key += fmt::format(" {}", raw(m_labels.threads()[ThreadId{cause.id}].pid));
        if (delay.kind == Delay::Kind::Inversion)
            importance = 1.5 * share(length, 1ms) * urgencyOf(m_document, delay.victim, priority);

        m_folder.add(key, {urgent ? 100 - priority : 0, length}, importance, [&] {
            return Finding{std::string(nameOf(delay.kind)), delay.place(), titleOf(m_labels, delay),
                           explanationOf(m_labels, delay).summary};
        });
    }

    void addLongInterrupts()
    {
        const irq::Interrupts& interrupts = m_labels.interrupts();
        irq::forEachHandling(interrupts, m_scope, [&](const irq::Handling& handling) {
            if (handling.self < kLongInterrupt)
                return;
            const irq::Source& source = interrupts.sources[handling.source];
            const bool isSoft = source.kind == irq::Kind::Softirq;
            if (isSoft && handling.self < kLongSoftirq)
                return;
            m_folder.add((isSoft ? "softirq " : "irq ") + source.name, {1, handling.total},
                         share(handling.self, 1ms) * (isSoft ? 5 : 10), [&] {
                             return Finding{
                                 isSoft ? "long_softirq" : "long_interrupt",
                                 {handling.range, std::nullopt, handling.cpu, irq::laneId(handling.cpu)},
                                 "long " + source.label(),
                                 fmt::format("The handler of {} ran for {} on CPU {} at {} s. No task could "
                                             "run there meanwhile.",
                                             source.label(), formatDuration(handling.total),
                                             raw(handling.cpu), formatSeconds(handling.range.start, 6))};
                         });
        });
    }

    void addLosses(std::vector<Finding>& findings) const
    {
        const Trace& trace = m_document.trace();
        Finding finding{.kind = "lost_events", .title = "events lost", .importance = 5, .count = 0};
        for (const Stream& stream : trace.streams()) {
            for (const Gap& gap : stream.gaps) {
                const Place place{gap.range.clippedTo(trace.range()), std::nullopt, trace.cpuOf(gap.stream)};
                if (!gap.isUnloaded && m_scope.has(place) &&
                    (finding.count++ == 0 || place.range.length() > finding.place.range.length()))
                    finding.place = place;
            }
        }
        if (finding.count == 0)
            return;
        int64_t doubtful = 0;
        for (const ThreadId thread : m_labels.schedule().threadsIn(m_scope))
            m_labels.schedule().forEachDelay(thread, m_scope,
                                             [&](const Phase& phase) { doubtful += phase.crossesLoss; });
        finding.summary = fmt::format(
            "Events are missing in {}; the longest lasts {}{}. Left out because they cross a gap: {}.",
            counted(finding.count, "gap"), formatDuration(finding.place.range.length()),
            finding.place.cpu ? fmt::format(" on CPU {}", raw(*finding.place.cpu)) : "",
            counted(doubtful, "delay"));
        findings.push_back(std::move(finding));
    }

    const Document& m_document;
    TaskLabels m_labels;
    const Scope& m_scope;
    FindingGroups m_folder;
};

} // namespace

std::vector<Finding> findSpikes(const Document& document, const Scope& scope)
{
    return Search(document, scope).run();
}

double urgencyOf(const Document& document, ThreadId thread, int priority)
{
    if (!isRealTime(priority))
        return std::exp2((kDefaultPriority - std::min(priority, 139)) / 10.0);
    return isHousekeeper(document.threads()[thread].name()) ? 5 : 200 - std::max(priority, -1);
}

} // namespace tracefin::latency
