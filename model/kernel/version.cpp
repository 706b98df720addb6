#include "model/kernel/version.h"

#include "model/base/text.h"

namespace tracefin {

std::optional<KernelVersion> versionOf(std::string_view release)
{
    if (!leadingInteger(release))
        return std::nullopt;
    KernelVersion version{};
    for (int64_t& part : version)
        part = leadingInteger(takeUntil(release, '.')).value_or(0);
    return version;
}

} // namespace tracefin
