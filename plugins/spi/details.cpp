#include "plugins/spi/details.h"

#include "model/base/text.h"
#include "plugins/shared/bus_text.h"

#include <fmt/core.h>

namespace tracefin::spi {
namespace {

constexpr size_t kMostDumpedTransfers = 8;

using bus::addIfAny;

ByteDump dumpOf(std::string name, const Transfer& transfer, const Transfer* like, Bytes Transfer::* direction)
{
    return bus::dumpOf(
        std::move(name), transfer.*direction, transfer.length,
        like ? std::optional(bus::EarlierBytes{like->*direction, transfer.time() - like->time()})
             : std::nullopt);
}

void addDumps(Details& details, const DeviceReading& reading, size_t index, const std::string& suffix)
{
    const Transfer& transfer = reading.device.transfers[index];
    const Transfer* like = reading.lastLike(index);
    if (!transfer.tx.empty())
        details.dumps.push_back(dumpOf("tx" + suffix, transfer, like, &Transfer::tx));
    if (!transfer.rx.empty())
        details.dumps.push_back(dumpOf("rx" + suffix, transfer, like, &Transfer::rx));
}

std::string troubleWith(const Transfer& transfer)
{
    switch (transfer.outcome) {
    case Outcome::NeverEnded:
        return "It never stopped, which means that it failed or timed out.";
    case Outcome::NoStart:
        return "Its start is not in the trace. tx is from the stop event, and may have been overwritten by "
               "rx.";
    case Outcome::EndUnseen:
        return "Its stop is not in the trace, so neither is what it received.";
    case Outcome::CrossesLoss:
        return "Events were lost meanwhile, so its end and rx may be those of a later transfer.";
    default:
        return transfer.length > 0 && transfer.tx.empty() && transfer.rx.empty()
                   ? "The trace does not have its bytes."
                   : "";
    }
}

std::string setupAt(const Device& device, Timestamp time)
{
    const auto next = std::ranges::upper_bound(device.setups, time, {}, &Setup::time);
    return next == device.setups.begin() ? "" : std::prev(next)->text;
}

template <typename Item>
void addNeighbours(Details& details, const DeviceReading& reading, const std::vector<Item>& items,
                   size_t index)
{
    if (index > 0)
        details.previous = reading.placeOf(items[index - 1]);
    if (index + 1 < items.size())
        details.next = reading.placeOf(items[index + 1]);
}

} // namespace

Details transferDetails(const DeviceReading& reading, size_t index)
{
    const Device& device = reading.device;
    const Transfer& transfer = device.transfers[index];
    Details details{fmt::format("{} transfer of {}", device.name, counted(transfer.length, "byte"))};
    addIfAny(details, "Decoded", reading.decoded(index));
    addIfAny(details, "Note", troubleWith(transfer));
    addIfAny(details, "Task", reading.taskOf(transfer.actor, transfer.range.start));
    if (const auto usual = reading.usualDuration(transfer.length))
        addIfAny(details, "Usually within", formatDuration(*usual));
    if (transfer.message != kNone) {
        const Message& message = device.messages[transfer.message];
        addIfAny(details, "In its message",
                 fmt::format("{} of {}", index - message.firstTransfer + 1, message.transferCount));
    }
    addIfAny(details, "Setup", setupAt(device, transfer.range.start));
    addDumps(details, reading, index, "");
    addNeighbours(details, reading, device.transfers, index);
    details.subject = reading.placeOf(transfer);
    return details;
}

Details messageDetails(const DeviceReading& reading, size_t index)
{
    const Device& device = reading.device;
    const Message& message = device.messages[index];
    Details details{fmt::format("{} message of {}", device.name, counted(message.transferCount, "transfer"))};
    addIfAny(details, "Decoded", reading.decoded(message));
    if (statusOf(message) != "ok")
        addIfAny(details, "Status", std::string(statusOf(message)));
    if (message.done)
        addIfAny(details, "Bytes",
                 fmt::format("{} of {}", withCommas(message.moved), withCommas(message.asked)));
    if (message.submitted)
        addIfAny(details, "Submitted by", reading.taskOf(message.submitter, message.time()));
    if (const auto wait = message.wait()) {
        addIfAny(details, "Queue wait", formatDuration(wait->length()));
        details.cause = reading.placeOf({wait->start, wait->start}, message.submitter);
    }
    if (message.started)
        addIfAny(details, "Run by", reading.taskOf(message.worker, *message.started));
    addIfAny(details, "Setup", setupAt(device, message.time()));
    for (size_t part = 0; part < std::min<size_t>(message.transferCount, kMostDumpedTransfers); ++part)
        addDumps(details, reading, message.firstTransfer + part,
                 message.transferCount > 1 ? fmt::format(", transfer {}", part + 1) : "");
    addNeighbours(details, reading, device.messages, index);
    if (const auto run = message.run())
        details.subject = reading.placeOf(*run, message.worker);
    return details;
}

} // namespace tracefin::spi
