#include "model/base/text.h"
#include "model/results/task_columns.h"
#include "plugins/regmap/registers.h"
#include "plugins/shared/bus_lanes.h"
#include "plugins/shared/bus_statistics.h"
#include "plugins/shared/bus_text.h"

#include <fmt/core.h>

namespace tracefin::regmap {
namespace {

std::string hexOf(std::optional<uint32_t> value)
{
    return value ? fmt::format("0x{:02x}", *value) : "";
}

Value cellOf(std::optional<uint32_t> value)
{
    return value ? Value(int64_t{*value}) : Value();
}

/// A span's `detail` is the index of its access.
class AccessLegend final : public SpanLegend {
public:
    AccessLegend(std::shared_ptr<const Device> device, const ThreadTable& threads)
        : m_device(std::move(device)), m_threads(threads)
    {
    }

    Look look(uint32_t label) const override { return bus::lookOf(label); }
    std::string caption(const Span& span) const override
    {
        return m_device->describe(m_device->accesses[span.detail]);
    }

    /// The keys for "previous" and "next" stay with the register.
    Details details(const Span& span) const override
    {
        const auto& all = m_device->accesses;
        const auto own = all.begin() + span.detail;
        const Place place = m_device->placeOf(*own, m_threads);
        Details details{.title = fmt::format("{}: {}", m_device->name, caption(span))};
        bus::addIfAny(details, "Register", hexOf(own->address));
        bus::addIfAny(details, "Value",
                      own->value ? fmt::format("{} ({})", hexOf(own->value), *own->value) : "");
        const auto isSame = [&](const Access& each) { return each.address == own->address; };
        if (const auto last = std::find_if(std::reverse_iterator(own), all.rend(), isSame);
            last != all.rend()) {
            details.previous = m_device->placeOf(*last, m_threads);
            if (last->value && own->value)
                bus::addIfAny(details, "Before",
                              last->value == own->value
                                  ? "the same"
                                  : fmt::format("{}; the bits {} differ", hexOf(last->value),
                                                hexOf(*last->value ^ *own->value)));
        }
        if (const auto next = std::find_if(own + 1, all.end(), isSame); next != all.end())
            details.next = m_device->placeOf(*next, m_threads);
        bus::addIfAny(details, "Task", place.thread ? m_threads[*place.thread].label(span.start) : "");
        if (!own->bytes.empty())
            details.dumps.push_back(bus::dumpOf("values", own->bytes, own->bytes.size(), std::nullopt));
        if (own->started)
            details.subject = place;
        return details;
    }

private:
    std::shared_ptr<const Device> m_device;
    const ThreadTable& m_threads;
};

/// Each register's value over time. `shownLeft` counts down the lanes that show unasked.
void addValueLanes(std::vector<Lane>& lanes, const Device& device, int& shownLeft)
{
    constexpr size_t kMostRegisters = 1024;
    std::map<uint32_t, std::shared_ptr<CounterSeries>> byAddress;
    for (const Access& access : device.accesses) {
        if (!access.value || (byAddress.size() == kMostRegisters && !byAddress.contains(access.address)))
            continue;
        auto& series = byAddress[access.address];
        series = series ? series : std::make_shared<CounterSeries>();
        series->append(access.logged, *access.value);
    }
    for (const auto& [address, series] : byAddress) {
        const std::string name = bus::registerName(device.map, address);
        series->name = device.name + ' ' + name;
        const auto extent = series->extent(0, series->size());
        lanes.push_back({.id = fmt::format("{}/{:x}", device.laneId(), address),
                         .title = name,
                         .group = "Registers",
                         .parent = device.laneId(),
                         .shownAtFirst = extent.low < extent.high && shownLeft-- > 0,
                         .counters = {series}});
    }
}

std::vector<Lane> lanesOf(const std::shared_ptr<const Registers>& registers, const ThreadTable& threads)
{
    constexpr size_t kMostShownDevices = 8;
    std::vector<Lane> lanes;
    bus::RowMaker rows;
    int shownLeft = 3;
    for (size_t rank = 0; const Device& device : registers->devices) {
        Lane lane{.id = device.laneId(),
                  .title = (device.map.title.empty() ? device.name : device.map.title) + " registers",
                  .group = "Registers",
                  .shownAtFirst = rank++ < kMostShownDevices};
        std::vector<Span> spans;
        spans.reserve(device.accesses.size());
        for (uint32_t index = 0; const Access& access : device.accesses)
            spans.push_back({access.range().start, access.range().length(),
                             bus::FirstColour + access.address % 256, index++});
        rows.add(lane, spans,
                 std::make_shared<AccessLegend>(std::shared_ptr<const Device>(registers, &device), threads));
        lanes.push_back(std::move(lane));
        addValueLanes(lanes, device, shownLeft);
    }
    return lanes;
}

struct Tables {
    std::shared_ptr<const Registers> registers;
    const ThreadTable& threads;

    void forEach(const Scope& scope, const std::function<void(const Device&, const Access&)>& visit) const
    {
        const Scope always{.cpus = scope.cpus, .threads = scope.threads};
        bus::forEachInOrder(registers->devices, &Device::accesses, scope.range,
                            [&](const Device& device, size_t index) {
                                if ((!scope.cpus && !scope.threads) ||
                                    always.has(device.placeOf(device.accesses[index], threads)))
                                    visit(device, device.accesses[index]);
                            });
    }

    void writeAccesses(const Scope& scope, const TableSource::RowSink& sink) const
    {
        constexpr const char* kPaths[] = {"bus", "cache", "bulk"};
        forEach(scope, [&](const Device& device, const Access& access) {
            sink(rowWithTask(
                {nanos(access.logged), device.name, std::string(access.isWrite ? "write" : "read"),
                 bus::registerName(device.map, access.address), hexOf(access.value), int64_t{access.address},
                 cellOf(access.value), std::string(kPaths[slot(access.path)]),
                 access.started ? Value(nanos(access.range().length())) : Value(), bus::hexOf(access.bytes)},
                device.placeOf(access, threads), threads));
        });
    }

    void writeSummary(const Scope& scope, const TableSource::RowSink& sink) const
    {
        struct Use {
            int64_t reads = 0;
            int64_t writes = 0;
            int64_t changes = 0;
            std::optional<uint32_t> last, least, most;
            std::vector<Duration> durations;
            const Access* longest = nullptr;
        };
        std::map<std::pair<const Device*, uint32_t>, Use> uses;
        forEach(scope, [&](const Device& device, const Access& access) {
            Use& use = uses[{&device, access.address}];
            ++(access.isWrite ? use.writes : use.reads);
            if (access.started)
                use.durations.push_back(access.range().length());
            if (!use.longest || access.range().length() > use.longest->range().length())
                use.longest = &access;
            if (!access.value)
                return;
            use.changes += use.last && use.last != access.value ? 1 : 0;
            use.last = access.value;
            use.least = std::min(use.least.value_or(UINT32_MAX), *access.value);
            use.most = std::max(use.most, access.value);
        });
        for (auto& [id, use] : uses) {
            const auto& [device, address] = id;
            sink({{device->name, bus::registerName(device->map, address), int64_t{address}, use.reads,
                   use.writes, use.changes, hexOf(use.last), cellOf(use.least), cellOf(use.most),
                   bus::rank(use.durations, 50), bus::rank(use.durations, 100)},
                  device->placeOf(*use.longest, threads)});
        }
    }

    void writeSamples(const Scope& scope, const TableRow* row, const TableSource::SampleSink& sink) const
    {
        forEach(scope, [&](const Device& device, const Access& access) {
            if (access.started && (!row || (std::get<std::string>(row->cells[0]) == device.name &&
                                            row->cells[2] == cellOf(access.address))))
                sink({access.range(), device.placeOf(access, threads).thread, access.cpu});
        });
    }
};

} // namespace

std::string Device::describe(const Access& access) const
{
    const std::string text = (access.isWrite ? "write " : "read ") + bus::registerName(map, access.address);
    return !access.value ? fmt::format("{} ({})", text, counted(std::ssize(access.bytes), "byte"))
                         : text + " = " + hexOf(access.value) +
                               (access.path == Access::Path::Cache ? ", from the cache" : "");
}

std::vector<TableInfo> tableInfos()
{
    const Column device{"device", "Device", Column::Text};
    const Column name{"name", "Register", Column::Text};
    const Column address{"register", "Address", Column::Id};
    return {{"registers", "Registers", "a regmap access",
             withTaskColumns({{"ts_ns", "Time", Column::Time},
                              device,
                              {"access", "Access", Column::Text, Column::Role::Key},
                              name,
                              {"hex", "Value in hex", Column::Text},
                              address,
                              {"value", "Value", Column::Id},
                              {"via", "Via", Column::Text},
                              {"bus_ns", "Duration", Column::Length},
                              {"bytes", "Bytes", Column::Text, Column::Role::Bytes}})},
            {"register_summary",
             "Register summary",
             "a register of a device",
             {device,
              name,
              address,
              {"reads", "Reads"},
              {"writes", "Writes"},
              {"changes", "Changes"},
              {"last", "Last value", Column::Text},
              {"min", "Least", Column::Id},
              {"max", "Greatest", Column::Id},
              {"median_ns", "Median", Column::Length},
              {"max_ns", "Longest", Column::Length}}}};
}

Results present(const std::shared_ptr<const Registers>& registers, const ThreadTable& threads)
{
    const Tables tables{registers, threads};
    return {.lanes = lanesOf(registers, threads),
            .tables = {{"registers", {std::bind_front(&Tables::writeAccesses, tables)}},
                       {"register_summary",
                        {std::bind_front(&Tables::writeSummary, tables),
                         std::bind_front(&Tables::writeSamples, tables), "accesses"}}}};
}

} // namespace tracefin::regmap
