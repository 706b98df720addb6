#pragma once

#include "plugins/spi/traffic.h"

namespace tracefin::spi {

/// One event of a device, decoded.
struct Step {
    Timestamp time;
    Actor actor;
    /// Of the message or the transfer; 0 where the kernel hides it. Reused at once, so it is no identity.
    int64_t pointer = 0;
    /// When the latest loss of events ends.
    Timestamp lostUntil = kMinTime;
};

/// Pairs the events of one device into messages, transfers and selections.
class DeviceTracker {
public:
    DeviceTracker(Device& device, Arena& arena) : m_device(device), m_arena(arena) {}

    void submit(const Step& step);
    void startMessage(const Step& step);
    void endMessage(const Step& step, uint32_t asked, uint32_t moved);
    void startTransfer(const Step& step, uint32_t length, Bytes tx, bool receives);
    void stopTransfer(const Step& step, uint32_t length, Bytes tx, Bytes rx);
    void select(const Step& step, bool isActive);
    void setUp(Setup setup) { m_device.setups.push_back(std::move(setup)); }
    void finish(Timestamp traceEnd, bool hasStops);

private:
    struct OpenTransfer {
        int64_t pointer;
        size_t index;
    };

    uint32_t addMessage();
    uint32_t takeQueued(const Step& step);
    Transfer& addTransfer(const Step& step, uint32_t length, Bytes tx);
    Framing framingOfNext(const Step& step) const;
    void abandon(const OpenTransfer& open, const Step& step);
    void abandonTransfers(const Step& step);

    Device& m_device;
    Arena& m_arena;
    /// By pointer, the oldest first.
    std::multimap<int64_t, uint32_t> m_queue;
    uint32_t m_running = kNone;
    std::vector<OpenTransfer> m_open;
    std::optional<Timestamp> m_selectedSince;
    /// Since the last transfer.
    bool m_selectionChanged = false;
    bool m_messageChanged = false;
};

} // namespace tracefin::spi
