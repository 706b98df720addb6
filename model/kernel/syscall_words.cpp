#include "model/kernel/syscall_words.h"

#include "model/base/text.h"

#include <fmt/format.h>

#include <cstring>

namespace tracefin {
namespace {

/// The bits of `choiceMask` hold one of several values, and each other bit is a flag. A name without "=VALUE"
/// has the value after the last choice, or the bit after the last flag.
struct Constants {
    std::string_view prefix;
    uint32_t choiceMask = 0;
    std::string_view choices;
    std::string_view flags;
};

constexpr uint32_t kAllBits = ~0U;
constexpr Constants kOpen{"O_", 3, "RDONLY WRONLY RDWR",
                          "CREAT=0x40 EXCL NOCTTY TRUNC APPEND NONBLOCK DSYNC ASYNC NOATIME=0x40000 CLOEXEC "
                          "SYNC PATH TMPFILE"};
constexpr Constants kFolder{"AT_", kAllBits, "FDCWD=0xffffff9c"};
constexpr Constants kProtection{"PROT_", 0, "NONE", "READ=1 WRITE EXEC"};
constexpr Constants kMapping{"MAP_", 3, "SHARED=1 PRIVATE SHARED_VALIDATE",
                             "FIXED=0x10 ANONYMOUS GROWSDOWN=0x100 DENYWRITE=0x800 POPULATE=0x8000 NONBLOCK "
                             "STACK HUGETLB SYNC FIXED_NOREPLACE"};
constexpr Constants kFutex{
    "FUTEX_", 0x7f,
    "WAIT WAKE FD REQUEUE CMP_REQUEUE WAKE_OP LOCK_PI UNLOCK_PI TRYLOCK_PI WAIT_BITSET "
    "WAKE_BITSET WAIT_REQUEUE_PI CMP_REQUEUE_PI LOCK_PI2",
    "PRIVATE_FLAG=0x80 CLOCK_REALTIME"};
constexpr Constants kClone{
    "CLONE_", 0, "",
    "VM=0x100 FS FILES SIGHAND PIDFD PTRACE VFORK PARENT THREAD NEWNS SYSVSEM SETTLS "
    "PARENT_SETTID CHILD_CLEARTID DETACHED UNTRACED CHILD_SETTID NEWCGROUP NEWUTS NEWIPC "
    "NEWUSER NEWPID NEWNET IO"};
constexpr Constants kFcntl{"F_", kAllBits,
                           "DUPFD GETFD SETFD GETFL SETFL GETLK SETLK SETLKW SETOWN GETOWN OFD_GETLK=36 "
                           "OFD_SETLK OFD_SETLKW DUPFD_CLOEXEC=1030 SETPIPE_SZ GETPIPE_SZ"};
constexpr Constants kClock{"CLOCK_", kAllBits,
                           "REALTIME MONOTONIC PROCESS_CPUTIME_ID THREAD_CPUTIME_ID MONOTONIC_RAW "
                           "REALTIME_COARSE MONOTONIC_COARSE BOOTTIME TAI=11"};
constexpr Constants kTimer{"TIMER_", 0, "", "ABSTIME=1"};
constexpr Constants kSeek{"SEEK_", kAllBits, "SET CUR END DATA HOLE"};
constexpr Constants kAdvice{"MADV_", kAllBits,
                            "NORMAL RANDOM SEQUENTIAL WILLNEED DONTNEED FREE=8 REMOVE DONTFORK DOFORK "
                            "MERGEABLE UNMERGEABLE HUGEPAGE NOHUGEPAGE"};
constexpr Constants kWait{"W", 0, "", "NOHANG=1 UNTRACED CONTINUED=8"};
constexpr Constants kPolicy{"SCHED_", 0xff, "OTHER FIFO RR BATCH IDLE=5 DEADLINE",
                            "RESET_ON_FORK=0x40000000"};
constexpr Constants kLocking{"MCL_", 0, "", "CURRENT=1 FUTURE ONFAULT"};
constexpr Constants kFileLock{"LOCK_", 0, "", "SH=1 EX NB UN"};
constexpr Constants kMessage{"MSG_", 0, "",
                             "OOB=1 PEEK DONTROUTE CTRUNC TRUNC=0x20 DONTWAIT EOR WAITALL ERRQUEUE=0x2000 "
                             "NOSIGNAL MORE"};
constexpr Constants kSignal{
    "SIG", kAllBits,
    "HUP=1 INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD "
    "CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS"};

struct Argument {
    /// A glob.
    const char* call;
    /// As the call's own event names it, and its place in a raw event; -1 where that differs by machine.
    std::string_view name;
    int place;
    const Constants* constants;
};

constexpr std::array kArguments{Argument{"open", "flags", 1, &kOpen},
                                Argument{"openat", "flags", 2, &kOpen},
                                Argument{"open*at*", "dfd", 0, &kFolder},
                                Argument{"*statat", "dfd", 0, &kFolder},
                                Argument{"*", "dfd", -1, &kFolder},
                                Argument{"m[mp][ar][po]*", "prot", 2, &kProtection},
                                Argument{"mmap*", "flags", 3, &kMapping},
                                Argument{"futex", "op", 1, &kFutex},
                                Argument{"futex_time*", "op", 1, &kFutex},
                                Argument{"clone", "clone_flags", -1, &kClone},
                                Argument{"fcntl*", "cmd", 1, &kFcntl},
                                Argument{"clock_*", "which_clock", 0, &kClock},
                                Argument{"clock_nanosleep*", "flags", 1, &kTimer},
                                Argument{"lseek", "whence", 2, &kSeek},
                                Argument{"madvise", "behavior", 2, &kAdvice},
                                Argument{"wait4", "options", 2, &kWait},
                                Argument{"sched_setscheduler", "policy", 1, &kPolicy},
                                Argument{"flock", "cmd", 1, &kFileLock},
                                Argument{"mlockall", "flags", -1, &kLocking},
                                Argument{"sendto", "flags", 3, &kMessage},
                                Argument{"recvfrom", "flags", 3, &kMessage},
                                Argument{"????msg", "flags", 2, &kMessage},
                                Argument{"kill", "sig", 1, &kSignal},
                                Argument{"tgkill", "sig", 2, &kSignal},
                                Argument{"rt_sigaction", "sig", 0, &kSignal}};

/// These number their errors, signals and flags in ways of their own.
bool hasOwnNumbers(const std::string& machine)
{
    return std::ranges::any_of(std::array{"mips", "sparc", "alpha", "parisc"},
                               [&](const char* name) { return machine.starts_with(name); });
}

/// Four bits of open mean something else on each family of machines.
std::string_view openFlagsOf(const std::string& machine)
{
    return machine.empty() ? ""
           : machine.starts_with("arm") || machine.starts_with("aarch")
               ? "DIRECTORY=0x4000 NOFOLLOW DIRECT LARGEFILE"
           : machine.starts_with("ppc") ? "DIRECTORY=0x4000 NOFOLLOW LARGEFILE DIRECT"
                                        : "DIRECT=0x4000 LARGEFILE DIRECTORY NOFOLLOW";
}

template <typename Visit>
void forEachConstant(std::string_view list, bool areBits, const Visit& visit)
{
    for (uint32_t value = 0; !list.empty(); value = areBits ? value << 1 : value + 1) {
        std::string_view entry = takeUntil(list, ' ');
        const std::string_view name = takeUntil(entry, '=');
        value = static_cast<uint32_t>(parseInteger(entry).value_or(value));
        visit(name, value);
    }
}

std::string constantsIn(const Constants& constants, uint32_t value, const std::string& machine)
{
    std::vector<std::string> words;
    uint32_t rest = value;
    forEachConstant(constants.choices, false, [&](std::string_view name, uint32_t choice) {
        if (constants.choiceMask != 0 ? (value & constants.choiceMask) == choice : value == 0) {
            words.push_back(fmt::format("{}{}", constants.prefix, name));
            rest &= ~constants.choiceMask;
        }
    });
    for (const std::string_view flags : {constants.flags, &constants == &kOpen ? openFlagsOf(machine) : ""}) {
        forEachConstant(flags, true, [&](std::string_view name, uint32_t bit) {
            if (std::exchange(rest, rest & ~bit) & bit)
                words.push_back(fmt::format("{}{}", constants.prefix, name));
        });
    }
    if (!words.empty() && rest != 0)
        words.push_back(fmt::format("{:#x}", rest));
    return fmt::format("{}", fmt::join(words, "|"));
}

std::string argumentInWords(const std::string& machine, std::string_view call, std::string_view name,
                            int place, int64_t value)
{
    const auto* argument = std::ranges::find_if(kArguments, [&](const Argument& each) {
        return (name.empty() ? each.place == place : each.name == name) && matchesGlob(each.call, call);
    });
    const bool differs = argument != kArguments.end() && argument->constants == &kLocking &&
                         (machine.empty() || machine.starts_with("ppc"));
    return argument == kArguments.end() || differs || hasOwnNumbers(machine)
               ? ""
               : constantsIn(*argument->constants, static_cast<uint32_t>(value), machine);
}

std::string resultInWords(const std::string& machine, int64_t value)
{
    constexpr int64_t kMostErrors = 4095;
    constexpr int kLastCommonError = 34;
    constexpr int kFirstRestart = 512;
    constexpr std::array kRestarts{"ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND", "ENOIOCTLCMD",
                                   "ERESTART_RESTARTBLOCK"};
    // The text of a 32-bit kernel has no sign.
    const bool isWide = machine.ends_with("64") || machine == "ppc64le" || machine == "s390x";
    if (!isWide && value >> 32 == 0)
        value = static_cast<int32_t>(value);
    if (value >= 0 || value < -kMostErrors)
        return {};
    const auto error = static_cast<int>(-value);
    const char* name = error >= kFirstRestart && error < kFirstRestart + std::ssize(kRestarts)
                           ? kRestarts[static_cast<size_t>(error - kFirstRestart)]
                       : error <= kLastCommonError || !hasOwnNumbers(machine) ? strerrorname_np(error)
                                                                              : nullptr;
    return name ? fmt::format("{} {}", value, name) : std::to_string(value);
}

std::string plainNumber(int64_t value)
{
    constexpr int64_t kLargestDecimal = 0xffff;
    return value >= -kLargestDecimal && value <= kLargestDecimal
               ? std::to_string(value)
               : fmt::format("{:#x}", static_cast<uint64_t>(value));
}

struct Call {
    bool isEntry = false;
    bool isRaw = false;
    std::string name;
};

std::optional<Call> callIn(const Recording& recording, const Event& event)
{
    const EventType& type = recording.schema[event.type];
    std::string_view name = type.name();
    const bool isEntry = name.starts_with("sys_enter");
    if (!isEntry && !name.starts_with("sys_exit"))
        return std::nullopt;
    name.remove_prefix(std::strlen(isEntry ? "sys_enter" : "sys_exit"));
    if (!name.empty())
        return Call{isEntry, false, std::string(name.substr(1))};
    const int64_t number = type.field("id").integer(event, -1);
    const std::string_view known = syscallName(recording, number);
    return Call{isEntry, true, known.empty() ? fmt::format("syscall {}", number) : std::string(known)};
}

} // namespace

std::string syscallFieldInWords(const Recording& recording, const Event& event, const Field& field)
{
    const auto call = callIn(recording, event);
    if (call && call->isRaw && field.name == "args")
        return syscallInWords(recording, event);
    if (!call || !numberIn(field.value(event)))
        return {};
    if (field.name == "id" && call->isRaw)
        return call->name;
    return call->isEntry ? argumentInWords(recording.machine, call->name, field.name, 0, field.integer(event))
           : field.name == "ret" ? resultInWords(recording.machine, field.integer(event))
                                 : "";
}

std::string syscallInWords(const Recording& recording, const Event& event)
{
    const auto call = callIn(recording, event);
    if (!call)
        return {};
    const EventType& type = recording.schema[event.type];
    const auto orPlain = [](const std::string& words, int64_t value) {
        return words.empty() ? plainNumber(value) : words;
    };
    if (const Field& result = type.field("ret"); !call->isEntry) {
        const int64_t value = result.integer(event);
        return numberIn(result.value(event))
                   ? call->name + " = " + orPlain(resultInWords(recording.machine, value), value)
                   : "";
    }
    std::vector<std::string> arguments;
    for (const Field& field : type.fields()) {
        const Value value = field.value(event);
        if (const auto* list = std::get_if<NumberList>(&value); list && call->isRaw) {
            for (int place = 0; const int64_t number : list->numbers)
                arguments.push_back(
                    orPlain(argumentInWords(recording.machine, call->name, {}, place++, number), number));
        } else if (!call->isRaw && field.isIn(event) && field.name != "__syscall_nr" && field.name != "nr") {
            const int64_t number = field.integer(event);
            arguments.push_back(
                field.name + ": " +
                (numberIn(value)
                     ? orPlain(argumentInWords(recording.machine, call->name, field.name, 0, number), number)
                     : toText(value)));
        }
    }
    return fmt::format("{}({})", call->name, fmt::join(arguments, ", "));
}

} // namespace tracefin
