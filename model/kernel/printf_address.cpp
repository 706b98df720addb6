#include "model/kernel/printf_address.h"

#include "model/kernel/print_expression.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace tracefin {
namespace {

constexpr size_t kMacSize = 6;
constexpr size_t kIp4Size = 4;
constexpr size_t kIp6Size = 16;
constexpr size_t kUuidSize = 16;

bool hasFlag(std::string_view style, char flag)
{
    return style.find(flag, 1) != std::string_view::npos;
}

std::string macText(std::string_view style, Bytes bytes)
{
    if (bytes.size() < kMacSize)
        return "INVALIDMAC";
    std::vector<uint8_t> ordered(bytes.begin(), bytes.begin() + kMacSize);
    if (hasFlag(style, 'R'))
        std::ranges::reverse(ordered);
    std::string text;
    appendHex(text, ordered, style[0] == 'm' ? "" : hasFlag(style, 'F') ? "-" : ":");
    return text;
}

std::string ip4Text(std::string_view style, Bytes bytes, bool bigEndian)
{
    if (bytes.size() < kIp4Size)
        return "INVALIDIPv4";
    const bool isReversed = hasFlag(style, 'l') || (hasFlag(style, 'h') && !bigEndian);
    std::string text;
    for (size_t index = 0; index < kIp4Size; ++index)
        text += fmt::format("{}{:0{}}", index ? "." : "", bytes[isReversed ? kIp4Size - 1 - index : index],
                            style[0] == 'i' ? 3 : 1);
    return text;
}

std::string ip6Text(std::string_view style, Bytes bytes)
{
    if (bytes.size() < kIp6Size)
        return "INVALIDIPv6";
    if (std::array<char, INET6_ADDRSTRLEN> shortest{}; style[0] == 'I' && hasFlag(style, 'c'))
        return inet_ntop(AF_INET6, bytes.data(), shortest.data(), shortest.size());
    std::string text;
    for (size_t index = 0; index < kIp6Size; index += 2) {
        text += index > 0 && style[0] == 'I' ? ":" : "";
        appendHex(text, bytes.subspan(index, 2), "");
    }
    return text;
}

std::string socketText(std::string_view style, Bytes bytes, bool bigEndian)
{
    if (bytes.size() < sizeof(sockaddr_in))
        return "INVALIDIP";
    const auto family = load<uint16_t>(bytes.data(), bigEndian);
    const std::string port = hasFlag(style, 'p') ? fmt::format(":{}", load<uint16_t>(&bytes[2], true)) : "";
    if (family == AF_INET)
        return ip4Text(style, bytes.subspan(offsetof(sockaddr_in, sin_addr)), bigEndian) + port;
    if (family != AF_INET6)
        return "";
    const std::string address = ip6Text(style, bytes.subspan(offsetof(sockaddr_in6, sin6_addr)));
    return port.empty() ? address : '[' + address + ']' + port;
}

std::string uuidText(std::string_view style, Bytes bytes)
{
    if (bytes.size() < kUuidSize)
        return "INVALIDUUID";
    constexpr std::array<size_t, 8> kLittleEndianStart{3, 2, 1, 0, 5, 4, 7, 6};
    const bool isLittle = hasFlag(style, 'l') || hasFlag(style, 'L');
    std::string text;
    for (size_t index = 0; index < kUuidSize; ++index) {
        const uint8_t byte =
            bytes[isLittle && index < kLittleEndianStart.size() ? kLittleEndianStart[index] : index];
        text += index == 4 || index == 6 || index == 8 || index == 10 ? "-" : "";
        text += hasFlag(style, 'B') || hasFlag(style, 'L') ? fmt::format("{:02X}", byte)
                                                           : fmt::format("{:02x}", byte);
    }
    return text;
}

} // namespace

void appendAddress(std::string& out, std::string_view style, Bytes bytes, bool bigEndian)
{
    if (style[0] == 'M' || style[0] == 'm')
        out += macText(style, bytes);
    else if (style[0] == 'U')
        out += uuidText(style, bytes);
    else if (hasFlag(style, '4'))
        out += ip4Text(style, bytes, bigEndian);
    else if (hasFlag(style, '6'))
        out += ip6Text(style, bytes);
    else
        out += socketText(style, bytes, bigEndian);
}

} // namespace tracefin
