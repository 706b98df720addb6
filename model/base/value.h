#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace tracefin {

struct NumberList {
    std::vector<int64_t> numbers;
    bool isSigned = false;

    bool operator==(const NumberList&) const = default;
};

/// A field of an event or a cell of a table. The first alternative means "absent".
using Value = std::variant<std::monostate, int64_t, uint64_t, double, std::string, NumberList>;

/// A long double holds every 64-bit integer exactly on x86-64 and arm64.
std::optional<long double> numberIn(const Value& value);
/// Absent sorts first, then numbers, then text.
bool isLess(const Value& left, const Value& right);

std::string toText(const Value& value);
void appendJson(std::string& out, const Value& value);
void appendCsv(std::string& out, const Value& value);

} // namespace tracefin
