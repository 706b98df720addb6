#pragma once

#include "model/base/failure.h"
#include "model/base/time.h"

#include <vector>

namespace tracefin {

/// Which calls to show. Each member means what uftrace's option means; names are NamePatterns, and may end in
/// "@kernel" or "@PLT" to match only the kernel's functions or library calls.
struct CallFilter {
    static constexpr int kUsualDepth = 1024;

    /// -D: how many levels, counted from the top or from the nearest function in `only`.
    std::optional<int> depth;
    /// -F: these, and what they call.
    std::vector<std::string> only;
    /// -N: neither these, nor what they call.
    std::vector<std::string> without;
    /// -C: these, and their callers.
    std::vector<std::string> callersOf;
    /// -H: not these, but what they call.
    std::vector<std::string> hidden;
    /// -t: nothing that is quicker.
    Duration shortest{};
    bool noLibraryCalls = false;
    bool noEvents = false;
    /// Leaves out the samples of the idle task. uftrace has no such option.
    bool noIdle = false;
    /// --mine: nothing of the standard library, the system's libraries or the kernel. Their time is their
    /// caller's own.
    bool onlyMine = false;

    bool isEmpty() const { return *this == CallFilter(); }
    bool operator==(const CallFilter&) const = default;
};

enum class CallMeasure : uint8_t {
    /// Nanoseconds; for samples of anything but time, their periods.
    Weight,
    /// Calls or samples.
    Count,
};

/// Which part of timed calls a tree is made of.
enum class CallTime : uint8_t { All, OnCpu, OffCpu };

/// Which of a trace's calls or samples are looked at.
struct CallView {
    CallFilter filter;
    /// An index into Calls::sourceNames.
    size_t source = 0;
    /// For folded stacks, if not the usual one.
    std::optional<CallMeasure> measure;
    CallTime time = CallTime::All;

    bool operator==(const CallView&) const = default;
};

/// As uftrace reads -t: a number without a unit is nanoseconds.
std::optional<Duration> parseCallTime(const std::string& text);
/// From options as on the command line: -D 3 -N "operator new".
Result<CallFilter> parseCallFilter(const std::string& text);
std::string toText(const CallFilter& filter);

} // namespace tracefin
