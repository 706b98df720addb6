#include "kernel/event_selection.h"

#include <algorithm>

namespace tracefin::record {
namespace {

Strings matching(std::string pattern, const Strings& available)
{
    std::ranges::replace(pattern, '/', ':');
    if (pattern == "all")
        pattern = "*";
    if (pattern.ends_with(':'))
        pattern += '*';
    const bool qualified = pattern.find(':') != std::string::npos;
    const Strings globs = qualified ? Strings{pattern} : Strings{pattern + ":*", "*:" + pattern};

    Strings events;
    for (const std::string& event : available)
        if (std::ranges::any_of(globs, [&](const std::string& glob) { return matchesGlob(glob, event); }))
            events.push_back(event);
    return events;
}

std::string eitherFilter(const std::string& one, const std::string& other)
{
    return one.empty() || other.empty() ? "" : fmt::format("({}) || ({})", one, other);
}

} // namespace

Result<EventSelection> selectEvents(const std::vector<EventRequest>& requests, const Strings& available)
{
    EventSelection named;
    EventSelection ofPresets;
    for (const EventRequest& request : requests) {
        const Strings events = matching(request.pattern, available);
        if (events.empty() && !request.ofPreset)
            return fail("this kernel has no event '{}'. The nearest are {}; --list shows them all.",
                        request.pattern, join(nearestNames(request.pattern, available), ", "));
        if (events.empty() && !request.optional)
            return fail("the preset needs the events {}, which this kernel was built without. "
                        "--list shows what it has.",
                        request.pattern);
        for (const std::string& event : events) {
            const auto [entry, isNew] = (request.ofPreset ? ofPresets : named).emplace(event, request.filter);
            if (!isNew)
                entry->second = eitherFilter(entry->second, request.filter);
        }
    }
    named.merge(ofPresets);
    return named;
}

} // namespace tracefin::record
