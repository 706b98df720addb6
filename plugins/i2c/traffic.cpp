#include "plugins/i2c/traffic.h"

#include "model/base/text.h"
#include "plugins/shared/bus_text.h"

#include <fmt/core.h>

namespace tracefin::i2c {
namespace {

/// The kernel's fault codes for I²C. Drivers report a missing acknowledgement by either of the first two.
constexpr int kNoSuchAddress = -6;
constexpr int kRemoteError = -121;
constexpr std::pair<int, const char*> kFaults[] = {
    {kNoSuchAddress, "NAK"},     {kRemoteError, "NAK"}, {-5, "I/O error"},
    {-11, "arbitration lost"},   {-16, "bus busy"},     {-22, "invalid"},
    {-71, "protocol error"},     {-74, "bad checksum"}, {-95, "not supported"},
    {-108, "adapter suspended"}, {-110, "timed out"}};

std::optional<uint64_t> numberAt(Bytes bytes, size_t position, size_t size, bool littleEndian = false)
{
    if (position + size > bytes.size())
        return std::nullopt;
    uint64_t number = 0;
    for (size_t index = 0; index < size; ++index)
        number = number << 8 | bytes[position + (littleEndian ? size - 1 - index : index)];
    return number;
}

bool isRegisterRead(const Transfer& transfer)
{
    const auto& messages = transfer.messages;
    return messages.size() == 2 && !messages[0].isRead && messages[1].isRead && messages[0].length > 0 &&
           messages[0].address == messages[1].address;
}

std::string describeMessages(const Transfer& transfer)
{
    std::string text;
    for (const Message& message : transfer.messages)
        text += fmt::format("{}{} {}", text.empty() ? "" : ", ", message.isRead ? "read" : "write",
                            counted(message.length, "byte"));
    return transfer.wireLength() == 1 ? "probe" : text;
}

/// `pointer` starts with the register's address, in `size` bytes. `data` has the values from `skip` on.
std::string describeAccess(const Device& device, const Transfer& transfer, Bytes pointer, size_t size,
                           const Message& data, size_t skip)
{
    constexpr size_t kMostBytes = 8;
    const auto address = numberAt(pointer, 0, size);
    if (!address)
        return describeMessages(transfer);
    const Bytes values = data.bytes.subspan(std::min(skip, data.bytes.size()));
    const size_t length = data.length - skip;
    if (const auto& map = device.map; map && length % map->valueBytes == 0) {
        return bus::describeRegisters(*map, data.isRead, *address & ((uint64_t{1} << map->addressBits) - 1),
                                      length / map->valueBytes, [&](size_t index) {
                                          return numberAt(values, index * map->valueBytes, map->valueBytes,
                                                          map->littleEndian);
                                      });
    }
    const char* verb = data.isRead ? "read" : "write";
    const std::string name =
        device.map ? bus::registerName(*device.map, *address) : fmt::format("0x{:0{}x}", *address, 2 * size);
    if (const auto word = numberAt(values, 0, 2, true); word && transfer.protocol == Protocol::WordData)
        return fmt::format("{} word {} = 0x{:04x}", verb, name, *word);
    const std::string total = counted(static_cast<int64_t>(length), "byte");
    return values.empty()
               ? fmt::format("{} {} at {}", verb, total, name)
               : fmt::format("{} {} = {}{}", verb, name, bus::firstBytes(values, length, kMostBytes),
                             length > kMostBytes ? " " + total : "");
}

std::string describeTransfer(const Device& device, size_t index)
{
    const Transfer& transfer = device.transfers[index];
    const Message& first = transfer.messages.front();
    const size_t size = transfer.protocol >= Protocol::ByteData ? 1 : device.addressBytes;
    if (isRegisterRead(transfer) && (first.length == size || (!device.map && first.length <= 2)))
        return describeAccess(device, transfer, first.bytes, first.length, transfer.messages[1], 0);
    if (transfer.messages.size() > 1 || size == 0 || first.length == 0)
        return describeMessages(transfer);
    const auto selects = [&](const Transfer& each) {
        return each.messages.size() == 1 && !each.messages[0].isRead && each.messages[0].length == size &&
               each.messages[0].bytes.size() == size;
    };
    if (selects(transfer))
        return "select " +
               bus::registerName(device.map.value_or(rules::DeviceMap()), *numberAt(first.bytes, 0, size));
    if (!first.isRead && first.length > size)
        return describeAccess(device, transfer, first.bytes, size, first, size);
    // Some drivers put a stop between the address and the read.
    if (const Transfer* last = index > 0 ? &device.transfers[index - 1] : nullptr;
        first.isRead && last && last->isOk() && selects(*last))
        return describeAccess(device, transfer, last->messages[0].bytes, size, first, 0);
    return describeMessages(transfer);
}

} // namespace

bool Transfer::isNak() const
{
    return hasFailed() && (result == kNoSuchAddress || result == kRemoteError);
}

std::string Transfer::status() const
{
    constexpr const char* kOutcomes[] = {"ok", "no start", "no result", "events lost"};
    if (!hasFailed())
        return kOutcomes[slot(outcome)];
    const auto* fault = std::ranges::find(kFaults, int{*result}, &std::pair<int, const char*>::first);
    return isShort ? "short" : fault != std::end(kFaults) ? fault->second : fmt::format("error {}", *result);
}

uint32_t Transfer::length(bool isRead) const
{
    uint32_t total = 0;
    for (const Message& message : messages)
        total += message.isRead == isRead ? message.length : 0U;
    return total;
}

std::vector<uint8_t> Transfer::bytes(bool isRead) const
{
    std::vector<uint8_t> all;
    for (const Message& message : messages) {
        if (message.isRead != isRead)
            continue;
        all.insert(all.end(), message.bytes.begin(), message.bytes.end());
        // What follows a hole would be in the wrong place.
        if (message.bytes.size() < message.length)
            break;
    }
    return all;
}

bool Transfer::isCut() const
{
    return std::ranges::any_of(messages, [&](const Message& message) {
        return message.bytes.size() < message.length && (!message.isRead || isOk());
    });
}

void Device::learn(const Document& document)
{
    name = fmt::format("{}-{:04x}", bus, address);
    if (const auto maps = rules::deviceMaps(document, rules::kI2cSection, name); !maps.empty())
        map = maps.front();
    std::map<uint32_t, std::vector<Duration>> byLength;
    std::set<size_t> pointerSizes;
    for (const Transfer& transfer : transfers) {
        if (transfer.isOk())
            byLength[transfer.wireLength()].push_back(transfer.range.length());
        if (isRegisterRead(transfer))
            pointerSizes.insert(transfer.messages[0].length);
    }
    usual = bus::UsualDurations(std::move(byLength));
    // If all its reads select a register with the same number of bytes, so do its writes.
    addressBytes = map                                                      ? map->commandBytes
                   : pointerSizes.size() == 1 && *pointerSizes.begin() <= 2 ? *pointerSizes.begin()
                                                                            : 0;
}

std::string Device::described(size_t index) const
{
    const Transfer& transfer = transfers[index];
    const bool isPlain =
        transfer.outcome == Transfer::Outcome::NoStart || (map && map->kind == rules::DeviceMap::Kind::None);
    return isPlain ? describeMessages(transfer) : describeTransfer(*this, index);
}

std::string Device::decoded(size_t index) const
{
    return transfers[index].hasFailed() ? transfers[index].status() + ": " + described(index)
                                        : described(index);
}

} // namespace tracefin::i2c
