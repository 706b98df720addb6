#pragma once

// Perfetto's track events and Chrome's JSON entries say the same things, so both are stored as the same types
// of event. The plugin "track_events" turns those into slices, counters and flows.

#include "model/base/time.h"

#include <array>
#include <span>

namespace tracefin::trackevent {

constexpr const char* kSystem = "track";

enum class Phase : uint8_t { Begin, End, Complete, Instant, Counter, FlowStart, FlowStep, FlowEnd, Other };

/// By Phase.
inline constexpr std::array kTypeNames{"track_begin",     "track_end",      "track_slice",
                                       "track_instant",   "track_counter",  "track_flow_start",
                                       "track_flow_step", "track_flow_end", "track_other"};

/// Starts the id of every lane that is made of track events.
constexpr std::string_view kLanePrefix = "track/";

/// A thread as the file names it. Two processes may use the same number, and numbers may pass 32 bits.
struct Owner {
    int64_t process = 0;
    int64_t thread = 0;
    /// How many threads of the process have had that number before.
    int generation = 0;

    auto operator<=>(const Owner&) const = default;
};

/// Each member becomes the field of its name, unless it is empty.
struct TrackEvent {
    Phase phase = Phase::Other;
    Timestamp time;
    Owner owner;

    std::string_view name;
    std::string_view category;
    std::optional<Duration> duration;
    /// Of a flow, a counter, or slices that nest in each other rather than in their thread.
    std::optional<uint64_t> id;
    /// The title of the lane for slices with an id. Without one, it is the name of the outermost.
    std::string_view track;
    /// That lane belongs to the thread, not to its process.
    bool trackIsOfThread = false;
    std::optional<double> value;
    std::string_view unit;
    /// Further counters, as "name=value" with tabs between them.
    std::string_view series;
    /// The flows that pass through this slice, and those that end in it.
    std::span<const uint64_t> flows;
    std::span<const uint64_t> endedFlows;
    /// A flow's end belongs to the next slice of the thread, not to the one around it.
    bool bindsToNext = false;
    /// What Chrome calls an event of Phase::Other.
    char letter = 0;
    /// A JSON object.
    std::string_view args;
};

/// What Chrome's phase letters mean, in JSON and in Perfetto's legacy events alike.
struct Letter {
    Phase phase = Phase::Other;
    bool isAsynchronous = false;
    /// Its id counts only together with its name.
    bool pairsByName = false;
};
Letter meaningOf(char letter);

/// Mixes text into an id. The result is the same in every run.
uint64_t mixed(uint64_t id, std::string_view text);

void appendSample(std::string& series, std::string_view name, double value);

} // namespace tracefin::trackevent
