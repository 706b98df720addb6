#include "model/symbols/frame.h"

#include <fmt/core.h>

#include <memory>

// libiberty would otherwise declare basename, at odds with glibc.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

namespace tracefin {

StackFrame StackFrame::unnamed(std::string_view object, uint64_t offset, bool isKernel)
{
    return {.function = fmt::format("{}+{:#x}", baseName(object), offset),
            .object = std::string(object),
            .isKernel = isKernel};
}

std::string demangled(std::string_view symbol)
{
    std::string name(symbol);
    const std::unique_ptr<char, void (*)(void*)> plain(cplus_demangle(name.c_str(), DMGL_AUTO), std::free);
    return plain ? plain.get() : name;
}

} // namespace tracefin
