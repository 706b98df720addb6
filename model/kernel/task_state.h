#pragma once

#include "model/store/recording.h"

#include <array>

namespace tracefin {

enum class TaskState : uint8_t { Runnable, Sleeping, Uninterruptible, Stopped, Dead };

/// The one place that knows what `sched_switch.prev_state` means, which differs between kernels.
class TaskStateCode {
public:
    /// Goes by the recording's own print format, then by its kernel release, and checks both against its
    /// first switches, because some kernels wrote values that their format misdescribes.
    explicit TaskStateCode(const Recording& recording);

    /// `comm` tells an idle kernel thread from a preempted task on kernels that gave both the same value.
    TaskState decode(int64_t value, std::string_view comm = {}) const
    {
        const auto bits = static_cast<uint64_t>(m_fault == Fault::None ? value : repaired(value, comm));
        return bits < m_states.size() ? m_states[bits] : TaskState::Runnable;
    }
    /// As the kernel prints it: "R+", "S", "D|K".
    std::string letters(int64_t value) const;

    /// For readers of text, which store letters as the numbers that current kernels use.
    static std::optional<int64_t> currentValueOf(std::string_view letters);

private:
    enum class Fault : uint8_t { None, IndexNotMask, ShiftedLeft, RawState };

    int64_t repaired(int64_t value, std::string_view comm) const;

    /// By bit; the next bit and all above it mean "preempted".
    std::string m_letters;
    Fault m_fault = Fault::None;
    std::array<TaskState, 4096> m_states{};
};

/// "FIFO 80", "nice 0" or "deadline" for a priority as events record it.
/// They do not record the policy, so round-robin tasks read as FIFO too.
std::string describePriority(int priority);

constexpr int kDefaultPriority = 120;
constexpr bool isRealTime(int priority)
{
    return priority < 100;
}

} // namespace tracefin
