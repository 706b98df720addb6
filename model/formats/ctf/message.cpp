#include "model/formats/ctf/message.h"

namespace tracefin::ctf {
namespace {

template <typename Number>
Number takeNumber(std::string_view& bytes)
{
    Number number{};
    bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&number), sizeof number));
    return number;
}

std::string_view takeText(std::string_view& bytes)
{
    const auto size = takeNumber<uint32_t>(bytes);
    const std::string_view text = bytes.substr(0, size);
    bytes.remove_prefix(text.size());
    return text;
}

} // namespace

const Message::Field* Message::find(std::string_view field, bool inContext) const
{
    const auto found = std::ranges::find_if(
        fields, [&](const Field& each) { return each.isContext == inContext && each.name == field; });
    return found == fields.end() ? nullptr : &*found;
}

Message Message::parse(std::string_view bytes)
{
    Message message{takeNumber<Kind>(bytes), timestamp(takeNumber<int64_t>(bytes)),
                    takeNumber<int64_t>(bytes), takeText(bytes)};
    constexpr size_t kUsualFields = 8;
    message.fields.reserve(kUsualFields);
    while (!bytes.empty()) {
        Field& field = message.fields.emplace_back(
            Field{takeText(bytes), takeNumber<Field::Kind>(bytes), takeNumber<uint8_t>(bytes) != 0});
        if (field.kind >= Field::Kind::Text)
            field.text = takeText(bytes);
        else
            field.number = takeNumber<uint64_t>(bytes);
    }
    return message;
}

void MessageWriter::putText(std::string_view text)
{
    text = text.substr(0, UINT32_MAX);
    putNumber(static_cast<uint32_t>(text.size()));
    bytes += text;
}

void MessageWriter::begin(Message::Kind kind, std::string_view name, Timestamp time, int64_t cpu)
{
    m_start = bytes.size();
    putNumber(Size{});
    putNumber(kind);
    putNumber(nanos(time));
    putNumber(cpu);
    putText(name);
}

void MessageWriter::put(const Message::Field& field)
{
    putText(field.name);
    putNumber(field.kind);
    putNumber(field.isContext);
    field.kind >= Message::Field::Kind::Text ? putText(field.text) : putNumber(field.number);
}

void MessageWriter::end()
{
    store(&bytes[m_start], Size{bytes.size() - m_start - sizeof(Size)});
}

} // namespace tracefin::ctf
