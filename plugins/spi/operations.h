#pragma once

// Whole operations of a flash. A program or an erase is a write enable, the command itself, and reads of the
// status until the flash is ready again. Each of those transfers is quick even when the operation is slow.

#include "model/document/document.h"
#include "plugins/spi/decoder.h"

namespace tracefin::spi {

struct FlashOperation {
    enum class End : uint8_t { Ready, StillBusy, NotPolled, CrossesLoss };

    TimeRange range;
    FlashCommand command;
    /// The first transfer of the command itself.
    uint32_t transfer = 0;
    Timestamp commandEnd;
    /// What of `range` the command's own transfers took.
    Duration moving{};
    uint32_t polls = 0;
    /// The start of the last poll that found the flash busy.
    std::optional<Timestamp> lastBusy;
    End end = End::Ready;
    /// From the end of the operation before, unless events were lost meanwhile.
    std::optional<TimeRange> gap;
    /// The same task goes on at the address where that one stopped, so both are parts of one job.
    bool continuesJob = false;

    Timestamp time() const { return range.start; }
    Duration waiting() const { return range.length() - moving; }
    bool hasDuration() const { return end == End::Ready; }
    std::string_view status() const;
};

/// Whoever asked for it, or else the thread that carried it out.
Actor submitterOf(const Device& device, const FlashOperation& operation);

struct FlashOperations {
    FlashOperations() = default;
    /// `frames` are from findFrames.
    FlashOperations(const Device& device, std::span<const uint32_t> frames, const Decoder* decoder,
                    const Trace& trace);

    /// By how much it has waited longer than its like, if that is unusual.
    std::optional<Duration> excessOf(const FlashOperation& operation) const;
    /// The same for the gap before it.
    std::optional<Duration> gapExcessOf(const FlashOperation& operation) const;

    /// In time order.
    std::vector<FlashOperation> all;

private:
    /// By opcode.
    std::map<uint8_t, Duration> m_usualWaits;
    std::optional<Duration> m_usualGap;
};

struct Reading;
class DeviceReading;
Lane operationLane(const std::shared_ptr<const DeviceReading>& reading, const Lane& device);
std::vector<TableInfo> operationTableInfos();
std::map<std::string, TableSource> operationTables(const std::shared_ptr<const Reading>& reading);

} // namespace tracefin::spi
