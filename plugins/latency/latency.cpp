// Finds the delays in what the sched and irq plugins have seen, and says why they happened.

#include "plugins/latency/findings.h"
#include "plugins/latency/tables.h"
#include "plugins/latency/wording.h"

namespace tracefin {
namespace {

using namespace latency;
using namespace sched;

class Why final : public Explainer {
public:
    explicit Why(const Document& document) : m_document(document), m_labels(document) {}

    std::optional<Explanation> worstDelay(const Scope& scope) const override
    {
        const Schedule& schedule = m_labels.schedule();
        const auto threads = schedule.threadsIn(scope);
        std::optional<Explanation> worst;
        const auto isWorse = [&](TimeRange range) {
            return !worst || range.length() > worst->place.range.length();
        };
        const auto consider = [&](ThreadId thread, const Phase& phase) {
            const auto delay = classifyDelay(m_labels, thread, phase);
            const bool isReal =
                delay && !delay->ledger.crossesLoss() &&
                (!phase.isOpen || (delay->cause() && delay->cause()->party == Ledger::Party::Task));
            if (isReal)
                worst = explanationOf(m_labels, *delay);
        };
        for (const ThreadId thread : threads) {
            schedule.of(thread).waits.forEach(scope.range, [&](const Span& span) {
                if (const Phase phase = Phase::unpacked(span);
                    isWorse(phase.range) && span.start >= scope.range.start && scope.has(phase.cpu))
                    consider(thread, phase.isRunnable() ? phase : schedule.phaseAt(thread, span.start));
            });
        }
        for (const ThreadId thread : threads) {
            for (const TimeRange sleep : possibleLockWaits(m_labels, thread, scope,
                                                           worst ? worst->place.range.length() + 1ns : 1ns)) {
                if (isWorse(sleep))
                    consider(thread, schedule.phaseAt(thread, sleep.start));
            }
        }
        return worst;
    }

    std::optional<Explanation> delayAt(const Scope& scope, Timestamp time) const override
    {
        std::optional<Explanation> best;
        double highest = -1;
        for (const ThreadId thread : m_labels.schedule().threadsIn(scope)) {
            Phase phase = m_labels.schedule().phaseAt(thread, time);
            // A time that was copied from a listing may have been rounded down to the microsecond.
            if (const Phase next = m_labels.schedule().phaseAt(thread, time + 999ns);
                !phase.isRunnable() && next.state != State::Running &&
                !classifyDelay(m_labels, thread, phase))
                phase = next;
            const int priority = m_labels.schedule().of(thread).priorityAt(time).value;
            const double importance = share(phase.range.length(), 1ms) *
                                      urgencyOf(m_document, thread, priority) *
                                      (phase.state == State::Uninterruptible ? 0.05 : 1);
            if (importance <= highest || !scope.has(phase.cpu))
                continue;
            if (const auto delay = classifyDelay(m_labels, thread, phase)) {
                best = explanationOf(m_labels, *delay);
                highest = importance;
            }
        }
        return best;
    }

    std::optional<Explanation> explain(const Place& place) const override
    {
        Ledger ledger(m_labels);
        if (place.thread) {
            const Phase phase = m_labels.schedule().phaseAt(*place.thread, place.range.start);
            if (const auto delay =
                    phase.range == place.range ? classifyDelay(m_labels, *place.thread, phase) : std::nullopt)
                return explanationOf(m_labels, *delay);
            ledger.addThread(*place.thread, place.range);
        } else if (place.cpu) {
            ledger.addCpu(*place.cpu, place.range);
        }
        return ledger.entries().empty() ? std::nullopt
                                        : std::optional(explanationOf(m_labels, place, ledger));
    }

private:
    const Document& m_document;
    TaskLabels m_labels;
};

class LatencyAnalysis final : public Analysis {
public:
    Results finish(const Document& document) override
    {
        Results results{.findings = [&document](const Scope& scope) { return findSpikes(document, scope); }};
        if (std::ranges::any_of(TaskLabels(document).schedule().cpus,
                                [](const auto& spans) { return spans != nullptr; })) {
            results.tables = tableSources(document);
            results.explainer = std::make_shared<Why>(document);
        }
        return results;
    }
};

} // namespace

Plugin latencyPlugin()
{
    return {.name = "latency",
            .description = "Delays, their statistics and their causes",
            .needs = {"sched", "irq"},
            .tables = tableInfos(),
            .runsDuringLoad = true,
            .start = [](const Recording&) { return std::make_unique<LatencyAnalysis>(); }};
}

} // namespace tracefin
