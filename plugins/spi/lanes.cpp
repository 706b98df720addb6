// A device's lane has up to four parts, top down: waits in the queue, messages, transfers, chip select.

#include "plugins/spi/lanes.h"

#include "model/base/text.h"
#include "model/results/span_stack.h"
#include "plugins/spi/details.h"

#include <fmt/core.h>

#include <deque>

namespace tracefin::spi {
namespace {

constexpr size_t kMostRows = 2;

/// Labels from here on are colours.
enum Label : uint32_t { Plain, Unsure, Failed, FirstColour };

Look lookOf(uint32_t label, Look plain)
{
    return label == Plain    ? plain
           : label == Unsure ? Look{Ink::Unknown}
           : label == Failed ? Look{Ink::Alarm}
                             : Look{Ink::Keyed, label};
}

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
        return bytes.empty() ? ""
                             : fmt::format("{} {}{}  ", direction,
                                           hexOf(bytes.first(std::min(bytes.size(), kMostBytes)), " "),
                                           transfer.length > kMostBytes ? " …" : "");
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

/// A span's `detail` is the index of its transfer or message.
class DeviceLegend final : public SpanLegend {
public:
    enum Part : uint8_t { Waits, Messages, Transfers };

    DeviceLegend(std::shared_ptr<const DeviceReading> reading, Part part)
        : m_reading(std::move(reading)), m_part(part)
    {
    }

    Look look(uint32_t label) const override
    {
        return lookOf(label, {m_part == Waits ? Ink::Runnable : Ink::Keyed});
    }

    std::string caption(const Span& span) const override
    {
        return m_part == Waits      ? "queued"
               : m_part == Messages ? messageCaption(*m_reading, span.detail)
                                    : transferCaption(*m_reading, span.detail);
    }

    Details details(const Span& span) const override
    {
        if (m_part == Transfers)
            return transferDetails(*m_reading, span.detail);
        Details details = messageDetails(*m_reading, span.detail);
        if (m_part == Waits) {
            details.title += ", queued";
            details.subject =
                m_reading->placeOf(span.range(), m_reading->device.messages[span.detail].worker);
        }
        return details;
    }

private:
    std::shared_ptr<const DeviceReading> m_reading;
    Part m_part;
};

/// Each colour has a name.
class NamedLegend final : public SpanLegend {
public:
    NamedLegend(std::string plain, std::vector<std::string> names = {})
        : m_plain(std::move(plain)), m_names(std::move(names))
    {
    }

    Look look(uint32_t label) const override { return lookOf(label, {Ink::Keyed}); }
    std::string caption(const Span& span) const override
    {
        return span.label < FirstColour ? m_plain : m_names[span.label - FirstColour];
    }

private:
    std::string m_plain;
    std::vector<std::string> m_names;
};

class LaneBuilder {
public:
    explicit LaneBuilder(std::shared_ptr<const Reading> reading) : m_reading(std::move(reading)) {}

    /// Shows which device has the bus.
    Lane controllerLane(std::span<const DeviceReading> devices)
    {
        const int64_t bus = devices.front().device.bus;
        Lane lane{.id = fmt::format("spi/spi{}", bus), .title = fmt::format("spi{}", bus), .group = "SPI"};
        std::vector<Span> spans;
        std::vector<std::string> names;
        for (const DeviceReading& reading : devices) {
            const auto earlier = std::ssize(spans);
            const auto label = static_cast<uint32_t>(FirstColour + names.size());
            for (const Span& span :
                 reading.device.transfers.empty() ? messagesOf(reading) : transfersOf(reading))
                spans.push_back({span.start, span.duration, label});
            std::ranges::inplace_merge(spans, spans.begin() + earlier, {}, &Span::start);
            names.push_back(reading.device.name);
        }
        addRows(lane, spans, std::make_shared<NamedLegend>("", std::move(names)));
        if (const auto busy = m_reading->traffic->busy.find(bus); busy != m_reading->traffic->busy.end())
            addRow(lane, busy->second, "controller busy");
        return lane;
    }

    Lane deviceLane(const DeviceReading& reading, const std::string& parent)
    {
        const std::string protocol = reading.protocol();
        Lane lane{.id = reading.laneId(),
                  .title = reading.device.name + (protocol.empty() ? "" : " " + protocol),
                  .group = "SPI",
                  .parent = parent};
        const auto legend = [&](DeviceLegend::Part part) {
            return std::make_shared<DeviceLegend>(std::shared_ptr<const DeviceReading>(m_reading, &reading),
                                                  part);
        };
        addRows(lane, waitsOf(reading), legend(DeviceLegend::Waits));
        addRows(lane, messagesOf(reading), legend(DeviceLegend::Messages));
        addRows(lane, transfersOf(reading), legend(DeviceLegend::Transfers));
        addRow(lane, reading.device.selections, "chip selected");
        return lane;
    }

private:
    struct Storage {
        Arena arena;
        std::deque<SpanStack> stacks;
    };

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

    void addRows(Lane& lane, const std::vector<Span>& spans, const std::shared_ptr<const SpanLegend>& legend)
    {
        SpanStack& stack = m_storage->stacks.emplace_back(kMostRows);
        for (const Span& span : spans)
            stack.add(m_storage->arena, span);
        stack.seal(m_storage->arena);
        stack.addTo(lane, m_storage, legend);
    }

    void addRow(Lane& lane, const SpanList& spans, std::string caption) const
    {
        if (!spans.empty())
            lane.layers.push_back({{m_reading, &spans},
                                   std::make_shared<NamedLegend>(std::move(caption)),
                                   lane.layers.empty() ? 0 : lane.layers.back().depth + 1});
    }

    std::shared_ptr<const Reading> m_reading;
    std::shared_ptr<Storage> m_storage = std::make_shared<Storage>();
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
        const std::string parent = lanes.emplace_back(builder.controllerLane({first, end})).id;
        for (; first != end; ++first)
            lanes.push_back(builder.deviceLane(*first, parent));
    }
    return lanes;
}

} // namespace tracefin::spi
