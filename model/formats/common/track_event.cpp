#include "model/formats/common/track_event.h"

#include <fmt/format.h>

namespace tracefin::trackevent {

Letter meaningOf(char letter)
{
    switch (letter) {
    case 'B':
        return {Phase::Begin};
    case 'E':
        return {Phase::End};
    case 'X':
        return {Phase::Complete};
    case 'i':
    case 'I':
    case 'R':
        return {Phase::Instant};
    case 'C':
        return {Phase::Counter};
    case 'b':
        return {Phase::Begin, true};
    case 'e':
        return {Phase::End, true};
    case 'n':
        return {Phase::Instant, true};
    case 'S':
        return {Phase::Begin, true, true};
    case 'F':
        return {Phase::End, true, true};
    case 'T':
    case 'p':
        return {Phase::Instant, true, true};
    case 's':
        return {Phase::FlowStart, false, true};
    case 't':
        return {Phase::FlowStep, false, true};
    case 'f':
        return {Phase::FlowEnd, false, true};
    default:
        return {};
    }
}

uint64_t mixed(uint64_t id, std::string_view text)
{
    constexpr uint64_t kFnvPrime = 0x100000001b3;
    id = (id ^ id >> 32 ^ 0xcbf29ce484222325) * kFnvPrime;
    for (const char c : text)
        id = (id ^ static_cast<uint8_t>(c)) * kFnvPrime;
    return id;
}

void appendSample(std::string& series, std::string_view name, double value)
{
    if (!series.empty())
        series += '\t';
    std::ranges::replace_copy(name, std::back_inserter(series), '\t', ' ');
    fmt::format_to(std::back_inserter(series), "={}", value);
}

} // namespace tracefin::trackevent
