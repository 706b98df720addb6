#include "model/rules/devices.h"

#include "model/base/text.h"
#include "model/rules/section.h"

#include <fmt/core.h>

namespace tracefin::rules {
namespace {

void readNames(Section& section, std::string_view table, const char* noun, DeviceMap& map)
{
    section.forEachTable(table, [&](Section& names) {
        for (const std::string& key : names.keys()) {
            const auto address = parseInteger(key);
            if (!address || static_cast<uint64_t>(*address) >> map.addressBits != 0)
                names.fail(key, fmt::format("{} is no {} of {} bits", key, noun, map.addressBits));
            map.registers[static_cast<uint64_t>(*address)] = names.text(key, "");
        }
    });
}

void readValues(Section& section, DeviceMap& map)
{
    map.valueBytes = section.number("value_bytes", 1, 1, 8);
    map.littleEndian = section.flag("little_endian", false);
    map.addressStep = section.number("address_step", 1, 0, 8);
    readNames(section, "registers", "address", map);
}

DeviceMap mapIn(Section& section, std::string_view prefix, const char* example)
{
    const std::string device = section.text("device", "");
    if (device.empty())
        section.fail("device", fmt::format("it needs a device, as in device = \"{}\"", example));
    return {std::string(prefix) + device, section.text("title", "")};
}

DeviceMap spiMapIn(Section& section)
{
    DeviceMap map = mapIn(section, kSpiSection, "spi0.1");
    map.kind = static_cast<DeviceMap::Kind>(section.choice("protocol", {"registers", "nor", "none"}));
    if (map.kind != DeviceMap::Kind::Registers)
        return map;
    map.commandBytes = section.number("command_bytes", 1, 1, 8);
    const unsigned top = 8 * map.commandBytes - 1;
    map.setMeansRead = !section.has("write_bit");
    if (section.has("read_bit") && section.has("write_bit"))
        section.fail("write_bit", "give read_bit or write_bit, not both");
    map.directionBit = section.number(map.setMeansRead ? "read_bit" : "write_bit", top, 0, top);
    map.addressShift = section.number("address_shift", 0, 0, top - 1);
    const unsigned room = top - map.addressShift;
    map.addressBits = section.number("address_bits", room, 1, std::min(room + 1, 63U));
    map.dummyBytes = section.number("dummy_bytes", 0, 0, 64);
    readValues(section, map);
    return map;
}

DeviceMap i2cMapIn(Section& section)
{
    DeviceMap map = mapIn(section, kI2cSection, "1-0048");
    if (map.device.find_first_of("-*") == std::string::npos || map.device.find("i2c-") != std::string::npos ||
        map.device.find("0x") != std::string::npos)
        section.fail("device", "a device is named by its bus and four hex digits, as in device = \"1-0048\"");
    map.kind = section.choice("protocol", {"registers", "none"}) == 0 ? DeviceMap::Kind::Registers
                                                                      : DeviceMap::Kind::None;
    if (map.kind != DeviceMap::Kind::Registers)
        return map;
    map.commandBytes = section.number("command_bytes", 1, 1, 4);
    map.addressBits = section.number("address_bits", 8 * map.commandBytes, 1, 8 * map.commandBytes);
    readValues(section, map);
    return map;
}

DeviceMap regmapIn(Section& section)
{
    DeviceMap map = mapIn(section, kRegmapSection, "1-0048");
    map.addressBits = 32;
    map.addressStep = section.number("address_step", 0, 0, 8);
    readNames(section, "registers", "address", map);
    return map;
}

} // namespace

SpiProtocols deviceMapsIn(Section& file)
{
    SpiProtocols maps;
    file.forEachTable("spi", [&](Section& section) { maps.push_back(spiMapIn(section)); });
    file.forEachTable("i2c", [&](Section& section) { maps.push_back(i2cMapIn(section)); });
    file.forEachTable("regmap", [&](Section& section) { maps.push_back(regmapIn(section)); });
    file.forEachTable("gpio", [&](Section& section) {
        for (const char* table : {"names", "interrupts"}) {
            DeviceMap& map =
                maps.emplace_back(DeviceMap{.device = std::string(kGpioSection) + table, .addressBits = 32});
            readNames(section, table, "line number", map);
        }
    });
    return maps;
}

std::vector<DeviceMap> deviceMaps(const Document& document, std::string_view section, std::string_view device)
{
    std::vector<DeviceMap> found;
    if (const auto all = document.shared<SpiProtocols>()) {
        std::copy_if(all->rbegin(), all->rend(), std::back_inserter(found), [&](const DeviceMap& each) {
            return each.device.starts_with(section) &&
                   matchesGlob(each.device.substr(section.size()), device);
        });
    }
    return found;
}

} // namespace tracefin::rules
