#include "model/kernel/task_state.h"

#include "model/base/text.h"
#include "model/kernel/version.h"

#include <fmt/core.h>

namespace tracefin {
namespace {

constexpr std::string_view kCurrentLetters = "SDTtXZPI";
constexpr int64_t kCurrentPreempted = 0x100;
constexpr int64_t kCurrentIdle = 0x80;
constexpr size_t kMostBits = 12;
// The kernel's own bits, which its tracepoint sums up in the ones above.
constexpr int64_t kRawDead = 0x80;
constexpr int64_t kRawKillable = 0x100;
constexpr int64_t kRawIdle = 0x402;
constexpr int64_t kRawLockWait = 0x1000;
constexpr int64_t kRawFreezable = 0x2000;
constexpr int64_t kRawFrozen = 0x8000;

/// Reads the table `{ 1, "S" }, { 2, "D" }` of a print format.
std::string lettersInFormat(std::string_view format)
{
    std::string letters;
    for (std::string_view rest = after(format, "{"); !rest.empty(); rest = after(rest, "{")) {
        const auto bit = static_cast<uint64_t>(leadingInteger(rest).value_or(0));
        const std::string_view name = after(rest, "\"");
        if (!std::has_single_bit(bit) || bit >= 1U << kMostBits || name.empty())
            continue;
        const auto index = static_cast<size_t>(std::countr_zero(bit));
        letters.resize(std::max(letters.size(), index + 1), '?');
        letters[index] = name.front();
    }
    return letters;
}

std::string_view lettersOfVersion(KernelVersion version)
{
    if (version >= KernelVersion{4, 14, 0})
        return kCurrentLetters;
    if (version >= KernelVersion{4, 8, 0})
        return "SDTtXZxKWPNn";
    if (version >= KernelVersion{4, 2, 0})
        return "SDTtXZxKWPN";
    return version >= KernelVersion{3, 9, 0} ? "SDTtZXxKWP" : "SDTtZXxKW";
}

bool isKernelWorker(std::string_view comm)
{
    return comm.starts_with("kworker") || comm.starts_with("rcu");
}

/// What the first switches of a recording show of its encoding.
struct Evidence {
    std::optional<int64_t> idleLeavesWith;
    bool workerLeavesWithEight = false;
    bool workerLeavesAsIdle = false;
    /// A value that no tracepoint has written since Linux 4.14, but a BPF program may.
    bool hasRawState = false;
    /// A value that only kernels before 4.14 wrote.
    bool hasOldState = false;
    /// Every bit that was set in any value.
    int64_t bits = 0;
};

Evidence firstSwitches(const Recording& recording)
{
    constexpr size_t kStreamsSampled = 8;
    Evidence evidence;
    const EventType* type = recording.schema.find("sched_switch");
    Chunk chunk;
    for (size_t stream = 0; type && stream < std::min(recording.streams.size(), kStreamsSampled); ++stream) {
        if (recording.streams[stream].chunkCount == 0)
            continue;
        recording.read(static_cast<StreamId>(stream), 0, chunk);
        const Field& state = type->field("prev_state");
        const Field& pid = type->field("prev_pid");
        const Field& comm = type->field("prev_comm");
        for (const Event& event : chunk.events) {
            if (event.type != type->id())
                continue;
            const int64_t value = state.integer(event);
            if (pid.integer(event, -1) == 0 && value <= 1)
                evidence.idleLeavesWith = value;
            evidence.workerLeavesWithEight |= value == 8 && isKernelWorker(comm.text(event));
            evidence.workerLeavesAsIdle |= value == kCurrentIdle;
            evidence.hasRawState |=
                value == kRawIdle || value == (kRawKillable | 2) || (value & kRawFreezable) != 0;
            evidence.hasOldState |= value == 0x82 || value == 0x400 || value == 0x800 || value == 0x1000;
            evidence.bits |= value;
        }
    }
    return evidence;
}

int64_t reportedValueOf(int64_t raw)
{
    enum : int64_t { Uninterruptible = 2, Exited = 16 };
    if (raw & kRawDead)
        return Exited;
    if ((raw & kRawIdle) == kRawIdle)
        return kCurrentIdle;
    return raw & (kRawLockWait | kRawFrozen) ? Uninterruptible
           : raw == kCurrentPreempted        ? raw
                                             : raw & (kRawDead - 1);
}

TaskState stateOf(std::string_view letters)
{
    const auto has = [&](const char* any) { return letters.find_first_of(any) != std::string_view::npos; };
    if (has("+") || !has("SDTtXZxPIKN"))
        return TaskState::Runnable;
    if (has("XZx"))
        return TaskState::Dead;
    if (has("Tt"))
        return TaskState::Stopped;
    // D with "no load" is how older kernels spell I.
    return has("D") && !has("N") ? TaskState::Uninterruptible : TaskState::Sleeping;
}

} // namespace

TaskStateCode::TaskStateCode(const Recording& recording)
    : m_letters(lettersInFormat(recording.switchPrintFormat))
{
    const auto version = versionOf(recording.kernel);
    const Evidence evidence = firstSwitches(recording);
    const bool mayBeRaw = version ? *version >= KernelVersion{4, 14, 0} : !evidence.hasOldState;
    if (m_letters.empty() && evidence.hasRawState && mayBeRaw) {
        m_letters = kCurrentLetters;
        m_fault = Fault::RawState;
    } else if (m_letters.empty()) {
        // Without a format or a release, only older kernels set the bits above "preempted".
        const bool looksOld = evidence.bits >= 2 * kCurrentPreempted && !evidence.workerLeavesWithEight;
        const KernelVersion guess = !looksOld                ? KernelVersion{6}
                                    : evidence.bits & 0x1000 ? KernelVersion{4, 8}
                                    : evidence.bits & 0x800  ? KernelVersion{4, 2}
                                                             : KernelVersion{3, 9};
        m_letters = lettersOfVersion(version.value_or(guess));
    }
    if (m_letters == kCurrentLetters && m_fault == Fault::None) {
        const auto within = [&](KernelVersion from, KernelVersion to) {
            return version && *version >= from && *version <= to;
        };
        // LTTng works out the state itself.
        const bool shiftedRelease = recording.format != "CTF" &&
                                    (within({4, 14, 64}, {4, 14, 101}) || within({4, 15, 0}, {4, 19, 8}));
        if (evidence.idleLeavesWith ? evidence.idleLeavesWith == 1 : shiftedRelease)
            m_fault = Fault::ShiftedLeft;
        else if (evidence.workerLeavesWithEight ||
                 (within({4, 14, 0}, {4, 14, 63}) && !evidence.workerLeavesAsIdle))
            m_fault = Fault::IndexNotMask;
    }
    const Fault fault = std::exchange(m_fault, Fault::None);
    for (size_t value = 0; value < size_t{1} << m_letters.size(); ++value)
        m_states[value] = stateOf(letters(static_cast<int64_t>(value)));
    m_fault = fault;
}

int64_t TaskStateCode::repaired(int64_t value, std::string_view comm) const
{
    if (m_fault == Fault::RawState)
        return reportedValueOf(value);
    if (m_fault == Fault::IndexNotMask)
        return value < 0 || value > 8 ? kCurrentPreempted : (int64_t{1} << value) >> 1;
    if (m_fault == Fault::ShiftedLeft)
        return value == kCurrentPreempted && !isKernelWorker(comm) ? value : value >> 1;
    return value;
}

std::string TaskStateCode::letters(int64_t value) const
{
    const auto bits = static_cast<uint64_t>(repaired(value, {}));
    std::string text;
    for (size_t bit = 0; bit < m_letters.size(); ++bit) {
        if (bits >> bit & 1)
            text += std::string(text.empty() ? "" : "|") + m_letters[bit];
    }
    return (text.empty() ? "R" : text) + (bits >> m_letters.size() ? "+" : "");
}

std::optional<int64_t> TaskStateCode::currentValueOf(std::string_view letters)
{
    if (letters.empty() || letters.find_first_not_of("RSDTtXZxPIKWNn|+") != std::string_view::npos)
        return std::nullopt;
    if (letters.ends_with('+'))
        return kCurrentPreempted;
    // trace-cmd's plugin prints I as W.
    if (letters == "W" || letters.find('N') != std::string_view::npos)
        return kCurrentIdle;
    int64_t value = 0;
    for (const char letter : letters) {
        if (const size_t bit = kCurrentLetters.find(letter == 'x' ? 'X' : letter);
            bit != std::string_view::npos)
            value |= int64_t{1} << bit;
    }
    return value;
}

std::string describePriority(int priority)
{
    if (priority < 0)
        return "deadline";
    return isRealTime(priority) ? fmt::format("FIFO {}", 99 - priority)
                                : fmt::format("nice {}", priority - kDefaultPriority);
}

} // namespace tracefin
