#include "model/kernel/syscall_names.h"

#include "model/base/text.h"
#include "model/kernel/syscall_words.h"

#include <seccomp.h>

namespace tracefin {
namespace {

using SyscallTable = std::map<int64_t, std::string>;

/// Since Linux 5.1, a new call has the same number everywhere. These are newer than libseccomp 2.5.4.
constexpr int kFirstNewSyscall = 451;
constexpr std::string_view kNewSyscalls =
    "cachestat fchmodat2 map_shadow_stack futex_wake futex_wait futex_requeue statmount listmount "
    "lsm_get_self_attr lsm_set_self_attr lsm_list_modules mseal setxattrat getxattrat listxattrat "
    "removexattrat open_tree_attr file_getattr file_setattr";

/// libseccomp's token for what `uname -m` prints, or 0.
uint32_t architectureOf(const std::string& machine)
{
    // MIPS has three numberings, and the name does not say which was used.
    return machine.starts_with("armv")        ? SCMP_ARCH_ARM
           : matchesGlob("i[3-6]86", machine) ? SCMP_ARCH_X86
           : machine.starts_with("mips")      ? 0
                                              : seccomp_arch_resolve_name(machine.c_str());
}

SyscallTable syscallTableOf(uint32_t architecture)
{
    constexpr int kMostSyscalls = 1024;
    SyscallTable names;
    for (int number = 0; number < kMostSyscalls; ++number) {
        const std::unique_ptr<char, void (*)(void*)> name(
            seccomp_syscall_resolve_num_arch(architecture, number), std::free);
        if (name)
            names[number] = name.get();
    }
    std::string_view rest = kNewSyscalls;
    for (int number = kFirstNewSyscall; !rest.empty(); ++number)
        names.try_emplace(number, takeUntil(rest, ' '));
    if (architecture == SCMP_ARCH_X86_64)
        names.insert({{335, "uretprobe"}, {336, "uprobe"}});
    if (architecture == SCMP_ARCH_RISCV64)
        names.insert({258, "riscv_hwprobe"});
    return names;
}

const SyscallTable& syscallTableFor(const Recording& recording)
{
    static std::mutex mutex;
    static std::map<uint32_t, SyscallTable> tables;
    const uint32_t architecture = architectureOf(recording.machine);
    const std::scoped_lock lock(mutex);
    SyscallTable& table = tables[architecture];
    if (table.empty() && architecture != 0)
        table = syscallTableOf(architecture);
    return table;
}

} // namespace

std::map<int64_t, std::string_view> syscallNames(const Recording& recording)
{
    const SyscallTable& table = syscallTableFor(recording);
    return {table.begin(), table.end()};
}

std::string_view syscallName(const Recording& recording, int64_t number)
{
    const SyscallTable& table = syscallTableFor(recording);
    const auto found = table.find(number);
    return found == table.end() ? std::string_view() : found->second;
}

} // namespace tracefin
