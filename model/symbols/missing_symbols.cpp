#include "model/symbols/missing_symbols.h"

#include "model/base/text.h"
#include "model/symbols/frame.h"

#include <fmt/core.h>

namespace tracefin {

std::string MissingSymbols::describe() const
{
    return printable(fmt::format("{}{}: {}", object, buildId.empty() ? "" : " (build id " + buildId + ')',
                                 reason == Reason::OtherBuild ? file + " is of another build"
                                 : reason == Reason::Stripped ? file + " is stripped, and has no debug file"
                                                              : "not found"));
}

std::string namesOf(std::span<const MissingSymbols> missing)
{
    constexpr size_t kMostNamed = 4;
    std::vector<std::string> names;
    for (const MissingSymbols& each : missing.first(std::min(missing.size(), kMostNamed)))
        names.push_back(each.object == "[kernel.kallsyms]" ? "the kernel" : printable(baseName(each.object)));
    if (missing.size() > kMostNamed)
        names.push_back(fmt::format("{} more", missing.size() - kMostNamed));
    std::string text;
    for (const std::string& name : names)
        text += (text.empty() ? "" : &name == &names.back() ? " and " : ", ") + name;
    return text;
}

} // namespace tracefin
