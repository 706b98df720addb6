#pragma once

#include "model/base/ids.h"

#include <optional>
#include <string_view>

namespace tracefin::markers {

/// What a program has written to trace_marker, in the syntax of Android's atrace.
struct Marker {
    enum class Kind : uint8_t {
        /// B|pid|name, and E with anything or nothing after it. They nest within the thread that writes them.
        Begin,
        End,
        /// C|pid|name|value
        Counter,
        /// S|pid|name|cookie and F|pid|name|cookie, from any thread; or G|pid|track|name|cookie and
        /// H|pid|track|cookie.
        Start,
        Finish,
        /// I|pid|name or N|pid|track|name
        Instant,
        /// Anything else.
        Plain,
    };

    Kind kind = Kind::Plain;
    Pid process{};
    std::string_view name;
    /// The lane of a Start or a Finish.
    std::string_view track;
    std::string_view cookie;
    double value = 0;
};

Marker parseMarker(std::string_view text);

} // namespace tracefin::markers
