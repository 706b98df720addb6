#include "model/symbols/kallsyms.h"

#include "model/base/text.h"
#include "model/symbols/frame.h"

#include <fmt/format.h>

#include <charconv>
#include <map>

namespace tracefin::symbols {
namespace {

/// "ffffffffc0254000 t vring_interrupt\t[virtio_ring]"
struct KallsymsLine {
    explicit KallsymsLine(std::string_view line) : text(trimmed(line))
    {
        const auto [end, error] = std::from_chars(text.begin(), text.end(), address, 16);
        rest = {end, text.end()};
        const std::string_view symbol = rest.substr(std::min<size_t>(rest.size(), 3));
        const size_t blank = std::min(symbol.find_first_of(" \t"), symbol.size());
        name = symbol.substr(0, blank);
        module = trimmed(symbol.substr(blank));
    }

    std::string_view text;
    uint64_t address = 0;
    /// All after the address.
    std::string_view rest;
    std::string_view name;
    std::string_view module;
};

/// "[snd_pcm]", from that or from "/lib/modules/6.1/snd-pcm.ko.xz".
std::string moduleTag(std::string_view path)
{
    const std::string_view name = baseName(path);
    std::string tag =
        name.starts_with('[') ? std::string(name) : fmt::format("[{}]", name.substr(0, name.find(".ko")));
    std::ranges::replace(tag, '-', '_');
    return tag;
}

} // namespace

std::string kallsymsOfBoot(std::string_view text, const RecordedSystem& system)
{
    std::optional<uint64_t> shift = system.anchorAddress == 0 ? std::optional<uint64_t>(0) : std::nullopt;
    for (std::string_view rest = text; !shift && !rest.empty();) {
        if (const KallsymsLine line(takeUntil(rest, '\n'));
            line.name == system.anchorName && line.address != 0)
            shift = system.anchorAddress - line.address;
    }
    std::map<std::string, Mapping, std::less<>> modules;
    for (const Mapping& mapping : system.modules)
        modules[moduleTag(system.objects[mapping.object].path)] = mapping;
    // A module's lowest symbol is where it was loaded, or a little above that.
    constexpr uint64_t kPage = 4096;
    std::map<std::string_view, uint64_t> lowest;
    std::vector<KallsymsLine> ofModules;

    std::string moved;
    moved.reserve(text.size());
    for (std::string_view rest = shift ? text : ""; !rest.empty();) {
        const KallsymsLine line(takeUntil(rest, '\n'));
        if (line.address == 0 || line.name.empty())
            continue;
        if (line.module.empty() && shift == 0) {
            moved.append(line.text).append(1, '\n');
        } else if (line.module.empty()) {
            fmt::format_to(std::back_inserter(moved), "{:x}{}\n", line.address + *shift, line.rest);
        } else if (shift == 0) {
            ofModules.push_back(line);
            if (line.rest.starts_with(" t") || line.rest.starts_with(" T")) {
                uint64_t& known = lowest.try_emplace(line.module, line.address).first->second;
                known = std::min(known, line.address);
            }
        }
    }
    for (const KallsymsLine& line : ofModules) {
        const auto mapping = modules.find(line.module);
        if (modules.empty() ||
            (mapping != modules.end() && lowest[line.module] - mapping->second.start < kPage))
            fmt::format_to(std::back_inserter(moved), "{:x} t {}\t{}\n", line.address, line.name,
                           line.module);
    }
    return moved;
}

std::string kallsymsOf(ElfFile& vmlinux, uint64_t shift)
{
    std::string text;
    // Of several names for one address, kallsyms has the best first.
    const std::vector<Symbol>& all = vmlinux.functions().all();
    for (auto symbol = all.rbegin(); symbol != all.rend(); ++symbol)
        fmt::format_to(std::back_inserter(text), "{:x} t {}\n", symbol->start + shift, symbol->name);
    if (!all.empty())
        fmt::format_to(std::back_inserter(text), "{:x} t _etext\n", all.back().end + shift);
    return text;
}

} // namespace tracefin::symbols
