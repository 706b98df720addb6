#include "plugins/spi/tables.h"

#include "model/results/task_columns.h"
#include "plugins/shared/bus_text.h"

namespace tracefin::spi {
namespace {

using Visit = std::function<void(const DeviceReading&, size_t)>;

/// Finding a thread costs a look-up, which most scopes do not need.
template <typename Item>
bool isIn(const Scope& scope, const DeviceReading& reading, const Item& item)
{
    return (!scope.cpus && !scope.threads) || scope.has(reading.placeOf(item));
}

/// Visits the transfers or the messages of all devices in time order.
template <typename Item>
void forEach(const Reading& reading, const Scope& scope, std::vector<Item> Device::* items,
             const Visit& visit)
{
    bus::forEachInOrder(
        reading.devices, [&](const DeviceReading& each) -> auto& { return each.device.*items; }, scope.range,
        [&](const DeviceReading& each, size_t index) {
            if (isIn(scope, each, (each.device.*items)[index]))
                visit(each, index);
        });
}

TableRow transferRow(const DeviceReading& reading, size_t index)
{
    const Transfer& transfer = reading.device.transfers[index];
    return rowWithTask({nanos(transfer.time()),
                        transfer.outcome == Outcome::Complete ? bus::lengthOf(transfer.range) : Value(),
                        reading.device.name, int64_t{transfer.length}, bus::hexOf(transfer.tx),
                        bus::hexOf(transfer.rx), reading.decoded(index), std::string(statusOf(transfer)),
                        int64_t{isCut(transfer)},
                        transfer.message == kNone ? Value() : Value(int64_t{transfer.message} + 1)},
                       reading.placeOf(transfer), reading.threads);
}

TableRow messageRow(const DeviceReading& reading, size_t index)
{
    const Message& message = reading.device.messages[index];
    const auto ifKnown = [](bool isKnown, const Value& value) { return isKnown ? value : Value(); };
    return rowWithTask({nanos(message.time()), ifKnown(!message.crossesLoss, bus::lengthOf(message.wait())),
                        ifKnown(!message.crossesLoss, bus::lengthOf(message.run())), reading.device.name,
                        static_cast<int64_t>(index + 1), int64_t{message.transferCount},
                        ifKnown(message.done.has_value(), int64_t{message.asked}),
                        ifKnown(message.done.has_value(), int64_t{message.moved}), reading.decoded(message),
                        std::string(statusOf(message))},
                       reading.placeOf(message), reading.threads);
}

/// Its period is that of messages; without those, of frames.
struct Tally : bus::Tally {
    int64_t messages = 0;
    std::vector<Duration> waits;

    void add(size_t index, const Transfer& transfer)
    {
        bus::Tally::add(index, transfer.range, transfer.outcome == Outcome::Complete);
        bytes += transfer.length;
        txBytes += transfer.tx.empty() ? 0 : transfer.length;
        rxBytes += transfer.receives ? transfer.length : 0;
    }

    void add(const Message& message)
    {
        ++messages;
        beat(message.time());
        if (message.wait() && !message.crossesLoss)
            waits.push_back(message.wait()->length());
    }
};

Tally tallyOf(const DeviceReading& reading, const Scope& scope)
{
    const Device& device = reading.device;
    Tally tally;
    for (auto [index, end] = indicesIn(device.transfers, scope.range); index < end; ++index) {
        if (!isIn(scope, reading, device.transfers[index]))
            continue;
        tally.add(index, device.transfers[index]);
        if (device.messages.empty() && reading.frameStart(index) == index)
            tally.beat(device.transfers[index].time());
    }
    for (auto [index, end] = indicesIn(device.messages, scope.range); index < end; ++index) {
        if (!isIn(scope, reading, device.messages[index]))
            continue;
        tally.add(device.messages[index]);
        if (device.transfers.empty())
            tally.bytes += device.messages[index].moved;
    }
    return tally;
}

TableRow deviceRow(const DeviceReading& reading, Tally& tally)
{
    TableRow row{{reading.device.name, reading.protocol(), tally.messages, tally.transfers, tally.bytes,
                  tally.txBytes, tally.rxBytes, tally.bytesPerSecond()},
                 tally.slowest ? std::optional(reading.placeOf(reading.device.transfers[*tally.slowest]))
                               : std::nullopt};
    bus::addDurationCells(row.cells, tally.durations);
    row.cells.insert(row.cells.end(),
                     {bus::rank(tally.waits, 50), bus::rank(tally.waits, 100), bus::rank(tally.intervals, 50),
                      tally.jitter(), tally.transfers - std::ssize(tally.durations), tally.busyPercent(),
                      bus::rank(tally.gaps, 100)});
    return row;
}

void writeDevices(const Reading& reading, const Scope& scope, const TableSource::RowSink& sink)
{
    for (const DeviceReading& each : reading.devices) {
        if (Tally tally = tallyOf(each, scope); tally.transfers + tally.messages > 0)
            sink(deviceRow(each, tally));
    }
}

/// `device` may be null, for all.
void writeDurations(const Reading& reading, const Scope& scope, const Value* device,
                    const TableSource::SampleSink& sink)
{
    forEach(reading, scope, &Device::transfers, [&](const DeviceReading& each, size_t index) {
        const Transfer& transfer = each.device.transfers[index];
        if (transfer.outcome == Outcome::Complete &&
            (!device || std::get<std::string>(*device) == each.device.name))
            sink(
                {transfer.range, each.threads.find(transfer.actor.pid, transfer.time()), transfer.actor.cpu});
    });
}

} // namespace

std::vector<TableInfo> tableInfos()
{
    const Column time{"ts_ns", "Time", Column::Time};
    const Column duration{"duration_ns", "Duration", Column::Length};
    const Column device{"device", "Device", Column::Text};
    const Column length{"len", "Bytes"};
    const Column decoded{"decoded", "Decoded", Column::Text};
    const Column status{"status", "Status", Column::Text};
    const Column message{"message", "Message", Column::Id};
    const Column transfers{"transfers", "Transfers"};
    constexpr int kTabOrder = 19;
    std::vector<TableInfo> tables{
        {"spi", "SPI", "an SPI transfer",
         withTaskColumns({time,
                          duration,
                          device,
                          length,
                          {"tx", "tx", Column::Text, Column::Role::Bytes},
                          {"rx", "rx", Column::Text, Column::Role::Bytes},
                          decoded,
                          status,
                          {"truncated", "Cut", Column::Id},
                          message}),
         TableInfo::RowKind::Occurrence, kTabOrder,
         TableComparison{{"device"}, "", {{"total_ns", "duration_ns"}, {"max_ns", "duration_ns", true}}}},
        {"spi_messages", "SPI messages", "an SPI message, from its submission",
         withTaskColumns({time,
                          {"wait_ns", "Queue wait", Column::Length},
                          duration,
                          device,
                          message,
                          transfers,
                          length,
                          {"actual", "Moved"},
                          decoded,
                          status}),
         TableInfo::RowKind::Occurrence, kTabOrder},
        {"spi_devices",
         "SPI devices",
         "an SPI device",
         {device,
          {"protocol", "Protocol", Column::Text},
          {"messages", "Messages"},
          transfers,
          {"bytes", "Bytes"},
          {"tx_bytes", "Sent"},
          {"rx_bytes", "Received"},
          {"bytes_per_s", "Bytes/s", Column::Real},
          {"total_ns", "Total", Column::Length},
          {"min_ns", "Minimum", Column::Length},
          {"median_ns", "Median", Column::Length},
          {"p99_ns", "99%", Column::Length},
          {"max_ns", "Maximum", Column::Length},
          {"wait_median_ns", "Median wait", Column::Length},
          {"wait_max_ns", "Longest wait", Column::Length},
          {"period_ns", "Period", Column::Length},
          {"jitter_ns", "Jitter", Column::Length},
          {"incomplete", "Incomplete"},
          {"busy_percent", "Busy %", Column::Real},
          {"max_gap_ns", "Longest gap", Column::Length}},
         TableInfo::RowKind::Summary,
         kTabOrder}};
    std::ranges::move(operationTableInfos(), std::back_inserter(tables));
    return tables;
}

std::map<std::string, TableSource> tableSources(const std::shared_ptr<const Reading>& reading)
{
    const auto rows = [reading](auto items, auto rowOf) -> TableSource {
        return {[=](const Scope& scope, const TableSource::RowSink& sink) {
            forEach(*reading, scope, items,
                    [&](const DeviceReading& each, size_t index) { sink(rowOf(each, index)); });
        }};
    };
    std::map<std::string, TableSource> sources{{"spi", rows(&Device::transfers, transferRow)}};
    if (std::ranges::any_of(reading->devices,
                            [](const DeviceReading& each) { return !each.device.messages.empty(); }))
        sources["spi_messages"] = rows(&Device::messages, messageRow);
    sources["spi_devices"] = {
        [reading](const Scope& scope, const TableSource::RowSink& sink) {
            writeDevices(*reading, scope, sink);
        },
        [reading](const Scope& scope, const TableRow* row, const TableSource::SampleSink& sink) {
            writeDurations(*reading, scope, row ? row->cells.data() : nullptr, sink);
        },
        "transfers"};
    sources.merge(operationTables(reading));
    return sources;
}

} // namespace tracefin::spi
