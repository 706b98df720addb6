// operator new calls this, so nothing here allocates.

#include "model/base/memory.h"

#include "model/base/file_backing.h"
#include "model/base/text.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include <cstdlib>
#include <new>

namespace tracefin {
namespace {

constexpr int64_t kUnlimited = INT64_MAX / 4;
constexpr size_t kClaimedBetweenLooks = 32 << 20;
constexpr int64_t kReserve = 64 << 20;

thread_local size_t claimedSinceLook = 0;
thread_local bool isExempt = false;

/// The start of a file of /proc or /sys; empty if there is none.
class SmallFile {
public:
    explicit SmallFile(std::string_view first, std::string_view second = {}, std::string_view third = {})
    {
        char* end = m_bytes.data();
        for (const std::string_view part : {first, second, third})
            end += part.copy(end, m_bytes.size() / 4);
        *end = '\0';
        if (const int descriptor = open(m_bytes.data(), O_RDONLY | O_CLOEXEC); descriptor >= 0) {
            m_size =
                static_cast<size_t>(std::max<ssize_t>(read(descriptor, m_bytes.data(), m_bytes.size()), 0));
            close(descriptor);
        }
    }

    std::string_view text() const { return {m_bytes.data(), m_size}; }
    std::optional<int64_t> number(std::string_view key = {}) const
    {
        return leadingInteger(after(text(), key));
    }

private:
    std::array<char, 4096> m_bytes;
    size_t m_size = 0;
};

struct GroupFiles {
    std::string_view key, root, limit, usage, activeCache, inactiveCache;
};

/// A limit may be set on the group or on any above it. Cached files count as used, but give way.
int64_t freeInGroup(const SmallFile& groups, const GroupFiles& files)
{
    std::string_view rest = after(groups.text(), files.key);
    int64_t least = kUnlimited;
    for (std::string_view path = takeUntil(rest, '\n');; path = path.substr(0, path.rfind('/'))) {
        if (const auto limit = SmallFile(files.root, path, files.limit).number();
            limit && *limit < kUnlimited) {
            const SmallFile details(files.root, path, "/memory.stat");
            const int64_t cached = details.number(files.activeCache).value_or(0) +
                                   details.number(files.inactiveCache).value_or(0);
            least = std::min(least,
                             *limit - SmallFile(files.root, path, files.usage).number().value_or(0) + cached);
        }
        if (!path.starts_with('/'))
            return least;
    }
}

int64_t leftUnder(int resource, const SmallFile& process, std::string_view usage)
{
    rlimit limit{};
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur < kUnlimited
               ? std::max<int64_t>(
                     static_cast<int64_t>(limit.rlim_cur) - 1024 * process.number(usage).value_or(0), 0)
               : kUnlimited;
}

int64_t freeBytes(bool countsSwap)
{
    const SmallFile system("/proc/meminfo");
    const SmallFile process("/proc/self/status");
    const SmallFile groups("/proc/self/cgroup");
    const int64_t swap = countsSwap ? system.number("SwapFree:").value_or(0) : 0;
    const int64_t least = std::min(
        {1024 * (system.number("MemAvailable:").value_or(kUnlimited / 1024) + swap),
         freeInGroup(groups, {"0::", "/sys/fs/cgroup", "/memory.max", "/memory.current", "\nactive_file",
                              "\ninactive_file"}),
         freeInGroup(groups, {":memory:", "/sys/fs/cgroup/memory", "/memory.limit_in_bytes",
                              "/memory.usage_in_bytes", "\ntotal_active_file", "\ntotal_inactive_file"}),
         leftUnder(RLIMIT_AS, process, "VmSize:"), leftUnder(RLIMIT_DATA, process, "VmData:")});
    return std::max<int64_t>(least, 0);
}

} // namespace

uint64_t freeMemory()
{
    const char* chosen = std::getenv("TRACEFIN_MEMORY");
    if (const auto megabytes = parseInteger(chosen ? chosen : ""); megabytes > 0 && megabytes < INT32_MAX)
        return static_cast<uint64_t>(*megabytes) * 1'000'000;
    return static_cast<uint64_t>(freeBytes(false));
}

uint64_t freeAddresses()
{
    return static_cast<uint64_t>(leftUnder(RLIMIT_AS, SmallFile("/proc/self/status"), "VmSize:"));
}

void claimMemory(size_t size)
{
    if (size < kClaimedBetweenLooks - claimedSinceLook) [[likely]] {
        claimedSinceLook += size;
        return;
    }
    claimedSinceLook = 0;
    if (!isExempt && size > static_cast<size_t>(std::max<int64_t>(freeBytes(true) - kReserve, 0)))
        throw std::bad_alloc();
}

bool isExemptFromClaims()
{
    return isExempt;
}

void exemptThreadFromClaims()
{
    isExempt = true;
}

} // namespace tracefin
