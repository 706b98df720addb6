#include "model/formats/text/perf_trace_line.h"

namespace tracefin::text {
namespace {

/// "name(" or "system:name(", which ends the task's column.
bool takeCall(Text& text, TraceLine& line)
{
    Text rest = text;
    skipBlanks(rest);
    line.continuesCall = take(rest, "... [continued]: ");
    line.system = {};
    line.name = takeWhile(rest, [](char c) { return isWordCharacter(c) || c == '-'; });
    if (take(rest, ":"))
        line.system = std::exchange(line.name, takeWhile(rest, isWordCharacter));
    const bool opens = take(rest, "(") || (!line.system.empty() && take(rest, ":"));
    if (line.name.empty() || !opens)
        return false;
    text = rest;
    return true;
}

/// "name/123 ", which perf leaves out when it follows a single thread.
bool takeTaskAndCall(Text& text, TraceLine& line)
{
    constexpr size_t kWidest = 32;
    const Text front = text.substr(0, kWidest);
    for (size_t slash = front.find('/'); slash != Text::npos; slash = front.find('/', slash + 1)) {
        Text rest = text.substr(slash + 1);
        const auto pid = takeInteger(rest);
        if (pid && *pid >= -1 && *pid <= INT32_MAX && rest.starts_with(' ') && takeCall(rest, line)) {
            line.head.task = text.substr(0, slash);
            line.head.pid = static_cast<Pid>(*pid);
            text = rest;
            return true;
        }
    }
    line.head.pid = Pid{-1};
    return takeCall(text, line);
}

/// Splits "a: 1) = 0", "a: 1) ..." or "a: 1)".
bool splitArguments(Text text, TraceLine& line)
{
    if (line.system.empty() && !takeLast(text, "...")) {
        const size_t equals = text.rfind(" =");
        if (equals == Text::npos)
            return false;
        line.result = trimmed(text.substr(equals + 2));
        text = text.substr(0, equals);
    }
    skipLastBlanks(text);
    // Before Linux 5.0, a tracepoint's text stood between a colon and a lone bracket.
    const bool isClosed = takeLast(text, ")");
    line.arguments = text;
    return isClosed || line.system.empty();
}

} // namespace

std::optional<TraceLine> parseTraceLine(Text text)
{
    TraceLine line;
    const Text whole = text;
    const auto time = takeDuration(text, 1ms);
    line.hasTime = time && whole.substr(0, whole.size() - text.size()).find_first_of(".,") != Text::npos;
    if ((!line.hasTime && !take(text, "?")) || skipBlanks(text) == 0)
        return std::nullopt;
    line.head.time = Timestamp(time.value_or(0ns));
    if (const size_t close = text.find("): "); text.starts_with('(') && close < 20) {
        Text duration = trimmed(text.substr(1, close - 1));
        line.duration = takeDuration(duration, 1ms);
        text.remove_prefix(close + 3);
    }
    if (!takeTaskAndCall(text, line) || !splitArguments(text, line))
        return std::nullopt;
    return line;
}

} // namespace tracefin::text
