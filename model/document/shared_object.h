#pragma once

#include "model/plugin/plugin.h"

namespace tracefin {

/// Throws Failure. What the plugin throws once its results are in use goes to `report`, once.
Plugin loadSharedObject(const std::string& path, const std::function<void(const std::string&)>& report);

} // namespace tracefin
