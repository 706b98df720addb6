#include "plugins/spi/reading.h"

#include "model/base/statistics.h"
#include "model/query/outliers.h"
#include "model/rules/devices.h"

namespace tracefin::spi {
namespace {

/// A chip select that is never released must not make each transfer cost as much as all.
constexpr size_t kMostDecodedTransfers = 1024;

std::unique_ptr<Decoder> decoderFor(const Device& device, const Document& document)
{
    const auto maps = rules::deviceMaps(document, rules::kSpiSection, device.name);
    if (maps.empty() || maps.front().kind == SpiProtocol::Kind::Nor)
        return norDecoder(device.transfers, !maps.empty());
    return maps.front().kind == SpiProtocol::Kind::Registers ? registerDecoder(maps.front()) : nullptr;
}

} // namespace

DeviceReading::DeviceReading(const Device& device, const Document& document)
    : device(device),
      threads(document.threads()),
      m_decoder(decoderFor(device, document)),
      m_frames(findFrames(device.transfers, m_decoder.get()))
{
    learnHabits();
    operations = {device, m_frames, m_decoder.get(), document.trace()};
}

void DeviceReading::learnHabits()
{
    std::map<uint32_t, std::vector<Duration>> byLength;
    for (const Transfer& transfer : device.transfers) {
        if (transfer.outcome == Outcome::Complete)
            byLength[transfer.length].push_back(transfer.range.length());
    }
    m_usualDurations = bus::UsualDurations(std::move(byLength));

    std::vector<Duration> waits;
    for (const Message& message : device.messages) {
        if (message.wait() && !message.crossesLoss)
            waits.push_back(message.wait()->length());
    }
    if (waits.size() >= kFewestForHabit)
        m_usualWait = percentile(waits, 50);
}

std::string DeviceReading::decoded(size_t transfer) const
{
    if (!m_decoder)
        return {};
    const auto next = std::ranges::upper_bound(m_frames, transfer);
    const size_t first = *std::prev(next);
    if (*next - first > kMostDecodedTransfers)
        return {};
    return m_decoder->decode({std::span(device.transfers).first(*next).subspan(first)});
}

std::string DeviceReading::decoded(const Message& message) const
{
    constexpr size_t kLongestText = 200;
    std::string all;
    for (size_t index = message.firstTransfer, end = index + message.transferCount; index < end;
         index = *std::ranges::upper_bound(m_frames, index)) {
        if (all.size() > kLongestText)
            return all + "; …";
        if (const std::string one = decoded(index); !one.empty())
            all += (all.empty() ? "" : "; ") + one;
    }
    return all;
}

const Transfer* DeviceReading::lastLike(size_t transfer) const
{
    const auto& all = device.transfers;
    const auto traitsOf = [&](size_t start, size_t index) {
        const Bytes command = all[start].tx;
        return std::tuple(all[index].length, all[index].tx.empty(), all[index].receives,
                          command.empty() ? -1 : command[0]);
    };
    auto frame = std::prev(std::ranges::upper_bound(m_frames, transfer));
    const size_t place = transfer - *frame;
    const auto wanted = traitsOf(*frame, transfer);
    for (; frame != m_frames.begin(); --frame) {
        if (const size_t start = frame[-1];
            start + place < *frame && traitsOf(start, start + place) == wanted)
            return &all[start + place];
    }
    return nullptr;
}

Place DeviceReading::placeOf(TimeRange range, const Actor& actor) const
{
    return {range, threads.find(actor.pid, range.start, actor.cpu), actor.cpu, laneId()};
}

Place DeviceReading::placeOf(const Message& message) const
{
    return placeOf({message.time(), message.done.value_or(message.started.value_or(message.time()))},
                   message.submitted ? message.submitter : message.worker);
}

Place DeviceReading::placeOf(const FlashOperation& operation, TimeRange range) const
{
    Place place = placeOf(range, submitterOf(device, operation));
    place.lane = operationLaneId();
    return place;
}

std::string DeviceReading::taskOf(const Actor& actor, Timestamp time) const
{
    const auto thread = threads.find(actor.pid, time, actor.cpu);
    return thread ? threads[*thread].label(time) : std::to_string(raw(actor.pid));
}

Reading::Reading(std::shared_ptr<const Traffic> found, const Document& document)
    : traffic(std::move(found)), document(document)
{
    for (const auto& [id, device] : traffic->devices)
        devices.emplace_back(device, document);
}

std::string_view statusOf(const Transfer& transfer)
{
    constexpr std::string_view kNames[] = {"ok", "never stopped", "no start", "no stop", "events lost"};
    return kNames[slot(transfer.outcome)];
}

std::string_view statusOf(const Message& message)
{
    return message.crossesLoss             ? "events lost"
           : !message.done                 ? message.started ? "never done" : "never started"
           : message.moved < message.asked ? "short"
                                           : "ok";
}

bool isCut(const Transfer& transfer)
{
    const size_t kept = std::max(transfer.tx.size(), transfer.rx.size());
    return kept > 0 && kept < transfer.length;
}

} // namespace tracefin::spi
