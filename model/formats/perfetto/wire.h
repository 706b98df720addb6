#pragma once

#include <protozero/pbf_reader.hpp>

#include <bit>
#include <string_view>

namespace tracefin::perfetto {

using Text = std::string_view;
/// What protozero throws for bytes that are no message.
using Malformed = protozero::exception;

/// One field of a message, decoded by the type it has on the wire. So a field of an unexpected type reads as
/// zero or as empty, and never derails the fields after it.
struct WireField {
    using Type = protozero::pbf_wire_type;

    uint32_t number = 0;
    Type type = Type::varint;
    uint64_t value = 0;
    Text bytes;

    bool hasBytes() const { return type == Type::length_delimited; }
    int64_t integer() const { return static_cast<int64_t>(value); }
    double real() const
    {
        return type == Type::fixed32 ? std::bit_cast<float>(static_cast<uint32_t>(value))
                                     : std::bit_cast<double>(value);
    }

    /// For a repeated field of varints, which may be packed or not.
    template <typename Visit>
    void forEachNumber(const Visit& visit) const
    {
        if (!hasBytes())
            visit(value);
        for (const char* at = bytes.begin(); at != bytes.end();)
            visit(protozero::decode_varint(&at, bytes.end()));
    }
};

template <typename Visit>
void forEachField(Text message, const Visit& visit)
{
    protozero::pbf_reader reader(message.data(), message.size());
    while (reader.next()) {
        WireField field{reader.tag(), reader.wire_type()};
        if (field.type == WireField::Type::varint) {
            field.value = reader.get_uint64();
        } else if (field.hasBytes()) {
            const auto view = reader.get_view();
            field.bytes = {view.data(), view.size()};
        } else {
            field.value =
                field.type == WireField::Type::fixed64 ? reader.get_fixed64() : reader.get_fixed32();
        }
        visit(field);
    }
}

/// The last field with this number. If there is none, the result's number is 0.
inline WireField fieldOf(Text message, uint32_t number)
{
    WireField found;
    forEachField(message, [&](const WireField& field) {
        if (field.number == number)
            found = field;
    });
    return found;
}

/// Calls `visit` with the bytes of each field that has this number.
template <typename Visit>
void forEachMessage(Text message, uint32_t number, const Visit& visit)
{
    forEachField(message, [&](const WireField& field) {
        if (field.number == number && field.hasBytes())
            visit(field.bytes);
    });
}

} // namespace tracefin::perfetto
