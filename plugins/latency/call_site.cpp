// Finds where in the kernel a task was: its system call, and the stack or the function in which it blocked.

#include "model/base/text.h"
#include "plugins/latency/cause_inputs.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace {

constexpr std::array kTracerFrames{"trace_*", "__traceiter_*", "perf_trace_*",     "*ftrace*",
                                   "probe_*", "__schedule",    "schedule",         "preempt_schedule*",
                                   "0x*",     "__switch_to",   "event_triggers_*", "stacktrace_trigger",
                                   "[[]*"};
/// Every wait goes through some of these, so they do not say what it was for.
constexpr std::array kWaitFrames{"*schedule*",
                                 "bit_wait*",
                                 "*wait_on_bit*",
                                 "*wait_for_common*",
                                 "wait_for_completion*",
                                 "*wait_bit_common",
                                 "*cond_resched*",
                                 "usleep_range*",
                                 "msleep*"};
constexpr std::array kIoWaitFrames{"io_schedule*", "blk_io_schedule", "wait_for_completion_io*"};

bool matchesAny(std::span<const char* const> globs, const std::string& frame)
{
    return std::ranges::any_of(globs, [&](const char* glob) { return matchesGlob(glob, frame); });
}

/// From "symbol+0x1f", and for perf a tab and the object.
std::string functionIn(std::string_view line)
{
    const std::string_view symbol = trimmed(takeUntil(line, '\t'));
    return std::string(symbol.substr(0, symbol.rfind("+0x")));
}

std::vector<std::string> framesOf(const Recording& recording, const Event& event, const Field& field)
{
    std::vector<std::string> frames;
    const Value value = field.value(event);
    if (const auto* addresses = std::get_if<NumberList>(&value)) {
        for (const int64_t address : addresses->numbers) {
            if (address == 0 || address == -1)
                break;
            if (const std::string_view symbol = recording.symbol(static_cast<uint64_t>(address));
                !symbol.empty())
                frames.emplace_back(symbol);
        }
    } else {
        for (std::string_view rest = field.text(event); !rest.empty();)
            frames.push_back(functionIn(takeUntil(rest, '\n')));
    }
    frames.erase(frames.begin(), std::ranges::find_if(frames, [](const std::string& frame) {
                     return !matchesAny(kTracerFrames, frame);
                 }));
    return frames;
}

} // namespace

std::vector<std::string> CauseInputs::stackOf(const LoggedEvent& event) const
{
    return framesOf(document.trace().recording(), *event,
                    event.field(event.name() == "kernel_stack" ? "caller" : "callchain"));
}

bool CallSite::hasFrame(std::span<const char* const> globs) const
{
    return std::ranges::any_of(stack, [&](const std::string& frame) { return matchesAny(globs, frame); });
}

std::string CallSite::words(std::span<const char* const> skipped) const
{
    const auto frame = std::ranges::find_if(stack, [&](const std::string& each) {
        return !matchesAny(kWaitFrames, each) && !matchesAny(skipped, each);
    });
    if (frame == stack.end())
        return syscallName.empty() ? "" : " in " + call();
    const bool hasCaller = frame + 1 != stack.end() && frame[1] != "kthread";
    const std::string outer = !syscallName.empty() ? " under " + call()
                              : hasCaller          ? " under " + frame[1]
                                                   : "";
    return " in " + *frame + outer;
}

CallSite CauseInputs::siteAt(ThreadId thread, Timestamp time) const
{
    CallSite site;
    // Events of single system calls say nothing of the others, so only an entry counts there.
    const bool hasAll = events.has("sys_enter") && events.has("sys_exit") &&
                        (!m_syscallNames.empty() || !events.has("sys_enter_*"));
    const auto last = lastOf(thread, hasAll ? "sys_enter sys_exit" : "sys_enter_* sys_exit_*", time, 1min);
    if (!last || !last->name().starts_with("sys_enter")) {
        site.isAfterSyscall = last && hasAll;
        return site;
    }
    if (hasAll) {
        const auto name = m_syscallNames.find(last->number("id"));
        site.syscallName =
            name != m_syscallNames.end() ? name->second : fmt::format("system call {}", last->number("id"));
    } else {
        site.syscallName = after(last->name(), "sys_enter_");
        if (!events.has("sys_exit_" + site.syscallName))
            return {};
    }
    site.syscall = last;
    site.evidence.push_back(last->evidence());
    return site;
}

CallSite CauseInputs::siteOf(ThreadId thread, const sched::Phase& sleep) const
{
    const auto [start, end] = sleep.range;
    const Pid pid = pidOf(thread);
    CallSite site = siteAt(thread, start);
    const auto switched = events.first({"sched_switch", {start, start + 1ns}, sleep.cpu});
    if (!switched)
        return site;
    site.evidence.push_back(switched->evidence());
    // ftrace writes the stack as the next event, and perf as a part of the switch.
    const auto stack =
        events.first({"kernel_stack", {start, std::min(end, start + 1ms) + 1ns}, sleep.cpu, pid});
    site.stack = stackOf(stack.value_or(*switched));
    site.isIoWait = site.hasFrame(kIoWaitFrames);
    const auto reason =
        events.first({"sched_blocked_reason", {end, end + 1ms}},
                     [&](const LoggedEvent& event) { return event.number("pid") == raw(pid); });
    if (reason && sleep.state == sched::State::Uninterruptible) {
        site.isIoWait |= reason->number("io_wait", reason->number("iowait")) != 0;
        site.evidence.push_back(reason->evidence());
        if (const std::string caller = functionIn(reason->text("caller"));
            site.stack.empty() && !caller.starts_with("0x"))
            site.stack = {caller};
    }
    return site;
}

} // namespace tracefin::latency
