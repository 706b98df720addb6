#pragma once

#include "model/view/saved_view.h"

#include <nlohmann/json_fwd.hpp>

namespace tracefin {

/// From a KernelShark session, or a filter file, which gives a view without sources. Throws if it is neither.
SavedView importKernelShark(const nlohmann::json& json);

} // namespace tracefin
