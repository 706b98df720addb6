#include "plugins/shared/bus_text.h"

#include "model/base/text.h"

#include <fmt/core.h>

namespace tracefin::bus {

std::string hexOf(Bytes bytes, std::string_view separator)
{
    constexpr std::string_view kDigits = "0123456789abcdef";
    std::string text;
    for (const uint8_t byte : bytes) {
        if (!separator.empty() && !text.empty())
            text += separator;
        text += kDigits[byte >> 4];
        text += kDigits[byte & 15];
    }
    return text;
}

std::string firstBytes(Bytes bytes, size_t length, size_t most)
{
    const size_t shown = std::min(bytes.size(), most);
    return hexOf(bytes.first(shown), " ") + (length > shown ? " …" : "");
}

std::string registerName(const rules::DeviceMap& map, uint64_t address)
{
    const auto found = map.registers.find(address);
    return found == map.registers.end() ? fmt::format("0x{:02x}", address) : found->second;
}

std::string describeRegisters(const rules::DeviceMap& map, bool isRead, uint64_t address, size_t count,
                              const std::function<std::optional<uint64_t>(size_t index)>& valueAt)
{
    constexpr size_t kMostValues = 8;
    std::string text = (isRead ? "read " : "write ") + registerName(map, address);
    for (size_t index = 0; index < count; ++index) {
        const auto value = valueAt(index);
        if (!value || index == kMostValues)
            return count == 1 ? text : fmt::format("{}, … ({} values)", text, count);
        if (index > 0)
            text += ", ";
        if (index > 0 && map.addressStep > 0)
            text += registerName(map, address + index * map.addressStep);
        text += fmt::format("{}0x{:0{}x}", index == 0 || map.addressStep > 0 ? " = " : "", *value,
                            2 * map.valueBytes);
    }
    return text;
}

ByteDump dumpOf(std::string name, Bytes bytes, size_t length, std::optional<EarlierBytes> earlier)
{
    ByteDump dump{std::move(name), {bytes.begin(), bytes.end()}};
    if (bytes.size() < length)
        dump.note = fmt::format("The kernel kept the first {} of {}.", bytes.size(),
                                counted(static_cast<int64_t>(length), "byte"));
    if (earlier && earlier->bytes.size() == bytes.size()) {
        std::ranges::transform(bytes, earlier->bytes, std::back_inserter(dump.marked), std::not_equal_to());
        const auto changed = std::count(dump.marked.begin(), dump.marked.end(), true);
        dump.note += fmt::format("{}{} since the like transfer {} earlier.", dump.note.empty() ? "" : " ",
                                 changed ? counted(changed, "byte") + " changed" : "Unchanged",
                                 formatDuration(earlier->age));
    }
    return dump;
}

Bytes keep(Arena& arena, Bytes bytes)
{
    if (bytes.empty())
        return {};
    uint8_t* copy = arena.allocate(bytes.size());
    std::ranges::copy(bytes, copy);
    return {copy, bytes.size()};
}

} // namespace tracefin::bus
