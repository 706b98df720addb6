#pragma once

#include "plugins/shared/bus_statistics.h"
#include "plugins/spi/operations.h"

namespace tracefin::spi {

/// One device's traffic, with what it means.
class DeviceReading {
public:
    DeviceReading(const Device& device, const Document& document);

    const Device& device;
    const ThreadTable& threads;
    /// Empty unless it is a flash.
    FlashOperations operations;

    std::string laneId() const { return "spi/" + device.name; }
    std::string operationLaneId() const { return laneId() + "/operations"; }
    /// Empty without a decoder.
    std::string protocol() const { return m_decoder ? m_decoder->name() : ""; }

    /// Of the frame that holds a transfer.
    uint32_t frameStart(size_t transfer) const
    {
        return *std::prev(std::ranges::upper_bound(m_frames, transfer));
    }
    std::string decoded(size_t transfer) const;
    std::string decoded(const Message& message) const;
    /// The last earlier transfer of the same length and directions, at the same place in the same command.
    const Transfer* lastLike(size_t transfer) const;
    /// How long a transfer of this length takes at most, as a rule; nothing if there are too few to say.
    std::optional<Duration> usualDuration(uint32_t length) const { return m_usualDurations.of(length); }
    std::optional<Duration> usualWait() const { return m_usualWait; }

    Place placeOf(TimeRange range, const Actor& actor) const;
    Place placeOf(const Transfer& transfer) const { return placeOf(transfer.range, transfer.actor); }
    /// From its first event to its last.
    Place placeOf(const Message& message) const;
    /// A stretch of an operation, or the gap before it, under the task that asked for it.
    Place placeOf(const FlashOperation& operation, TimeRange range) const;
    std::string taskOf(const Actor& actor, Timestamp time) const;

private:
    void learnHabits();

    std::unique_ptr<Decoder> m_decoder;
    /// From `findFrames`.
    std::vector<uint32_t> m_frames;
    bus::UsualDurations m_usualDurations;
    std::optional<Duration> m_usualWait;
};

struct Reading {
    Reading(std::shared_ptr<const Traffic> found, const Document& document);

    std::shared_ptr<const Traffic> traffic;
    const Document& document;
    /// Those of a bus follow each other.
    std::vector<DeviceReading> devices;
};

/// "ok", or what is wrong.
std::string_view statusOf(const Transfer& transfer);
std::string_view statusOf(const Message& message);
/// Whether the kernel kept only the start of its bytes.
bool isCut(const Transfer& transfer);

} // namespace tracefin::spi
