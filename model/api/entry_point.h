#pragma once

// All that a plugin in a shared object needs. docs/plugins.md walks through one.

#include "model/document/document.h"
#include "model/plugin/plugin_entry.h"
#include "model/results/counter_table.h"

/// Once in a shared object, outside any namespace. `describe` is a function that returns the Plugin.
#define TRACEFIN_PLUGIN(describe)                                                                            \
    extern "C" [[gnu::visibility("default")]] const tracefin::PluginEntry tracefin_plugin{                   \
        tracefin::kPluginApiVersion, tracefin::kPluginLayout, describe};
