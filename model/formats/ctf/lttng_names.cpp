#include "model/formats/ctf/lttng_names.h"

#include "model/kernel/version.h"

#include <array>

namespace tracefin::ctf {
namespace {

struct Renaming {
    std::string_view prefix;
    const char* system;
    /// Stands in the place of the prefix.
    const char* replacement;
};

/// The first that fits counts.
constexpr std::array<Renaming, 24> kRenamings{{
    {"sched_", "sched", "sched_"},
    {"irq_softirq_", "irq", "softirq_"},
    {"softirq_", "irq", "softirq_"},
    {"irq_", "irq", "irq_"},
    {"x86_irq_vectors_", "irq_vectors", ""},
    {"x86_exceptions_", "exceptions", ""},
    {"timer_hrtimer_", "timer", "hrtimer_"},
    {"timer_itimer_", "timer", "itimer_"},
    {"hrtimer_", "timer", "hrtimer_"},
    {"timer_", "timer", "timer_"},
    {"block_", "block", "block_"},
    {"syscall_entry_", "syscalls", "sys_enter_"},
    {"syscall_exit_", "syscalls", "sys_exit_"},
    {"compat_syscall_entry_", "syscalls", "sys_enter_"},
    {"compat_syscall_exit_", "syscalls", "sys_exit_"},
    {"power_cpu_", "power", "cpu_"},
    {"power_clock_", "power", "clock_"},
    {"preemptirq_", "preemptirq", ""},
    {"workqueue_", "workqueue", "workqueue_"},
    {"signal_", "signal", "signal_"},
    {"mm_vmscan_", "vmscan", "mm_vmscan_"},
    {"kmem_mm_", "kmem", "mm_"},
    {"jbd2_", "jbd2", "jbd2_"},
    {"lttng_", "lttng", "lttng_"},
}};

/// LTTng has a bit for each letter of the kernel's `rwbs`.
std::string requestLetters(uint64_t bits)
{
    enum : uint16_t {
        Write = 1,
        Discard = 2,
        Read = 4,
        Ahead = 8,
        Sync = 32,
        Meta = 64,
        Secure = 128,
        Flush = 256,
        Fua = 512,
        Preflush = 1024
    };
    constexpr std::array<std::pair<uint16_t, char>, 10> kLetters{{{Preflush, 'F'},
                                                                  {Flush, 'F'},
                                                                  {Write, 'W'},
                                                                  {Discard, 'D'},
                                                                  {Secure, 'E'},
                                                                  {Read, 'R'},
                                                                  {Fua, 'F'},
                                                                  {Ahead, 'A'},
                                                                  {Sync, 'S'},
                                                                  {Meta, 'M'}}};
    std::string letters;
    for (const auto& [bit, letter] : kLetters)
        letters.append((bits & bit) != 0 ? 1 : 0, letter);
    return letters.empty() ? "N" : letters;
}

/// Before 2.11, LTTng went on marking a preemption as kernels before 4.14 had.
uint64_t currentState(uint64_t state, std::string_view release)
{
    constexpr uint64_t kOldPreempted = 0x1000;
    constexpr uint64_t kPreempted = 0x100;
    return state == kOldPreempted && versionOf(release) >= KernelVersion{4, 14, 0} ? kPreempted : state;
}

} // namespace

EventName kernelNameOf(std::string_view lttngName)
{
    if (const size_t colon = lttngName.find(':'); colon < lttngName.size() - 1)
        return {std::string(lttngName.substr(0, colon)), std::string(lttngName.substr(colon + 1))};
    for (const auto& [prefix, system, replacement] : kRenamings) {
        if (lttngName.starts_with(prefix) && lttngName != prefix)
            return {system, replacement + std::string(lttngName.substr(prefix.size()))};
    }
    return {"ctf", std::string(lttngName)};
}

void adoptKernelFields(const EventName& event, std::string_view release, Message& message, std::string& text)
{
    // To LTTng a pid is a process, and a tid a thread.
    static constexpr std::array<std::pair<std::string_view, std::string_view>, 8> kTaskFields{
        {{"tid", "pid"},
         {"prev_tid", "prev_pid"},
         {"next_tid", "next_pid"},
         {"old_tid", "old_pid"},
         {"parent_tid", "parent_pid"},
         {"child_tid", "child_pid"},
         {"parent_pid", "parent_tgid"},
         {"child_pid", "child_tgid"}}};
    constexpr uint64_t kRealTimePriorities = 100;
    const bool isSched = event.system == "sched";
    for (Message::Field& field : message.fields) {
        if (field.isContext || field.kind > Message::Field::Kind::Address)
            continue;
        if (isSched) {
            const auto* renamed =
                std::ranges::find(kTaskFields, field.name, &decltype(kTaskFields)::value_type::first);
            field.name = renamed != kTaskFields.end() ? renamed->second : field.name;
            field.number += field.name.ends_with("prio") ? kRealTimePriorities : 0;
            field.number = field.name == "prev_state" ? currentState(field.number, release) : field.number;
        } else if (field.name == "rwbs" && event.system == "block") {
            field.kind = Message::Field::Kind::Text;
            field.text = text = requestLetters(field.number);
        }
    }
}

} // namespace tracefin::ctf
