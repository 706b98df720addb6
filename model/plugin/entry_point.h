#pragma once

// All that a plugin in a shared object needs. docs/plugins.md walks through one.

#include "model/plugin/counter_table.h"
#include "model/plugin/document.h"

namespace tracefin {

/// Goes up with each release that changes an installed header.
constexpr uint32_t kPluginApiVersion = 1;

/// Tells apart builds of one version that would still misread each other, as with another standard library.
constexpr uint32_t kPluginLayout = [] {
    size_t digest = 0;
    for (const size_t size : {sizeof(Plugin), sizeof(Results), sizeof(Lane), sizeof(Details), sizeof(Finding),
                              sizeof(TableSource), sizeof(Field), sizeof(Recording), sizeof(Trace),
                              sizeof(Document), sizeof(Subscription), offsetof(Event, pid)})
        digest = 1021 * digest + size;
    return static_cast<uint32_t>(digest);
}();

/// The version stays first in every later one.
struct PluginEntry {
    uint32_t apiVersion;
    uint32_t layout;
    Plugin (*describe)();
};

} // namespace tracefin

/// Once in a shared object, outside any namespace. `describe` is a function that returns the Plugin.
#define TRACEFIN_PLUGIN(describe)                                                                            \
    extern "C" [[gnu::visibility("default")]] const tracefin::PluginEntry tracefin_plugin{                   \
        tracefin::kPluginApiVersion, tracefin::kPluginLayout, describe};
