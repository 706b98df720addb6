#include "model/store/field.h"

namespace tracefin {

TaggedSlot::Tag Field::tag(const Event& event) const
{
    if (kind != Kind::Tagged || offset + TaggedSlot::kSize > event.size)
        return TaggedSlot::Absent;
    return static_cast<TaggedSlot::Tag>(event.payload[offset + 8]);
}

bool Field::isIn(const Event& event) const
{
    if (kind == Kind::Tagged)
        return tag(event) != TaggedSlot::Absent;
    return offset + (kind == Kind::Integer ? size : 0) <= event.size;
}

int64_t Field::taggedInteger(const Event& event, int64_t otherwise) const
{
    const auto found = tag(event);
    return found == TaggedSlot::Signed || found == TaggedSlot::Unsigned
               ? load<int64_t>(event.payload + offset)
               : otherwise;
}

Bytes Field::bytes(const Event& event) const
{
    if (kind == Kind::Tagged) {
        if (tag(event) < TaggedSlot::Text)
            return {};
        const uint8_t* place = event.payload + offset;
        return {event.payload - load<uint32_t>(place), load<uint32_t>(place + 4)};
    }
    uint32_t start = offset;
    uint32_t length = storage == Storage::ToEnd ? event.size : size;
    if (storage == Storage::Located || storage == Storage::LocatedRelative) {
        if (offset + 4 > event.size)
            return {};
        const auto word = load<uint32_t>(event.payload + offset, bigEndian);
        start = (word & 0xffff) + (storage == Storage::LocatedRelative ? offset + 4 : 0);
        length = word >> 16;
    }
    return start < event.size ? Bytes(event.payload + start, std::min(length, event.size - start)) : Bytes();
}

std::string_view Field::text(const Event& event) const
{
    if (kind == Kind::Integer)
        return pointee ? pointee(static_cast<uint64_t>(integer(event))) : std::string_view();
    const std::string_view all = asText(bytes(event));
    return all.substr(0, all.find('\0'));
}

NumberList Field::elements(const Event& event) const
{
    NumberList list{.isSigned = isSigned};
    for (Bytes rest = bytes(event); rest.size() >= elementSize; rest = rest.subspan(elementSize))
        list.numbers.push_back(loadSized(rest.data(), elementSize, isSigned, bigEndian));
    return list;
}

Value Field::value(const Event& event) const
{
    if (!isIn(event))
        return {};
    const auto found = tag(event);
    if (kind == Kind::Array || found == TaggedSlot::Bytes)
        return elements(event);
    if (kind == Kind::Text || found == TaggedSlot::Text || !text(event).empty())
        return std::string(text(event));
    if (found == TaggedSlot::Real)
        return std::bit_cast<double>(load<uint64_t>(event.payload + offset));
    if (kind == Kind::Tagged ? found == TaggedSlot::Unsigned : !isSigned && size == 8)
        return static_cast<uint64_t>(integer(event));
    return integer(event);
}

} // namespace tracefin
