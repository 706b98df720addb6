#include "model/calls/call_filter.h"

#include "model/base/text.h"

#include <array>
#include <iomanip>
#include <sstream>

namespace tracefin {
namespace {

using Names = std::vector<std::string> CallFilter::*;
constexpr std::array<std::pair<std::string_view, Names>, 4> kNameOptions{{{"-F", &CallFilter::only},
                                                                          {"-N", &CallFilter::without},
                                                                          {"-C", &CallFilter::callersOf},
                                                                          {"-H", &CallFilter::hidden}}};
constexpr std::array<std::pair<std::string_view, bool CallFilter::*>, 4> kSwitches{
    {{"--mine", &CallFilter::onlyMine},
     {"--no-libcall", &CallFilter::noLibraryCalls},
     {"--no-event", &CallFilter::noEvents},
     {"--no-idle", &CallFilter::noIdle}}};

/// Returns what is wrong, if anything.
std::string setOption(const std::string& option, const std::string& value, CallFilter& filter)
{
    if (option == "-D") {
        const int64_t depth = parseInteger(value).value_or(0);
        filter.depth = static_cast<int>(std::clamp<int64_t>(depth, 0, INT32_MAX));
        return depth > 0 ? "" : "-D needs a depth of 1 or more.";
    }
    if (option == "-t") {
        const auto time = parseCallTime(value);
        filter.shortest = time.value_or(0ns);
        return time ? "" : "-t needs a time such as 10us.";
    }
    for (const auto& [name, names] : kNameOptions) {
        if (option == name) {
            (filter.*names).push_back(value);
            return value.empty() ? option + " needs the name of a function." : "";
        }
    }
    return "The call filters are -D, -F, -N, -C, -H, -t, --mine, --no-libcall, --no-event and --no-idle.";
}

} // namespace

std::optional<Duration> parseCallTime(const std::string& text)
{
    const auto time = parseDuration(std::ranges::all_of(text, isDigit) ? text + "ns" : text);
    return time >= 0ns ? time : std::nullopt;
}

Result<CallFilter> parseCallFilter(const std::string& text)
{
    CallFilter filter;
    std::istringstream words(text);
    for (std::string word; words >> std::quoted(word);) {
        const auto* flag = std::ranges::find(kSwitches, word, [](const auto& each) { return each.first; });
        if (flag != kSwitches.end()) {
            filter.*flag->second = true;
        } else if (!word.starts_with('-')) {
            filter.only.push_back(word);
        } else {
            std::string value = word.substr(std::min<size_t>(2, word.size()));
            if (value.empty())
                words >> std::quoted(value);
            if (const std::string problem = setOption(word.substr(0, 2), value, filter); !problem.empty())
                return tl::unexpected(problem);
        }
    }
    return filter;
}

std::string toText(const CallFilter& filter)
{
    std::ostringstream text;
    if (filter.depth)
        text << " -D " << *filter.depth;
    for (const auto& [option, names] : kNameOptions) {
        for (const std::string& name : filter.*names) {
            text << ' ' << option << ' ';
            name.find_first_of(" \t\"") == std::string::npos ? text << name : text << std::quoted(name);
        }
    }
    if (const Duration time = filter.shortest; time > 0ns) {
        const Duration unit = time % 1ms == 0ns ? 1ms : time % 1us == 0ns ? 1us : 1ns;
        text << " -t " << time / unit << (unit == 1ms ? "ms" : unit == 1us ? "us" : "ns");
    }
    for (const auto& [option, isSet] : kSwitches)
        text << (filter.*isSet ? ' ' + std::string(option) : "");
    return std::string(trimmed(text.view()));
}

} // namespace tracefin
