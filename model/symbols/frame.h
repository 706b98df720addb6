#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tracefin {

/// One level of a sampled stack.
struct StackFrame {
    /// Without a symbol, "libc.so.6+0x27249".
    std::string function;
    /// The path of the program or library, or "[kernel.kallsyms]".
    std::string object;
    /// "mixer.cc:42": where it was executing, and where the function begins. Empty without debug data.
    std::string line;
    std::string definition;
    bool isKernel = false;

    auto operator<=>(const StackFrame&) const = default;

    static StackFrame unknown() { return {"[unknown]", "[unknown]"}; }
    static StackFrame unnamed(std::string_view object, uint64_t offset, bool isKernel);
};

/// What follows the last slash.
inline std::string_view baseName(std::string_view path)
{
    return path.substr(path.rfind('/') + 1);
}

/// Whether it is a library that came with the distribution.
inline bool isSystemLibrary(std::string_view path)
{
    return path == "[vdso]" || (baseName(path).find(".so") != std::string_view::npos &&
                                (path.starts_with("/lib") || path.starts_with("/usr/lib") ||
                                 path.starts_with("/system/") || path.starts_with("/apex/")));
}

/// A C++ or Rust symbol without its parameters, as perf prints it. Other names come back as they are.
std::string demangled(std::string_view symbol);

} // namespace tracefin
