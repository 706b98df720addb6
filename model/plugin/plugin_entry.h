#pragma once

// How Tracefin knows that a shared object was built for it. The API is C++, so a plugin that was compiled
// against any other headers, or another standard library, would misread the objects that it is given.

#include "model/plugin/api_digest.h"
#include "model/plugin/plugin.h"

namespace tracefin {

/// Goes up with each release that changes an installed header.
constexpr uint32_t kPluginApiVersion = 2;

/// The digest of the release's number and its installed headers, mixed with the standard library's ABI.
constexpr uint32_t kPluginLayout = [] {
#ifdef _LIBCPP_ABI_VERSION
    constexpr size_t kLibrary = 100 + _LIBCPP_ABI_VERSION;
#else
    constexpr size_t kLibrary = _GLIBCXX_USE_CXX11_ABI;
#endif
    size_t digest = kApiDigest;
    // The sizes tell a library's debug mode, and flags that pack structs.
    for (const size_t part : {kLibrary, sizeof(std::vector<int>), sizeof(Plugin), sizeof(Lane)})
        digest = 1021 * digest + part;
    return static_cast<uint32_t>(digest);
}();

/// The version stays first in every later one.
struct PluginEntry {
    uint32_t apiVersion;
    uint32_t layout;
    Plugin (*describe)();
};

} // namespace tracefin
