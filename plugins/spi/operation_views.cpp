// The lane and the tables of a flash's operations.

#include "model/base/text.h"
#include "model/results/task_columns.h"
#include "plugins/shared/bus_lanes.h"
#include "plugins/shared/bus_text.h"
#include "plugins/spi/reading.h"

#include <fmt/core.h>

namespace tracefin::spi {
namespace {

/// A span's `detail` is the index of its operation. Those of the label Plain are the gaps before them.
class OperationLegend final : public SpanLegend {
public:
    OperationLegend(std::shared_ptr<const DeviceReading> reading, bool isPolling)
        : m_reading(std::move(reading)), m_isPolling(isPolling)
    {
    }

    Look look(uint32_t label) const override
    {
        return m_isPolling ? Look{Ink::Blocked} : bus::lookOf(label, {Ink::Muted});
    }
    std::string caption(const Span& span) const override
    {
        const FlashOperation& operation = m_reading->operations.all[span.detail];
        return m_isPolling                ? counted(operation.polls, "status poll")
               : span.label == bus::Plain ? "gap"
                                          : m_reading->decoded(operation.transfer);
    }

    Details details(const Span& span) const override
    {
        const auto& all = m_reading->operations.all;
        const FlashOperation& operation = all[span.detail];
        const bool isGap = !m_isPolling && span.label == bus::Plain;
        Details details{.title = fmt::format("{}: {}{}", m_reading->device.name, isGap ? "gap before " : "",
                                             m_reading->decoded(operation.transfer)),
                        .subject = m_reading->placeOf(operation, span.range())};
        if (isGap)
            return details;
        bus::addIfAny(details, "Status", operation.hasDuration() ? "" : std::string(operation.status()));
        bus::addIfAny(details, "Command", formatDuration(operation.commandEnd - operation.time()));
        if (operation.polls > 0)
            bus::addIfAny(details, "Polling",
                          fmt::format("{}, in {}", formatDuration(operation.range.end - operation.commandEnd),
                                      counted(operation.polls, "poll")));
        if (operation.gap)
            bus::addIfAny(details, "Gap before", formatDuration(operation.gap->length()));
        if (span.detail > 0)
            details.previous = m_reading->placeOf(all[span.detail - 1], all[span.detail - 1].range);
        if (span.detail + 1 < all.size())
            details.next = m_reading->placeOf(all[span.detail + 1], all[span.detail + 1].range);
        return details;
    }

private:
    std::shared_ptr<const DeviceReading> m_reading;
    bool m_isPolling;
};

struct OperationTables {
    std::shared_ptr<const Reading> reading;

    void forEach(const Scope& scope,
                 const std::function<void(const DeviceReading&, const FlashOperation&, Place)>& visit) const
    {
        bus::forEachInOrder(
            reading->devices, [](const DeviceReading& each) -> auto& { return each.operations.all; },
            scope.range,
            [&](const DeviceReading& each, size_t index) {
                const FlashOperation& operation = each.operations.all[index];
                if (Place place = each.placeOf(operation, operation.range); scope.has(place))
                    visit(each, operation, std::move(place));
            });
    }

    void writeOperations(const Scope& scope, const TableSource::RowSink& sink) const
    {
        forEach(scope, [&](const DeviceReading& each, const FlashOperation& operation, Place place) {
            const FlashCommand& command = operation.command;
            sink(rowWithTask(
                {nanos(operation.time()),
                 operation.hasDuration() ? Value(nanos(operation.range.length())) : Value(), each.device.name,
                 std::string(command.name), each.decoded(operation.transfer),
                 operation.polls > 0 ? Value(nanos(operation.range.end - operation.commandEnd)) : Value(),
                 int64_t{operation.polls}, bus::lengthOf(operation.gap), std::string(operation.status()),
                 command.address ? Value(static_cast<int64_t>(*command.address)) : Value(),
                 int64_t{command.dataBytes}},
                std::move(place), each.threads));
        });
    }

    void writeSummary(const Scope& scope, const TableSource::RowSink& sink) const
    {
        struct Totals {
            bus::Tally tally;
            Duration polling{};
            int64_t polls = 0;
            std::vector<Duration> gaps;
        };
        std::map<std::pair<const DeviceReading*, std::string>, Totals> byName;
        forEach(scope, [&](const DeviceReading& each, const FlashOperation& operation, const Place&) {
            Totals& totals = byName[{&each, operation.command.name}];
            totals.tally.add(static_cast<size_t>(&operation - each.operations.all.data()), operation.range,
                             operation.hasDuration());
            totals.tally.bytes += operation.command.dataBytes;
            totals.polls += operation.polls;
            addUp(totals.polling, operation.hasDuration() ? operation.range.end - operation.commandEnd : 0ns);
            if (operation.gap)
                totals.gaps.push_back(operation.gap->length());
        });
        for (auto& [id, totals] : byName) {
            bus::Tally& tally = totals.tally;
            TableRow row{{id.first->device.name, id.second, tally.transfers}};
            bus::addDurationCells(row.cells, tally.durations);
            row.cells.insert(row.cells.end(),
                             {nanos(totals.polling), totals.polls, bus::rank(totals.gaps, 100), tally.bytes,
                              tally.bytesPerSecond()});
            if (const FlashOperation* slowest =
                    tally.slowest ? &id.first->operations.all[*tally.slowest] : nullptr)
                row.place = id.first->placeOf(*slowest, slowest->range);
            sink(std::move(row));
        }
    }

    void writeSamples(bool ofGaps, const Scope& scope, const TableRow* row,
                      const TableSource::SampleSink& sink) const
    {
        forEach(scope, [&](const DeviceReading& each, const FlashOperation& operation, const Place& place) {
            const bool isWanted = !row || (row->cells[0] == Value(each.device.name) &&
                                           row->cells[1] == Value(std::string(operation.command.name)));
            if (isWanted && (ofGaps ? operation.gap.has_value() : operation.hasDuration()))
                sink({ofGaps ? *operation.gap : operation.range, place.thread, place.cpu});
        });
    }
};

} // namespace

Lane operationLane(const std::shared_ptr<const DeviceReading>& reading, const Lane& device)
{
    Lane lane{.id = reading->operationLaneId(),
              .title = reading->device.name + " operations",
              .group = device.group,
              .parent = device.parent};
    std::vector<Span> operations;
    std::vector<Span> polling;
    for (uint32_t index = 0; const FlashOperation& operation : reading->operations.all) {
        if (reading->operations.gapExcessOf(operation))
            operations.push_back({operation.gap->start, operation.gap->length(), bus::Plain, index});
        operations.push_back({operation.time(), operation.range.length(),
                              operation.end == FlashOperation::End::CrossesLoss
                                  ? bus::Unsure
                                  : bus::FirstColour + uint32_t{operation.command.opcode},
                              index});
        if (operation.polls > 0 && operation.end != FlashOperation::End::CrossesLoss)
            polling.push_back({operation.commandEnd,
                               std::max(operation.range.end - operation.commandEnd, 0ns), bus::Plain, index});
        ++index;
    }
    bus::RowMaker rows;
    rows.add(lane, operations, std::make_shared<OperationLegend>(reading, false));
    rows.add(lane, polling, std::make_shared<OperationLegend>(reading, true));
    return lane;
}

std::vector<TableInfo> operationTableInfos()
{
    constexpr int kTabOrder = 19;
    const Column device{"device", "Device", Column::Text};
    const Column operation{"operation", "Operation", Column::Text, Column::Role::Key};
    const Column polling{"polling_ns", "Polling", Column::Length};
    const Column polls{"polls", "Polls"};
    std::vector<Column> statistics{device, operation, {"count", "Count"}};
    bus::addDurationColumns(statistics);
    statistics.insert(statistics.end(), {polling,
                                         polls,
                                         {"max_gap_ns", "Longest gap", Column::Length},
                                         {"bytes", "Bytes"},
                                         {"bytes_per_s", "Bytes/s", Column::Real}});
    return {{"flash_operations", "Flash operations",
             "a read, program or erase of an SPI flash, with its polling",
             withTaskColumns({{"ts_ns", "Time", Column::Time},
                              {"duration_ns", "Duration", Column::Length},
                              device,
                              operation,
                              {"decoded", "Decoded", Column::Text},
                              polling,
                              polls,
                              {"gap_ns", "Gap before", Column::Length},
                              {"status", "Status", Column::Text},
                              {"address", "Address", Column::Id},
                              {"len", "Bytes"}}),
             TableInfo::RowKind::Occurrence, kTabOrder},
            {"flash_summary", "Flash summary", "the operations of one kind on an SPI flash", statistics,
             TableInfo::RowKind::Summary, kTabOrder}};
}

std::map<std::string, TableSource> operationTables(const std::shared_ptr<const Reading>& reading)
{
    if (std::ranges::all_of(reading->devices,
                            [](const DeviceReading& each) { return each.operations.all.empty(); }))
        return {};
    const OperationTables tables{reading};
    std::map<std::string, TableSource> sources{
        {"flash_operations", {std::bind_front(&OperationTables::writeOperations, tables)}}};
    sources["flash_summary"] = {
        std::bind_front(&OperationTables::writeSummary, tables),
        std::bind_front(&OperationTables::writeSamples, tables, false),
        "operations",
        {{{"max_gap_ns"}, "gaps", std::bind_front(&OperationTables::writeSamples, tables, true)}}};
    return sources;
}

} // namespace tracefin::spi
