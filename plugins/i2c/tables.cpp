#include "model/results/task_columns.h"
#include "plugins/i2c/traffic.h"
#include "plugins/shared/bus_text.h"

namespace tracefin::i2c {
namespace {

struct Tables {
    std::shared_ptr<const Traffic> traffic;
    const ThreadTable& threads;

    /// Finding a thread costs a look-up, which most scopes do not need.
    bool isIn(const Scope& scope, const Device& device, const Transfer& transfer) const
    {
        return (!scope.cpus && !scope.threads) || scope.has(device.placeOf(transfer, threads));
    }

    void writeTransfers(const Scope& scope, const TableSource::RowSink& sink) const
    {
        bus::forEachInOrder(
            traffic->devices, &Device::transfers, scope.range, [&](const Device& device, size_t index) {
                const Transfer& transfer = device.transfers[index];
                if (!isIn(scope, device, transfer))
                    return;
                sink(rowWithTask(
                    {nanos(transfer.time()),
                     transfer.outcome == Transfer::Outcome::Whole ? Value(nanos(transfer.range.length()))
                                                                  : Value(),
                     device.name, device.decoded(index), bus::hexOf(transfer.bytes(false)),
                     bus::hexOf(transfer.bytes(true)), transfer.status(),
                     transfer.result ? Value(int64_t{*transfer.result}) : Value(), device.bus, device.address,
                     std::string(kProtocolNames[slot(transfer.protocol)]), std::ssize(transfer.messages),
                     int64_t{transfer.length(false) + transfer.length(true)}, int64_t{transfer.isCut()}},
                    device.placeOf(transfer, threads), threads));
            });
    }

    void writeDevices(const Scope& scope, const TableSource::RowSink& sink) const
    {
        for (const Device& device : traffic->devices) {
            bus::Tally tally;
            int64_t naks = 0;
            int64_t errors = 0;
            int64_t incomplete = 0;
            const Transfer* shown = nullptr;
            for (const Transfer& transfer : bus::startingIn(device.transfers, scope.range)) {
                if (!isIn(scope, device, transfer))
                    continue;
                shown = shown ? shown : &transfer;
                tally.add(static_cast<size_t>(&transfer - device.transfers.data()), transfer.range,
                          transfer.isOk());
                tally.beat(transfer.time());
                if (transfer.isOk()) {
                    tally.txBytes += transfer.length(false);
                    tally.rxBytes += transfer.length(true);
                } else {
                    ++(transfer.isNak() ? naks : transfer.hasFailed() ? errors : incomplete);
                }
            }
            if (!shown)
                continue;
            tally.bytes = tally.txBytes + tally.rxBytes;
            TableRow row{{device.name, device.map ? device.map->title : "", tally.transfers, naks, errors},
                         device.placeOf(tally.slowest ? device.transfers[*tally.slowest] : *shown, threads)};
            bus::addDurationCells(row.cells, tally.durations);
            row.cells.insert(row.cells.end(),
                             {tally.txBytes, tally.rxBytes, tally.bytesPerSecond(), tally.busyPercent(),
                              bus::rank(tally.intervals, 50), tally.jitter(), bus::rank(tally.gaps, 100),
                              incomplete, device.bus, device.address});
            sink(std::move(row));
        }
    }

    void writeSamples(const Scope& scope, const TableRow* row, const TableSource::SampleSink& sink) const
    {
        bus::forEachInOrder(
            traffic->devices, &Device::transfers, scope.range, [&](const Device& device, size_t index) {
                const Transfer& transfer = device.transfers[index];
                if (transfer.isOk() && (!row || std::get<std::string>(row->cells[0]) == device.name) &&
                    isIn(scope, device, transfer))
                    sink({transfer.range, threads.find(transfer.pid, transfer.time(), transfer.cpu),
                          transfer.cpu});
            });
    }
};

} // namespace

std::vector<TableInfo> tableInfos()
{
    constexpr int kTabOrder = 19;
    const Column device{"device", "Device", Column::Text};
    const Column adapter{"bus", "Bus", Column::Id};
    const Column address{"address", "Address", Column::Id};
    std::vector<Column> statistics{device,
                                   {"title", "Part", Column::Text},
                                   {"transfers", "Transfers"},
                                   {"naks", "NAKs"},
                                   {"errors", "Other errors"}};
    bus::addDurationColumns(statistics);
    statistics.insert(statistics.end(), {{"tx_bytes", "Sent"},
                                         {"rx_bytes", "Received"},
                                         {"bytes_per_s", "Bytes/s", Column::Real},
                                         {"busy_percent", "Busy %", Column::Real},
                                         {"period_ns", "Period", Column::Length},
                                         {"jitter_ns", "Jitter", Column::Length},
                                         {"max_gap_ns", "Longest gap", Column::Length},
                                         {"incomplete", "Incomplete"},
                                         adapter,
                                         address});
    return {{"i2c_transfers", "I²C", "an I²C or SMBus transaction, with all its messages",
             withTaskColumns({{"ts_ns", "Time", Column::Time},
                              {"duration_ns", "Duration", Column::Length},
                              device,
                              {"decoded", "Decoded", Column::Text},
                              {"tx", "tx", Column::Text, Column::Role::Bytes},
                              {"rx", "rx", Column::Text, Column::Role::Bytes},
                              {"status", "Status", Column::Text},
                              {"result", "Result", Column::Id},
                              adapter,
                              address,
                              {"protocol", "SMBus", Column::Text},
                              {"messages", "Messages"},
                              {"len", "Bytes"},
                              {"truncated", "Cut", Column::Id}}),
             TableInfo::RowKind::Occurrence, kTabOrder,
             TableComparison{{"device"}, "", {{"total_ns", "duration_ns"}, {"max_ns", "duration_ns", true}}}},
            {"i2c_devices", "I²C devices", "an address on an I²C bus", statistics,
             TableInfo::RowKind::Summary, kTabOrder}};
}

std::map<std::string, TableSource> tableSources(const std::shared_ptr<const Traffic>& traffic,
                                                const ThreadTable& threads)
{
    const Tables tables{traffic, threads};
    return {{"i2c_transfers", {std::bind_front(&Tables::writeTransfers, tables)}},
            {"i2c_devices",
             {std::bind_front(&Tables::writeDevices, tables), std::bind_front(&Tables::writeSamples, tables),
              "transfers"}}};
}

} // namespace tracefin::i2c
