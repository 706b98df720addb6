#pragma once

#include "model/document/document.h"
#include "plugins/shared/interrupts.h"
#include "plugins/shared/schedule.h"

namespace tracefin::sched {

/// Puts threads and wakers into words. It names interrupts too, where the irq plugin has seen them.
class TaskLabels {
public:
    explicit TaskLabels(const Document& document);

    const ThreadTable& threads() const { return m_threads; }
    const Schedule& schedule() const { return *m_schedule; }
    const irq::Interrupts& interrupts() const { return *m_interrupts; }

    /// "FIFO 80", or "FIFO 80, inherited".
    std::string priority(ThreadId thread, Timestamp time) const;
    /// "cyclictest-123 (FIFO 80)", or only the label if no event gives its priority.
    std::string task(ThreadId thread, Timestamp time) const;

    /// The task's label, or the interrupt's.
    std::string waker(const Waker& waker, Timestamp time) const;
    /// The interrupt that a wake-up came from, if it did and that was recorded.
    const irq::Source* interruptOf(const Waker& waker, Timestamp time) const;
    Place placeOf(const Waker& waker, Timestamp time) const;

private:
    std::optional<Cpu> cpuOf(ThreadId thread, Timestamp time) const;

    const ThreadTable& m_threads;
    std::shared_ptr<const Schedule> m_schedule;
    std::shared_ptr<const irq::Interrupts> m_interrupts;
};

} // namespace tracefin::sched
