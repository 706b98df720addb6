#include "model/kernel/last_boot.h"

#include "model/base/failure.h"
#include "model/base/text.h"

#include <fmt/core.h>

#include <charconv>

namespace tracefin {
namespace {

/// The kernel itself, or one module.
struct Image {
    uint64_t text = UINT64_MAX;
    uint64_t first = UINT64_MAX;
    uint64_t last = 0;
    /// To its place in the earlier boot; empty if it was not loaded then.
    std::optional<uint64_t> shift;
};
/// By the name in kallsyms, with its brackets. The kernel's is empty.
using Images = std::map<std::string, Image, std::less<>>;

uint64_t takeAddress(std::string_view& line)
{
    line.remove_prefix(line.starts_with("0x") ? 2 : 0);
    uint64_t address = 0;
    line = {std::from_chars(line.begin(), line.end(), address, 16).ptr, line.end()};
    return address;
}

Images imagesIn(std::string_view kallsyms)
{
    constexpr uint64_t kPageMask = 0xfff;
    Images images;
    while (!kallsyms.empty()) {
        std::string_view line = takeUntil(kallsyms, '\n');
        const uint64_t address = takeAddress(line);
        const std::string_view module = after(line, "\t");
        Image& image = images[std::string(module)];
        if (module.empty() ? line == " T _text" || (line == " T _stext" && image.text == UINT64_MAX)
                           : line.starts_with(" t") || line.starts_with(" T"))
            image.text = std::min(image.text, module.empty() ? address : address & ~kPageMask);
        image.first = module.empty() ? image.text : std::min(image.first, address);
        image.last = std::max(image.last, address);
    }
    return images;
}

/// Lines of "ADDRESS\t[kernel]" and "ADDRESS\tmodule"; before Linux 6.15, "text delta:\tNUMBER".
void readShifts(std::string_view info, Images& images)
{
    while (!info.empty()) {
        std::string_view line = takeUntil(info, '\n');
        if (const auto delta = leadingInteger(after(line, "text delta:"))) {
            images[""].shift = 0 - static_cast<uint64_t>(*delta);
            continue;
        }
        const uint64_t address = takeAddress(line);
        const std::string_view name = trimmed(line);
        const auto image = images.find(name == "[kernel]" ? "" : fmt::format("[{}]", name));
        if (line.starts_with('\t') && image != images.end() && image->second.text != UINT64_MAX)
            image->second.shift = address - image->second.text;
    }
}

} // namespace

void adoptLastBoot(KernelRecording& recording, std::string_view info, bool keepsCurrent)
{
    const std::string current = recording.kallsyms ? attempt("", recording.kallsyms).value_or("") : "";
    Images images = imagesIn(current);
    readShifts(info, images);
    const Image& kernel = images[""];
    if (!kernel.shift)
        return;

    std::string symbols = keepsCurrent ? current + '\n' : "";
    for (std::string_view rest = current; !rest.empty();) {
        std::string_view line = takeUntil(rest, '\n');
        const uint64_t address = takeAddress(line);
        if (const Image& image = images.find(after(line, "\t"))->second;
            image.shift && address >= image.first)
            symbols += fmt::format("{:x}{}\n", address + *image.shift, line);
    }
    recording.kallsyms = [symbols = std::move(symbols)] { return symbols; };

    // Only the kernel's own strings can be found again: nothing says where a module's data lay.
    std::string strings;
    for (std::string_view rest = recording.printkFormats(); !rest.empty();) {
        std::string_view line = takeUntil(rest, '\n');
        const uint64_t address = takeAddress(line);
        strings += fmt::format("{:#x}{}\n", address + *kernel.shift, line);
    }
    const std::string currentStrings = recording.takePrintkFormats();
    recording.addPrintkFormats(keepsCurrent ? currentStrings + strings : strings);

    const uint64_t distance = std::min(*kernel.shift, 0 - *kernel.shift);
    if (keepsCurrent && distance != 0 && (distance <= kernel.last - kernel.first || images.size() > 1))
        recording.warnings.emplace_back(
            "The file has events of two boots, whose addresses may overlap, so some functions may be "
            "misnamed. Extract the persistent buffer alone.");
}

} // namespace tracefin
