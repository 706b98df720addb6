#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace tracefin {

/// An object in which some sampled addresses have no name.
struct MissingSymbols {
    enum class Reason : uint8_t { NotFound, OtherBuild, Stripped };

    std::string object;
    /// Empty if none was recorded.
    std::string buildId;
    Reason reason = Reason::NotFound;
    /// The file that is of another build, or stripped.
    std::string file;
    bool isKernel = false;

    /// "/usr/lib/libc.so.6 (build id f87f…): not found"
    std::string describe() const;
};

/// How a reader's warning about them begins.
constexpr const char* kMissingSymbolsLead = "Symbols are missing for";

/// "the kernel, libc.so.6, mixer and 3 more"
std::string namesOf(std::span<const MissingSymbols> missing);

} // namespace tracefin
