#pragma once

// The levels of GPIO lines, and the interrupts that their edges raise.
//
// The kernel logs a line when it is set or read, never when it changes. So an edge that is set has its true
// time, and one that is read happened somewhere since the event before.

#include "model/document/document.h"

namespace tracefin::gpio {

/// One run of an interrupt's handler.
struct Handling {
    TimeRange range;
    /// The first task that it woke, and when.
    std::optional<std::pair<Pid, Timestamp>> woken;

    Timestamp time() const { return range.start; }
};

struct Interrupt {
    int64_t number = 0;
    std::string name;
    /// In time order.
    std::vector<Handling> handlings;
};

/// What an edge has led to.
struct Response {
    /// "rule", "handler" if the line was read in it, "thread" if in its thread, or "timing".
    const char* link = "";
    /// "irq 61 drdy"
    std::string interrupt;
    Timestamp handled;
    std::optional<ThreadId> thread;
    std::optional<Timestamp> ran;
};

/// A stretch of one level.
struct Pulse {
    TimeRange range;
    Pid pid{};
    std::optional<Cpu> cpu;
    bool isHigh = false;
    /// The level was read, rather than set.
    bool isRead = false;
    /// Events were lost meanwhile, and edges may be among them.
    bool crossesLoss = false;
    /// The interrupt in whose handler the level was read.
    std::optional<int64_t> readIn;
    std::shared_ptr<const Response> response;

    Timestamp time() const { return range.start; }
    /// From the edge to the handler. A read does not tell when the edge was.
    std::optional<TimeRange> toInterrupt() const
    {
        return response && !isRead ? std::optional(TimeRange{time(), response->handled}) : std::nullopt;
    }
    /// From the edge, or else from the handler's start, until the thread ran.
    std::optional<TimeRange> toThread() const
    {
        return response && response->ran
                   ? std::optional(TimeRange{isRead ? response->handled : time(), *response->ran})
                   : std::nullopt;
    }
};

struct Line {
    int64_t number = 0;
    /// From a rule, or "GPIO 17".
    std::string name;
    /// They alternate and leave no gaps. The first starts with no edge, and the last ends with the trace.
    std::vector<Pulse> pulses;

    std::string laneId() const { return "gpio/" + std::to_string(number); }
    bool hasWidth(size_t index) const
    {
        return index > 0 && index + 1 < pulses.size() && !pulses[index].crossesLoss;
    }
};

/// Gives the pulses their responses. `named` is the number or the glob that a rule gives, or empty.
void linkInterrupts(Line& line, const std::map<int64_t, Interrupt>& interrupts, const std::string& named,
                    const Document& document);

std::vector<TableInfo> tableInfos();
Results present(const std::shared_ptr<const std::vector<Line>>& lines, const ThreadTable& threads);

} // namespace tracefin::gpio
