#pragma once

// What went over the SPI buses. Other plugins get it with Document::shared<spi::Traffic>().

#include "model/base/bytes.h"
#include "model/results/span_list.h"
#include "model/store/threads.h"

#include <map>

namespace tracefin::spi {

/// The task and the CPU of an event.
struct Actor {
    Pid pid{};
    std::optional<Cpu> cpu;
};

enum class Outcome : uint8_t {
    Complete,
    /// A transfer that fails has no stop event.
    NeverEnded,
    /// The trace has its end only.
    NoStart,
    /// The trace ends first, or has no such end events at all.
    EndUnseen,
    /// Events were lost meanwhile, so its end may be that of a later one.
    CrossesLoss,
};

/// Whether a transfer is the first under its chip select.
enum class Framing : uint8_t { Opens, Continues, Unknown };

constexpr uint32_t kNone = ~uint32_t{0};

struct Transfer {
    /// If it has no stop, it lasts until something shows that it is over.
    TimeRange range;
    /// As much as the kernel kept; empty for a direction that is not used.
    Bytes tx;
    Bytes rx;
    uint32_t length = 0;
    /// The index among the device's messages.
    uint32_t message = kNone;
    Actor actor;
    Outcome outcome = Outcome::EndUnseen;
    Framing framing = Framing::Unknown;
    /// Even if what it received is not known.
    bool receives = false;

    Timestamp time() const { return range.start; }
};

struct Message {
    std::optional<Timestamp> submitted;
    std::optional<Timestamp> started;
    std::optional<Timestamp> done;
    Actor submitter;
    /// The submitter itself, or the controller's thread.
    Actor worker;
    /// Bytes, as the done event counts them.
    uint32_t asked = 0;
    uint32_t moved = 0;
    uint32_t firstTransfer = 0;
    uint32_t transferCount = 0;
    bool crossesLoss = false;

    /// Of its first event.
    Timestamp time() const { return submitted ? *submitted : started ? *started : *done; }
    std::optional<TimeRange> wait() const { return between(submitted, started); }
    std::optional<TimeRange> run() const { return between(started, done); }

private:
    static std::optional<TimeRange> between(std::optional<Timestamp> from, std::optional<Timestamp> to)
    {
        return from && to ? std::optional(TimeRange{*from, *to}) : std::nullopt;
    }
};

struct Setup {
    Timestamp time;
    /// "mode 0, 8 bits a word, at most 1,000,000 Hz"
    std::string text;
};

/// Everything in it is in time order.
struct Device {
    int64_t bus = 0;
    /// "spi0.1"
    std::string name;
    std::vector<Transfer> transfers;
    std::vector<Message> messages;
    /// The label is 1 where events were lost meanwhile.
    SpanList selections;
    std::vector<Setup> setups;
};

/// The first of the transfers or messages that start within `range`, and the one after the last.
template <typename Item>
std::pair<size_t, size_t> indicesIn(const std::vector<Item>& items, TimeRange range)
{
    const auto from = [&](Timestamp time) {
        return static_cast<size_t>(std::ranges::lower_bound(items, time, {}, &Item::time) - items.begin());
    };
    return {from(range.start), from(range.end)};
}

struct Traffic {
    Arena arena;
    /// By bus and chip select.
    std::map<std::pair<int64_t, int64_t>, Device> devices;
    /// By bus: from busy to idle.
    std::map<int64_t, SpanList> busy;
};

} // namespace tracefin::spi
