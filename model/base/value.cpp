#include "model/base/value.h"

#include "model/base/text.h"

#include <fmt/core.h>

#include <cmath>

namespace tracefin {

std::optional<long double> numberIn(const Value& value)
{
    if (const auto* number = std::get_if<int64_t>(&value))
        return static_cast<long double>(*number);
    if (const auto* number = std::get_if<uint64_t>(&value))
        return static_cast<long double>(*number);
    if (const auto* number = std::get_if<double>(&value); number && !std::isnan(*number))
        return *number;
    return std::nullopt;
}

bool isLess(const Value& left, const Value& right)
{
    const auto* leftText = std::get_if<std::string>(&left);
    const auto* rightText = std::get_if<std::string>(&right);
    if (leftText || rightText)
        return rightText && (!leftText || *leftText < *rightText);
    return numberIn(left) < numberIn(right);
}

std::string toText(const Value& value)
{
    if (const auto* text = std::get_if<std::string>(&value))
        return *text;
    if (const auto* number = std::get_if<int64_t>(&value))
        return std::to_string(*number);
    if (const auto* number = std::get_if<uint64_t>(&value))
        return std::to_string(*number);
    if (const auto* number = std::get_if<double>(&value))
        return fmt::format("{}", *number);
    const auto* list = std::get_if<NumberList>(&value);
    if (!list)
        return {};
    std::string text = "[";
    for (const int64_t number : list->numbers) {
        text += text.size() > 1 ? "," : "";
        text += list->isSigned ? std::to_string(number) : std::to_string(static_cast<uint64_t>(number));
    }
    return text + ']';
}

void appendJson(std::string& out, const Value& value)
{
    const auto* real = std::get_if<double>(&value);
    if (const auto* text = std::get_if<std::string>(&value))
        appendJsonString(out, *text);
    else if (std::holds_alternative<std::monostate>(value) || (real && !std::isfinite(*real)))
        out += "null";
    else
        out += toText(value);
}

void appendCsv(std::string& out, const Value& value)
{
    if (numberIn(value))
        out += toText(value);
    else
        appendCsvText(out, toText(value));
}

} // namespace tracefin
