#include "model/base/text.h"
#include "model/results/waveform.h"
#include "plugins/i2c/traffic.h"
#include "plugins/shared/bus_lanes.h"
#include "plugins/shared/bus_text.h"

#include <fmt/core.h>

namespace tracefin::i2c {
namespace {

/// The levels of SCL and SDA, step by step.
class Signal {
public:
    void start() { add({"01", "11", "10", "00"}); }
    void stop() { add({"00", "10", "11"}); }
    void byte(uint8_t value, bool isAcknowledged)
    {
        for (int bit = 7; bit >= -1; --bit) {
            const bool isHigh = bit < 0 ? !isAcknowledged : (value >> bit & 1) != 0;
            isHigh ? add({"01", "11", "01"}) : add({"00", "10", "00"});
        }
    }
    void unknownBytes(size_t count) { steps.insert(steps.end(), kStepsPerByte * count, "0x"); }

    std::vector<const char*> steps;

private:
    static constexpr size_t kStepsPerByte = 27;

    void add(std::initializer_list<const char*> more) { steps.insert(steps.end(), more); }
};

/// Empty unless the result says where on the wire the transfer ended.
Signal signalOf(const Transfer& transfer)
{
    constexpr int kAddressNotAcknowledged = -6;
    Signal signal;
    const bool isRefused = transfer.hasFailed() && transfer.result == kAddressNotAcknowledged;
    if ((!transfer.isOk() && !isRefused) || transfer.messages[0].address > 0x7f)
        return signal;
    for (const Message& message : transfer.messages) {
        signal.start();
        signal.byte(static_cast<uint8_t>(message.address << 1 | (message.isRead ? 1 : 0)), !isRefused);
        if (isRefused)
            break;
        // A reader acknowledges all but its last byte.
        for (size_t index = 0; index < message.bytes.size(); ++index)
            signal.byte(message.bytes[index], !message.isRead || index + 1 < message.length);
        signal.unknownBytes(message.length - message.bytes.size());
    }
    signal.stop();
    // The bus is idle before the first start, with its clock high.
    signal.steps[0] = "11";
    return signal;
}

std::string troubleWith(const Transfer& transfer)
{
    switch (transfer.outcome) {
    case Transfer::Outcome::NoStart:
        return "Its start is not in the trace.";
    case Transfer::Outcome::NoResult:
        return "Its result is not in the trace, so neither is how long it took.";
    case Transfer::Outcome::CrossesLoss:
        return "Events were lost meanwhile, so its result may be that of a later transfer.";
    default:
        return transfer.isNak()       ? "The device did not acknowledge: it is absent, unpowered or busy."
               : transfer.hasFailed() ? "The trace does not show how many of its bytes were moved."
                                      : "";
    }
}

/// A span's `detail` is the index of its transfer.
class TransferLegend final : public WaveformLegend {
public:
    TransferLegend(std::shared_ptr<const Device> device, const ThreadTable& threads)
        : m_device(std::move(device)), m_threads(threads)
    {
    }

    Look look(uint32_t label) const override { return bus::lookOf(label); }
    std::string caption(const Span& span) const override { return m_device->decoded(span.detail); }

    Details details(const Span& span) const override
    {
        const auto& all = m_device->transfers;
        const Transfer& transfer = all[span.detail];
        const Place place = m_device->placeOf(transfer, m_threads);
        Details details{.title = fmt::format("i2c-{} transfer to 0x{:02x}", m_device->bus, m_device->address),
                        .subject = place};
        bus::addIfAny(details, "Decoded", caption(span));
        bus::addIfAny(details, "Result",
                      transfer.result ? fmt::format("{} ({})", *transfer.result, transfer.status()) : "");
        bus::addIfAny(details, "Note", troubleWith(transfer));
        bus::addIfAny(details, "SMBus protocol", std::string(kProtocolNames[slot(transfer.protocol)]));
        bus::addIfAny(details, "Task", place.thread ? m_threads[*place.thread].label(span.start) : "");
        if (const auto usual = m_device->usual.of(transfer.wireLength()))
            bus::addIfAny(details, "Usually within", formatDuration(*usual));
        addDumps(span.detail, details);
        if (span.detail > 0)
            details.previous = m_device->placeOf(all[span.detail - 1], m_threads);
        if (span.detail + 1 < all.size())
            details.next = m_device->placeOf(all[span.detail + 1], m_threads);
        return details;
    }

    std::vector<Wire> wires() const override
    {
        return {{fmt::format("i2c{}_scl", m_device->bus), '1'},
                {fmt::format("i2c{}_sda", m_device->bus), '1'}};
    }

    bool draw(const Span& span, std::vector<Change>& into) const override
    {
        const Transfer& transfer = m_device->transfers[span.detail];
        std::vector<const char*> steps = signalOf(transfer).steps;
        const bool isKnown = !steps.empty() && nanos(span.duration) >= std::ssize(steps);
        if (!isKnown)
            steps = {"xx", "11"};
        for (size_t index = 0; index < steps.size(); ++index) {
            const Timestamp time =
                span.start +
                scaled(span.duration, static_cast<double>(index) / static_cast<double>(steps.size() - 1));
            into.insert(into.end(), {{time, 0, steps[index][0]}, {time, 1, steps[index][1]}});
        }
        return isKnown && !transfer.isCut();
    }

private:
    /// The last earlier transfer with messages of the same lengths, for the same register.
    const Transfer* lastLike(size_t index) const
    {
        const auto traitsOf = [&](const Message& message) {
            const Bytes pointer = message.bytes.first(
                message.isRead ? 0 : std::min(message.bytes.size(), m_device->addressBytes));
            return std::tuple(message.isRead, message.length, asText(pointer));
        };
        const auto& all = m_device->transfers;
        for (size_t earlier = index; earlier-- > 0;) {
            if (all[earlier].isOk() &&
                std::ranges::equal(all[earlier].messages, all[index].messages, {}, traitsOf, traitsOf))
                return &all[earlier];
        }
        return nullptr;
    }

    void addDumps(size_t index, Details& details) const
    {
        constexpr size_t kMostDumps = 8;
        const Transfer& transfer = m_device->transfers[index];
        const Transfer* like = lastLike(index);
        for (size_t part = 0; part < std::min(transfer.messages.size(), kMostDumps); ++part) {
            const Message& message = transfer.messages[part];
            if (!message.bytes.empty())
                details.dumps.push_back(bus::dumpOf(
                    std::string(message.isRead ? "rx" : "tx") + (part > 0 ? ", after a repeated start" : ""),
                    message.bytes, message.length,
                    like ? std::optional(
                               bus::EarlierBytes{like->messages[part].bytes, transfer.time() - like->time()})
                         : std::nullopt));
        }
    }

    std::shared_ptr<const Device> m_device;
    const ThreadTable& m_threads;
};

/// The same register looks the same.
std::vector<Span> spansOf(const Device& device)
{
    std::vector<Span> spans;
    for (uint32_t index = 0; const Transfer& transfer : device.transfers) {
        const Message& first = transfer.messages.front();
        const uint32_t label =
            transfer.hasFailed() ? bus::Failed
            : !transfer.isOk()
                ? bus::Unsure
                : bus::FirstColour + (first.isRead || first.bytes.empty() ? 0U : first.bytes[0]);
        spans.push_back({transfer.time(), transfer.range.length(), label, index++});
    }
    return spans;
}

void addBus(std::vector<Lane>& lanes, std::span<const Device> devices,
            const std::shared_ptr<const Traffic>& traffic, const ThreadTable& threads)
{
    const std::string name = fmt::format("i2c-{}", devices.front().bus);
    Lane adapter{.id = "i2c/" + name, .title = name, .group = "I²C"};
    bus::RowMaker rows;
    bus::Occupancy occupancy;
    // A scan of the bus asks a hundred addresses that nobody has.
    constexpr int64_t kMostSilentShown = 4;
    const bool isScanned = std::ranges::count_if(devices, &Device::isSilent) > kMostSilentShown;
    for (const Device& device : devices) {
        const std::string title =
            fmt::format("0x{:02x} {}", device.address, device.map ? device.map->title : "");
        Lane lane{.id = device.laneId(),
                  .title = std::string(trimmed(title)),
                  .group = adapter.group,
                  .parent = adapter.id,
                  .shownAtFirst = !isScanned || !device.isSilent()};
        std::vector<Span> spans = spansOf(device);
        rows.add(lane, spans,
                 std::make_shared<TransferLegend>(std::shared_ptr<const Device>(traffic, &device), threads));
        occupancy.addDevice(lane.title, spans);
        lanes.push_back(lane);
        for (Span& span : spans) {
            const Transfer& transfer = device.transfers[span.detail];
            span.detail = transfer.isOk() ? transfer.length(false) + transfer.length(true) : 0;
        }
        if (!device.isSilent())
            lanes.push_back(bus::throughputLane(lane, device.name, spans));
    }
    occupancy.addRow(adapter, rows);
    lanes.push_back(occupancy.utilisationLane(adapter));
    lanes.push_back(std::move(adapter));
}

} // namespace

std::vector<Lane> lanesOf(const std::shared_ptr<const Traffic>& traffic, const ThreadTable& threads)
{
    std::vector<Lane> lanes;
    const auto& all = traffic->devices;
    for (auto first = all.begin(); first != all.end();) {
        const auto end = std::ranges::upper_bound(all, first->bus, {}, &Device::bus);
        addBus(lanes, {std::exchange(first, end), end}, traffic, threads);
    }
    return lanes;
}

} // namespace tracefin::i2c
