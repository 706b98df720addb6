// Collects the events of regmap. One register's access is logged after its transfer, which the hw_* events
// bracket. A bulk access is logged as bytes, and only those events say how many registers they are.

#include "plugins/regmap/registers.h"
#include "plugins/shared/bus_analysis.h"
#include "plugins/shared/bus_text.h"

#include <numeric>

namespace tracefin {
namespace regmap {
namespace {

enum class Role : uint8_t { Read, Write, CachedRead, BulkRead, BulkWrite, ReadStart, WriteStart };
constexpr std::array kEventNames{"regmap_reg_read",      "regmap_reg_write",  "regmap_reg_read_cache",
                                 "regmap_bulk_read",     "regmap_bulk_write", "regmap_hw_read_start",
                                 "regmap_hw_write_start"};

struct Layout {
    const EventType& type;
    Role role;
    const Field& device = type.field("name");
    const Field& address = type.field("reg");
    const Field& value = type.field("val");
    const Field& buffer = type.field("buf");
    const Field& count = type.field("count");

    bool isWrite() const
    {
        return role == Role::Write || role == Role::BulkWrite || role == Role::WriteStart;
    }
};

/// A device's own rule comes first, then that of its bus. Each adds the names that those before it lack.
rules::DeviceMap mapOf(const Document& document, const std::string& device)
{
    rules::DeviceMap merged{.addressStep = 0};
    for (const std::string_view section :
         {rules::kRegmapSection, device.starts_with("spi") ? rules::kSpiSection : rules::kI2cSection}) {
        for (const rules::DeviceMap& map : rules::deviceMaps(document, section, device)) {
            merged.registers.insert(map.registers.begin(), map.registers.end());
            merged.title = merged.title.empty() ? map.title : merged.title;
            merged.addressStep = merged.addressStep == 0 && section == rules::kRegmapSection
                                     ? map.addressStep
                                     : merged.addressStep;
        }
    }
    return merged;
}

class RegmapAnalysis final : public bus::EventFollower<Layout> {
public:
    explicit RegmapAnalysis(const Recording& recording) : EventFollower(recording)
    {
        for (uint8_t role = 0; const char* name : kEventNames)
            want(name, Role{role++});
    }

    Results finish(const Document& document) override
    {
        for (auto& [name, log] : m_logs) {
            if (log.accesses.empty())
                continue;
            Device& device = m_registers->devices.emplace_back(Device{name, {}, mapOf(document, name)});
            splitBulks(log, device);
        }
        return m_registers->devices.empty() ? Results() : present(m_registers, document.threads());
    }

private:
    struct Start {
        Timestamp time;
        uint32_t address = 0;
        int64_t count = 0;
        Pid pid{};
        bool isWrite = false;
    };
    struct Log {
        std::vector<Access> accesses;
        std::optional<Start> start;
        /// By the index of a bulk access: the bytes of each of its registers, where known.
        std::map<size_t, size_t> widths;
    };

    /// Without a bus that moves blocks, regmap logs each register of a bulk access too.
    static bool isLoggedSingly(const Log& log, const Access& bulk)
    {
        for (size_t back = 1; back <= std::min(log.accesses.size(), bulk.bytes.size()); ++back) {
            const Access& access = log.accesses[log.accesses.size() - back];
            if (access.pid != bulk.pid || access.isWrite != bulk.isWrite || access.path == Access::Path::Bulk)
                return false;
            if (access.address == bulk.address)
                return bulk.bytes.size() % back == 0 && bulk.bytes.size() / back <= sizeof(uint32_t);
        }
        return false;
    }

    void follow(const Event& event, const Layout& layout) override
    {
        const bool isBulk = layout.role == Role::BulkRead || layout.role == Role::BulkWrite;
        const int64_t address = layout.address.integer(event, -1);
        const int64_t value = layout.value.integer(event, -1);
        if (address < 0 || (layout.role <= Role::CachedRead && value < 0))
            return;
        Log& log = m_logs[std::string(layout.device.text(event))];
        if (layout.role >= Role::ReadStart) {
            log.start = {event.time, static_cast<uint32_t>(address), layout.count.integer(event), event.pid,
                         layout.isWrite()};
            return;
        }
        Access access{.logged = event.time,
                      .address = static_cast<uint32_t>(address),
                      .value = isBulk ? std::nullopt : std::optional(static_cast<uint32_t>(value)),
                      .bytes = bus::keep(m_registers->arena, layout.buffer.bytes(event)),
                      .pid = event.pid,
                      .cpu = cpuOf(event),
                      .isWrite = layout.isWrite(),
                      .path = isBulk                            ? Access::Path::Bulk
                              : layout.role == Role::CachedRead ? Access::Path::Cache
                                                                : Access::Path::Bus};
        const auto start = std::exchange(log.start, std::nullopt);
        if (start && start->address == access.address && start->pid == event.pid &&
            start->isWrite == access.isWrite && start->time >= lostUntil() &&
            access.path != Access::Path::Cache)
            access.started = start->time;
        if (isBulk && !access.started && isLoggedSingly(log, access))
            return;
        if (isBulk && access.started && start->count > 0 && std::ssize(access.bytes) % start->count == 0)
            log.widths[log.accesses.size()] = access.bytes.size() / static_cast<size_t>(start->count);
        m_isBigEndian = layout.address.bigEndian;
        log.accesses.push_back(access);
    }

    /// Addresses are multiples of the map's stride, so those without a common factor prove it to be 1.
    void splitBulks(Log& log, Device& device) const
    {
        uint32_t factor = 0;
        for (const Access& access : log.accesses)
            factor = std::gcd(factor, access.address);
        const uint32_t stride = device.map.addressStep > 0 ? device.map.addressStep : factor == 1 ? 1 : 0;
        for (size_t index = 0; index < log.accesses.size(); ++index) {
            Access access = log.accesses[index];
            const auto found = log.widths.find(index);
            const size_t width =
                found == log.widths.end() || found->second > sizeof(uint32_t) ? 0 : found->second;
            const Bytes bytes = access.bytes;
            for (size_t at = 0; at == 0 || (at < bytes.size() && width > 0 && stride > 0);
                 at += std::max<size_t>(width, 1)) {
                // The values are in the byte order of the CPU, not of the bus.
                for (size_t byte = 0; byte < width; ++byte)
                    access.value = (byte == 0 ? 0 : *access.value << 8) |
                                   bytes[at + (m_isBigEndian ? byte : width - 1 - byte)];
                device.accesses.push_back(access);
                access.address += stride;
                access.bytes = {};
                access.started.reset();
            }
        }
        log.accesses = {};
    }

    std::shared_ptr<Registers> m_registers = std::make_shared<Registers>();
    std::map<std::string, Log> m_logs;
    bool m_isBigEndian = false;
};

} // namespace
} // namespace regmap

Plugin regmapPlugin()
{
    return {.name = "regmap",
            .description = "Accesses to registers through regmap, and their values over time",
            .needs = {kSpiProtocolsPlugin},
            .tables = regmap::tableInfos(),
            .start = [](const Recording& recording) {
                return std::make_unique<regmap::RegmapAnalysis>(recording);
            }};
}

} // namespace tracefin
