#pragma once

// What a plugin puts on the timeline.
//
// A lane is one strip of the screen. It holds layers of spans, and counters. Spans are only numbers, which
// keeps a hundred million of them small; a legend turns those into colours, captions and details when they
// are asked for. Nothing here knows of pixels, so the window, `render`, SQL and the exporters all read the
// same lanes.
//
// Lanes are copied freely and read from any thread. What they point to is shared, and must not change.

#include "model/results/counter_series.h"
#include "model/results/span_list.h"
#include "model/store/recording.h"

namespace tracefin {

/// Somewhere in a trace that the window can go to. A point in time is a range of no length.
struct Place {
    TimeRange range;
    std::optional<ThreadId> thread;
    std::optional<Cpu> cpu;
    /// The id of a lane, where neither thread nor CPU says which one is meant.
    std::string lane;

    bool operator==(const Place&) const = default;
};

/// An arrow on the timeline, from the start of one place to the start of another.
struct Link {
    Place from;
    Place to;
};

/// Bytes to show in hex and ASCII.
struct ByteDump {
    std::string name;
    std::vector<uint8_t> bytes;
    /// Which of them should stand out; may be empty.
    std::vector<bool> marked;
    std::string note;
};

/// What the details panel and the tooltip say of a selected thing.
struct Details {
    std::string title;
    std::vector<Fact> facts;
    std::vector<ByteDump> dumps;
    std::vector<Link> links;
    /// Where the keys for "go to waker", "previous" and "next" lead.
    std::optional<Place> cause;
    std::optional<Place> previous;
    std::optional<Place> next;
    /// What Why should account for.
    std::optional<Place> subject;
};

/// Plugins choose by meaning; the theme chooses the colour.
enum class Ink : uint8_t {
    /// `key` is a ThreadId: one colour a task, everywhere.
    Task,
    /// `key` is any number; equal keys look alike.
    Keyed,
    Runnable,
    Preempted,
    Blocked,
    Stopped,
    Unknown,
    HardIrq,
    SoftIrq,
    Alarm,
    /// As Keyed, for what is only the background to a task's states, such as its system calls.
    Muted,
};

struct Look {
    Ink ink = Ink::Keyed;
    uint32_t key = 0;
};

/// What exporters keep of a span besides its name. Unlike Details, it is not worded for people.
struct SpanAttributes {
    std::string category;
    /// By name, in their order. Each value is JSON, so that a number stays a number and a list a list.
    std::vector<std::pair<std::string, std::string>> arguments;
    /// The arrows that the traced program drew to or from the span.
    std::vector<Link> flows;
};

/// Gives meaning to the numbers in a SpanList. Called from any thread.
class SpanLegend {
public:
    virtual ~SpanLegend() = default;

    /// Called for every pixel: keep it cheap.
    virtual Look look(uint32_t label) const = 0;
    virtual std::string caption(const Span& span) const = 0;
    /// The window adds the start and the duration.
    virtual Details details(const Span& span) const { return {.title = caption(span)}; }
    virtual SpanAttributes attributes(const Span& /*span*/) const { return {}; }
};

/// Layers of equal depth share a row of their lane, later ones on top. Instants are spans of no length.
struct SpanLayer {
    enum class Kind : uint8_t {
        /// A slice, unless a shared object draws it into a thread's main lane in the colours of states.
        Unset,
        /// What the scheduler made of a thread: running, runnable, blocked.
        State,
        /// Something that was done: a call, a handler, a transfer. SQL's `slices` and the exporters list
        /// these.
        Slice,
    };

    std::shared_ptr<const SpanList> spans;
    std::shared_ptr<const SpanLegend> legend;
    int depth = 0;
    Kind kind = Kind::Unset;
};

/// One labelled strip of the timeline. Lanes with equal ids are merged, which is how a plugin draws into the
/// lane that every CPU and every thread has.
struct Lane {
    /// The same for the same thing in another recording, because saved views refer to it.
    std::string id;
    std::string title;
    /// The heading in the list of tracks.
    std::string group;
    /// The id of the lane that this one is shown under, and folds into.
    std::string parent;
    std::optional<Cpu> cpu;
    std::optional<ThreadId> thread;
    bool shownAtFirst = true;
    /// Whether the events of its CPU or thread show as ticks.
    bool hasTicks = false;

    std::vector<SpanLayer> layers;
    std::vector<std::shared_ptr<const CounterSeries>> counters;
    /// Optional: within `baseline`, the time between spans means something too, as sleep does for a task.
    /// It is drawn as a line that ends in a cross, unless it ends at kMaxTime.
    TimeRange baseline;
    std::shared_ptr<const SpanLegend> baselineLegend;
};

inline std::string cpuLaneId(Cpu cpu)
{
    return "cpu/" + std::to_string(raw(cpu));
}

/// Within one thread's lanes, the id of the main one.
constexpr const char* kThreadLaneId = "task";

} // namespace tracefin
