#include "plugins/shared/task_labels.h"

namespace tracefin::sched {
namespace {

template <typename T>
std::shared_ptr<const T> sharedOrEmpty(const Document& document)
{
    const auto found = document.shared<T>();
    return found ? found : std::make_shared<T>();
}

} // namespace

TaskLabels::TaskLabels(const Document& document)
    : m_threads(document.threads()),
      m_schedule(sharedOrEmpty<Schedule>(document)),
      m_interrupts(sharedOrEmpty<irq::Interrupts>(document))
{
}

std::string TaskLabels::priority(ThreadId thread, Timestamp time) const
{
    const auto priority = m_schedule->of(thread).priorityAt(time);
    return describePriority(priority.value) + (priority.isBoost ? ", inherited" : "");
}

std::string TaskLabels::task(ThreadId thread, Timestamp time) const
{
    const bool isKnown = !m_schedule->of(thread).priorities.empty();
    return m_threads[thread].label(time) + (isKnown ? " (" + priority(thread, time) + ')' : "");
}

std::optional<Cpu> TaskLabels::cpuOf(ThreadId thread, Timestamp time) const
{
    const auto run = m_schedule->of(thread).runs.before(time + 1ns);
    return run && run->end() >= time ? static_cast<Cpu>(run->label) : m_threads[thread].idleOf;
}

const irq::Source* TaskLabels::interruptOf(const Waker& waker, Timestamp time) const
{
    const auto cpu = waker.thread && waker.context != Waker::Task ? cpuOf(*waker.thread, time) : std::nullopt;
    return cpu ? m_interrupts->sourceAt(*cpu, time, waker.context == Waker::SoftIrq) : nullptr;
}

std::string TaskLabels::waker(const Waker& waker, Timestamp time) const
{
    if (const irq::Source* source = interruptOf(waker, time))
        return source->label();
    if (waker.context != Waker::Task)
        return waker.context == Waker::HardIrq ? "an interrupt" : "a softirq";
    return waker.thread ? m_threads[*waker.thread].label(time) : "someone unknown";
}

Place TaskLabels::placeOf(const Waker& waker, Timestamp time) const
{
    Place place{{time, time}, waker.thread, waker.thread ? cpuOf(*waker.thread, time) : std::nullopt};
    if (waker.context != Waker::Task || (waker.thread && m_threads[*waker.thread].idleOf))
        place.thread.reset();
    if (interruptOf(waker, time))
        place.lane = irq::laneId(*place.cpu);
    return place;
}

} // namespace tracefin::sched
