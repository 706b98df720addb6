#include "plugins/spi/operations.h"

#include "model/base/statistics.h"
#include "model/query/outliers.h"
#include "model/query/time_ranges.h"

namespace tracefin::spi {
namespace {

using FlashRole = FlashCommand::Role;

/// Where any CPU has lost events, in order and without overlaps.
std::vector<TimeRange> lossesOf(const Trace& trace)
{
    std::vector<TimeRange> all;
    for (const Stream& stream : trace.streams())
        std::ranges::transform(stream.gaps, std::back_inserter(all), &Gap::range);
    joinOverlapping(all);
    return all;
}

bool goesOn(const FlashCommand& last, const FlashCommand& next)
{
    if (!last.address || !next.address)
        return last.opcode == next.opcode && !next.address && next.dataBytes > 0;
    // A job may erase a sector and then fill it.
    const bool fills = last.erasedBytes > 0 && next.role == FlashRole::Change && next.address == last.address;
    return fills || ((last.role == FlashRole::Read) == (next.role == FlashRole::Read) &&
                     next.address == *last.address + last.dataBytes + last.erasedBytes);
}

std::vector<FlashOperation> operationsIn(const Device& device, std::span<const uint32_t> frames,
                                         const Decoder& decoder)
{
    std::vector<FlashOperation> all;
    std::optional<Timestamp> enabled;
    bool isPolling = false;
    for (size_t index = 0; index + 1 < frames.size(); ++index) {
        const auto transfers = std::span(device.transfers).first(frames[index + 1]).subspan(frames[index]);
        const TimeRange range{transfers.front().time(),
                              std::max(transfers.back().range.end, transfers.back().time())};
        const FlashCommand command = decoder.flashCommand({transfers});
        if (command.role == FlashRole::Poll && isPolling) {
            FlashOperation& open = all.back();
            ++open.polls;
            open.range.end = range.end;
            open.lastBusy = command.isBusy == true ? range.start : open.lastBusy;
            open.end = command.isBusy == false ? FlashOperation::End::Ready
                       : open.lastBusy         ? FlashOperation::End::StillBusy
                                               : open.end;
            isPolling = command.isBusy != false;
        } else if (command.role == FlashRole::Change || command.role == FlashRole::Read) {
            isPolling = command.role == FlashRole::Change;
            FlashOperation& operation = all.emplace_back(
                FlashOperation{.range = {isPolling ? enabled.value_or(range.start) : range.start, range.end},
                               .command = command,
                               .transfer = frames[index],
                               .commandEnd = range.end,
                               .end = isPolling || transfers.back().outcome != Outcome::Complete
                                          ? FlashOperation::End::NotPolled
                                          : FlashOperation::End::Ready});
            for (const Transfer& transfer : transfers)
                operation.moving += transfer.range.length();
            enabled.reset();
        } else if (command.role != FlashRole::Poll && transfers.front().length > 0) {
            isPolling = false;
            enabled = command.role == FlashRole::WriteEnable ? std::optional(range.start) : std::nullopt;
        }
    }
    return all;
}

} // namespace

std::string_view FlashOperation::status() const
{
    constexpr std::string_view kNames[] = {"ok", "still busy", "end not seen", "events lost"};
    return kNames[slot(end)];
}

Actor submitterOf(const Device& device, const FlashOperation& operation)
{
    const Transfer& transfer = device.transfers[operation.transfer];
    return transfer.message != kNone && device.messages[transfer.message].submitted
               ? device.messages[transfer.message].submitter
               : transfer.actor;
}

FlashOperations::FlashOperations(const Device& device, std::span<const uint32_t> frames,
                                 const Decoder* decoder, const Trace& trace)
{
    if (!decoder || !decoder->isFlash())
        return;
    all = operationsIn(device, frames, *decoder);
    const std::vector<TimeRange> losses = lossesOf(trace);
    const auto crossesLoss = [&](TimeRange range) {
        const auto next = std::ranges::upper_bound(losses, range.start, {}, &TimeRange::end);
        return next != losses.end() && next->start < range.end;
    };
    std::map<uint8_t, std::vector<Duration>> waits;
    std::vector<Duration> gaps;
    for (const FlashOperation* last = nullptr; FlashOperation & operation : all) {
        if (crossesLoss(operation.range))
            operation.end = FlashOperation::End::CrossesLoss;
        if (operation.hasDuration() && operation.polls > 0)
            waits[operation.command.opcode].push_back(operation.waiting());
        if (last && last->range.end <= operation.time() &&
            !crossesLoss({last->range.end, operation.time()})) {
            operation.gap = {last->range.end, operation.time()};
            // A driver that sleeps instead of polling leaves a gap in which the flash is at work.
            operation.continuesJob = last->hasDuration() && goesOn(last->command, operation.command) &&
                                     submitterOf(device, *last).pid == submitterOf(device, operation).pid;
        }
        if (operation.continuesJob)
            gaps.push_back(operation.gap->length());
        last = &operation;
    }
    for (auto& [opcode, durations] : waits) {
        if (durations.size() >= kFewestForHabit)
            m_usualWaits[opcode] = percentile(durations, 50);
    }
    if (gaps.size() >= kFewestForHabit)
        m_usualGap = percentile(gaps, 50);
}

std::optional<Duration> FlashOperations::excessOf(const FlashOperation& operation) const
{
    const auto usual = m_usualWaits.find(operation.command.opcode);
    if (usual == m_usualWaits.end() || operation.end > FlashOperation::End::StillBusy ||
        !isUnusual(operation.waiting(), usual->second))
        return std::nullopt;
    return operation.waiting() - usual->second;
}

std::optional<Duration> FlashOperations::gapExcessOf(const FlashOperation& operation) const
{
    // A program that writes a flash comes back from each system call with a short pause.
    constexpr Duration kLeastGap = 1ms;
    if (!operation.continuesJob || !m_usualGap || operation.gap->length() < kLeastGap ||
        !isUnusual(operation.gap->length(), *m_usualGap))
        return std::nullopt;
    return operation.gap->length() - *m_usualGap;
}

} // namespace tracefin::spi
