#pragma once

#include "model/base/ids.h"

#include <optional>

namespace tracefin::sched {

/// Where a thread runs if the recording does not say, as with `perf record` of one program. It is the highest
/// number that a packed Phase holds, and the Schedule has no spans for it.
constexpr Cpu kUnknownCpu{(1 << 27) - 1};

constexpr std::optional<Cpu> ifKnown(Cpu cpu)
{
    return cpu == kUnknownCpu ? std::nullopt : std::optional(cpu);
}

} // namespace tracefin::sched
