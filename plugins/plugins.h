#pragma once

#include "model/plugin/plugin.h"

namespace tracefin {

/// Each folder of plugins/ defines `Plugin <folder>Plugin()`; the build finds it.
std::vector<Plugin> builtInPlugins();

} // namespace tracefin
