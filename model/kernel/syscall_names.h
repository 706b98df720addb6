#pragma once

#include "model/store/recording.h"

namespace tracefin {

/// By number, for the machine that made the recording. Empty if it does not say which that is.
std::map<int64_t, std::string_view> syscallNames(const Recording& recording);

} // namespace tracefin
