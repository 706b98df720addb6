// A device's lane has up to four parts, top down: waits in the queue, messages, transfers, chip select.

#include "plugins/spi/lanes.h"

#include "model/base/text.h"
#include "model/results/waveform.h"
#include "plugins/shared/bus_lanes.h"
#include "plugins/shared/bus_text.h"
#include "plugins/spi/details.h"

#include <fmt/core.h>

namespace tracefin::spi {
namespace {

using enum bus::Label;

/// The same command looks the same.
uint32_t colourOf(const DeviceReading& reading, size_t transfer)
{
    const Bytes command = reading.device.transfers[reading.frameStart(transfer)].tx;
    return FirstColour + (command.empty() ? 0U : command[0]);
}

std::string transferCaption(const DeviceReading& reading, size_t index)
{
    constexpr size_t kMostBytes = 16;
    const Transfer& transfer = reading.device.transfers[index];
    const auto shown = [&](std::string_view direction, Bytes bytes) {
        return bytes.empty()
                   ? ""
                   : fmt::format("{} {}  ", direction, bus::firstBytes(bytes, transfer.length, kMostBytes));
    };
    std::string text = transfer.outcome == Outcome::Complete ? "" : fmt::format("{}  ", statusOf(transfer));
    if (const std::string decoded = transfer.message == kNone ? reading.decoded(index) : ""; !decoded.empty())
        text += decoded + "  ";
    text += shown("tx", transfer.tx) + shown("rx", transfer.rx);
    return text.empty() ? counted(transfer.length, "byte") : std::string(trimmed(text));
}

std::string messageCaption(const DeviceReading& reading, size_t index)
{
    const Message& message = reading.device.messages[index];
    const std::string decoded = reading.decoded(message);
    const std::string text = !decoded.empty() ? decoded
                             : message.done   ? "message, " + counted(message.asked, "byte")
                                              : "message";
    return statusOf(message) == "ok" ? text : fmt::format("{} ({})", text, statusOf(message));
}

/// A span's `detail` is the index of its message.
class MessageLegend final : public SpanLegend {
public:
    MessageLegend(std::shared_ptr<const DeviceReading> reading, bool isWait)
        : m_reading(std::move(reading)), m_isWait(isWait)
    {
    }

    Look look(uint32_t label) const override
    {
        return bus::lookOf(label, {m_isWait ? Ink::Runnable : Ink::Keyed});
    }
    std::string caption(const Span& span) const override
    {
        return m_isWait ? "queued" : messageCaption(*m_reading, span.detail);
    }

    Details details(const Span& span) const override
    {
        Details details = messageDetails(*m_reading, span.detail);
        if (m_isWait) {
            details.title += ", queued";
            details.subject =
                m_reading->placeOf(span.range(), m_reading->device.messages[span.detail].worker);
        }
        return details;
    }

private:
    std::shared_ptr<const DeviceReading> m_reading;
    bool m_isWait;
};

/// A span's `detail` is the index of its transfer. The wires are drawn in mode 0, whatever the device's.
class TransferLegend final : public WaveformLegend {
public:
    explicit TransferLegend(std::shared_ptr<const DeviceReading> reading) : m_reading(std::move(reading)) {}

    Look look(uint32_t label) const override { return bus::lookOf(label); }
    std::string caption(const Span& span) const override { return transferCaption(*m_reading, span.detail); }
    Details details(const Span& span) const override { return transferDetails(*m_reading, span.detail); }

    std::vector<Wire> wires() const override
    {
        const std::string controller = fmt::format("spi{}", m_reading->device.bus);
        return {{controller + "_sck"},
                {controller + "_mosi"},
                {controller + "_miso"},
                {m_reading->device.name + "_cs", '1'}};
    }

    bool draw(const Span& span, std::vector<Change>& into) const override
    {
        const auto& all = m_reading->device.transfers;
        const Transfer& transfer = all[span.detail];
        // A step before the first bit and two after the last keep chip selects apart.
        const double steps = 16.0 * transfer.length + 3;
        const auto at = [&](size_t step) {
            return span.start + scaled(span.duration, static_cast<double>(step) / steps);
        };
        const bool hasTime =
            transfer.outcome == Outcome::Complete && static_cast<double>(nanos(span.duration)) >= steps;
        const size_t known = hasTime ? std::max(transfer.tx.size(), transfer.rx.size()) : 0;
        const auto levelOf = [](Bytes bytes, size_t bit, Level otherwise) {
            return bit / 8 >= bytes.size() ? otherwise : (bytes[bit / 8] << bit % 8 & 0x80) != 0 ? '1' : '0';
        };
        into.push_back({span.start, ChipSelect, '0'});
        for (size_t bit = 0; bit < 8 * known; ++bit) {
            const Timestamp start = at(1 + 2 * bit);
            into.insert(into.end(), {{start, Clock, '0'},
                                     {start, Out, levelOf(transfer.tx, bit, '0')},
                                     {start, In, levelOf(transfer.rx, bit, 'x')},
                                     {at(2 + 2 * bit), Clock, '1'}});
        }
        const Level rest = known < transfer.length ? 'x' : '0';
        const Timestamp last = at(1 + 16 * known);
        into.insert(into.end(), {{last, Clock, '0'}, {last, Out, rest}, {last, In, rest}});
        const Timestamp end = hasTime ? at(16 * size_t{transfer.length} + 2) : span.end();
        into.insert(into.end(), {{end, Out, '0'}, {end, In, '0'}});
        if (span.detail + 1 == all.size() || m_reading->frameStart(span.detail + 1) == span.detail + 1)
            into.push_back({end, ChipSelect, '1'});
        return known == transfer.length;
    }

private:
    enum : size_t { Clock, Out, In, ChipSelect };

    std::shared_ptr<const DeviceReading> m_reading;
};

class LaneBuilder {
public:
    explicit LaneBuilder(std::shared_ptr<const Reading> reading) : m_reading(std::move(reading)) {}

    /// The controller's lane, which shows which device has the bus, and those under it.
    void addBus(std::vector<Lane>& lanes, std::span<const DeviceReading> devices)
    {
        const int64_t number = devices.front().device.bus;
        Lane controller{
            .id = fmt::format("spi/spi{}", number), .title = fmt::format("spi{}", number), .group = "SPI"};
        bus::Occupancy occupancy;
        for (const DeviceReading& reading : devices) {
            occupancy.addDevice(reading.device.name, reading.device.transfers.empty() ? messagesOf(reading)
                                                                                      : transfersOf(reading));
            addDevice(lanes, {m_reading, &reading}, controller.id);
        }
        occupancy.addRow(controller, m_rows);
        if (const auto busy = m_reading->traffic->busy.find(number); busy != m_reading->traffic->busy.end())
            addRow(controller, busy->second, "controller busy");
        lanes.push_back(occupancy.utilisationLane(controller));
        lanes.push_back(std::move(controller));
    }

private:
    void addDevice(std::vector<Lane>& lanes, const std::shared_ptr<const DeviceReading>& reading,
                   const std::string& parent)
    {
        const std::string protocol = reading->protocol();
        Lane lane{.id = reading->laneId(),
                  .title = reading->device.name + (protocol.empty() ? "" : " " + protocol),
                  .group = "SPI",
                  .parent = parent};
        m_rows.add(lane, waitsOf(*reading), std::make_shared<MessageLegend>(reading, true));
        m_rows.add(lane, messagesOf(*reading), std::make_shared<MessageLegend>(reading, false));
        m_rows.add(lane, transfersOf(*reading), std::make_shared<TransferLegend>(reading));
        addRow(lane, reading->device.selections, "chip selected");
        const bool isFlash = !reading->operations.all.empty();
        if (isFlash)
            lanes.push_back(operationLane(reading, lane));
        lanes.push_back(lane);
        lanes.emplace_back(bus::throughputLane(lane, reading->device.name, bytesOf(*reading))).shownAtFirst =
            isFlash;
    }

    /// Of a flash only the data counts, since it moves most bytes while it is polled and gets nothing done.
    static std::vector<Span> bytesOf(const DeviceReading& reading)
    {
        std::vector<Span> spans;
        spans.reserve(reading.operations.all.size());
        for (const FlashOperation& operation : reading.operations.all)
            spans.push_back({operation.time(), operation.range.length(), 0, operation.command.dataBytes});
        if (!spans.empty())
            return spans;
        for (const Transfer& transfer : reading.device.transfers)
            spans.push_back({transfer.time(), transfer.range.length(), 0, transfer.length});
        return spans;
    }

    static std::vector<Span> waitsOf(const DeviceReading& reading)
    {
        std::vector<Span> spans;
        for (uint32_t index = 0; const Message& message : reading.device.messages) {
            if (const auto wait = message.wait())
                spans.push_back({wait->start, wait->length(), message.crossesLoss ? Unsure : Plain, index});
            ++index;
        }
        return spans;
    }

    static std::vector<Span> messagesOf(const DeviceReading& reading)
    {
        std::vector<Span> spans;
        for (uint32_t index = 0; const Message& message : reading.device.messages) {
            const size_t last = message.firstTransfer + message.transferCount - 1;
            const Timestamp start = message.started.value_or(message.time());
            const Timestamp end = message.done.value_or(
                message.transferCount ? reading.device.transfers[last].range.end : start);
            const uint32_t label = message.crossesLoss             ? Unsure
                                   : message.moved < message.asked ? Failed
                                   : message.transferCount         ? colourOf(reading, message.firstTransfer)
                                                                   : Plain;
            spans.push_back({start, end - start, label, index++});
        }
        if (!std::ranges::is_sorted(spans, {}, &Span::start))
            std::ranges::stable_sort(spans, {}, &Span::start);
        return spans;
    }

    static std::vector<Span> transfersOf(const DeviceReading& reading)
    {
        std::vector<Span> spans;
        spans.reserve(reading.device.transfers.size());
        for (uint32_t index = 0; const Transfer& transfer : reading.device.transfers) {
            const uint32_t label = transfer.outcome == Outcome::NeverEnded ? Failed
                                   : transfer.outcome == Outcome::Complete || transfer.range.empty()
                                       ? colourOf(reading, index)
                                       : Unsure;
            spans.push_back({transfer.range.start, transfer.range.length(), label, index++});
        }
        return spans;
    }

    void addRow(Lane& lane, const SpanList& spans, std::string caption) const
    {
        if (!spans.empty())
            lane.layers.push_back({{m_reading, &spans},
                                   std::make_shared<bus::NamedLegend>(std::move(caption)),
                                   lane.layers.empty() ? 0 : lane.layers.back().depth + 1});
    }

    std::shared_ptr<const Reading> m_reading;
    bus::RowMaker m_rows;
};

} // namespace

std::vector<Lane> lanesOf(const std::shared_ptr<const Reading>& reading)
{
    LaneBuilder builder(reading);
    std::vector<Lane> lanes;
    const auto& all = reading->devices;
    for (auto first = all.begin(); first != all.end();) {
        const auto end = std::find_if(first, all.end(), [&](const DeviceReading& each) {
            return each.device.bus != first->device.bus;
        });
        builder.addBus(lanes, {std::exchange(first, end), end});
    }
    return lanes;
}

} // namespace tracefin::spi
