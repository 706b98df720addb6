#pragma once

// Reads the fields of events, as libtraceevent's tep_format_field does, for every format.
//
// A Field assumes only that the event is of the type that it came from. It checks each read against the
// payload's size, since a file may be damaged and a field may be missing. Look a field up by name once, in
// EventType, and keep it: a read is then one comparison and one load.

#include "model/base/bytes.h"
#include "model/base/value.h"
#include "model/store/event.h"

#include <functional>

namespace tracefin {

/// How formats without a fixed layout (text, protobuf, JSON) store a field: 8 bytes and a tag.
/// A payload is a row of these; slots past its end are absent. Text and bytes lie before the payload, and
/// their slot holds two 32-bit numbers: how far before, and how long.
struct TaggedSlot {
    enum Tag : uint8_t { Absent, Signed, Unsigned, Real, Text, Bytes };
    static constexpr uint32_t kSize = 9;
};

/// Where one field lies in a payload. This is the only decoder of fields, and it never reads out of bounds.
/// A default Field is absent from every event, which spares analyses a check for older kernels.
struct Field {
    enum class Kind : uint8_t { Integer, Text, Array, Tagged };
    enum class Storage : uint8_t {
        Inline,
        /// From `offset` to the end of the payload.
        ToEnd,
        /// A 32-bit word at `offset` gives place and length, counted from the payload or from the word's end.
        Located,
        LocatedRelative,
    };

    std::string name;
    Kind kind = Kind::Integer;
    Storage storage = Storage::Inline;
    uint32_t offset = 1 << 30;
    uint32_t size = 8;
    uint32_t elementSize = 1;
    bool isSigned = false;
    bool bigEndian = false;
    /// Best read in hexadecimal.
    bool isAddress = false;
    /// For a `const char *`: finds the text that it points to.
    std::function<std::string_view(uint64_t)> pointee;

    bool isIn(const Event& event) const;

    /// `otherwise` if the field is absent or no integer.
    int64_t integer(const Event& event, int64_t otherwise = 0) const
    {
        if (kind != Kind::Integer) [[unlikely]]
            return taggedInteger(event, otherwise);
        return offset + size <= event.size ? loadSized(event.payload + offset, size, isSigned, bigEndian)
                                           : otherwise;
    }
    /// All the bytes of a string or an array, terminator included.
    Bytes bytes(const Event& event) const;
    /// Empty if the field is absent or no text.
    std::string_view text(const Event& event) const;
    Value value(const Event& event) const;

private:
    TaggedSlot::Tag tag(const Event& event) const;
    int64_t taggedInteger(const Event& event, int64_t otherwise) const;
    NumberList elements(const Event& event) const;
};

} // namespace tracefin
