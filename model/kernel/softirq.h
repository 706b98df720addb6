#pragma once

#include <array>
#include <string_view>

namespace tracefin {

/// By `vec`.
constexpr std::array<std::string_view, 10> kSoftirqNames{"HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                                                         "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU"};

} // namespace tracefin
