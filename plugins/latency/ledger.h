#pragma once

#include "model/results/finding.h"
#include "plugins/shared/task_labels.h"

namespace tracefin::latency {

/// Splits a stretch of time among those who used it, to the nanosecond.
///
/// Time in a CPU's queue goes to whoever held that CPU, less the interrupts on top of them. Time asleep goes
/// to the waker, by the same rules, which is how a wait for a lock is followed across threads and CPUs.
class Ledger {
public:
    enum class Party : uint8_t { Task, Interrupt, Idle, Sleep, Device, Unknown };

    struct Entry {
        Party party = Party::Unknown;
        /// A ThreadId, or for interrupts and devices the index of a source plus one.
        uint32_t id = 0;
        Duration time{};
        /// The part of `time` in which it kept a thread of the chain from running; whom, where and when.
        Duration keeping{};
        ThreadId kept{};
        Cpu cpu{};
        Timestamp when;
    };

    explicit Ledger(const sched::TaskLabels& labels) : m_labels(labels) {}

    void addThread(ThreadId thread, TimeRange range);
    void addCpu(Cpu cpu, TimeRange range, std::optional<ThreadId> waiting = {});

    /// Largest first.
    std::vector<Entry> entries() const;
    Duration timeOf(Party party) const;
    /// How long tasks and interrupts kept threads of the chain from running, and which of them did so
    /// longest.
    Duration keptTime() const;
    std::optional<Entry> chiefKeeper() const;
    bool crossesLoss() const { return m_crossesLoss; }
    /// The wake-ups that were followed.
    const std::vector<Link>& chain() const { return m_chain; }
    /// The wakers that were followed, nearest first.
    const std::vector<ThreadId>& wakers() const { return m_wakers; }

    Culprit culpritOf(const Entry& entry) const;

private:
    struct Piece {
        TimeRange range;
        Party party;
        uint32_t id;
    };

    void addPhase(ThreadId thread, const sched::Phase& phase, TimeRange range);
    void addSleep(ThreadId thread, const sched::Phase& phase, TimeRange range);
    void add(Party party, uint32_t id, TimeRange range, Cpu cpu = {}, std::optional<ThreadId> waiting = {});
    std::vector<Piece> holdersOf(Cpu cpu, TimeRange range) const;

    const sched::TaskLabels& m_labels;
    std::map<std::pair<Party, uint32_t>, Entry> m_entries;
    std::vector<ThreadId> m_following;
    std::vector<ThreadId> m_wakers;
    std::vector<Link> m_chain;
    bool m_crossesLoss = false;
};

} // namespace tracefin::latency
