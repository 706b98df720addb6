// Decodes the events of the SPI core.

#include "model/base/text.h"
#include "plugins/shared/bus_analysis.h"
#include "plugins/spi/device_tracker.h"
#include "plugins/spi/findings.h"
#include "plugins/spi/lanes.h"
#include "plugins/spi/tables.h"

#include <fmt/core.h>

namespace tracefin {
namespace {

using namespace spi;

enum class Role : uint8_t { Start, Stop, Submit, Begin, Done, Select, Setup, Busy, Idle };

constexpr std::pair<const char*, Role> kRoles[] = {
    {"spi_transfer_start", Role::Start},  {"spi_transfer_stop", Role::Stop},
    {"spi_message_submit", Role::Submit}, {"spi_message_start", Role::Begin},
    {"spi_message_done", Role::Done},     {"spi_set_cs", Role::Select},
    {"spi_setup", Role::Setup},           {"spi_controller_busy", Role::Busy},
    {"spi_master_busy", Role::Busy},      {"spi_controller_idle", Role::Idle},
    {"spi_master_idle", Role::Idle}};

struct Layout {
    const EventType& type;
    Role role;
    const Field& bus = type.field("bus_num");
    const Field& chipSelect = type.field("chip_select");
    const Field& pointer = type.field(role <= Role::Stop ? "xfer" : "msg");
    const Field& length = type.field(role == Role::Done ? "frame" : "len");
    const Field& actual = type.field("actual");
    const Field& tx = type.field("tx_buf");
    const Field& rx = type.field("rx_buf");
    const Field& enable = type.field("enable");
};

std::string describeSetup(const EventType& type, const Event& event)
{
    const int64_t mode = type.field("mode").integer(event);
    std::string text = fmt::format("mode {}, {} bits a word, at most {} Hz", mode & 3,
                                   type.field("bits_per_word").integer(event),
                                   withCommas(type.field("max_speed_hz").integer(event)));
    for (int bit = 2; const char* option : {"cs_high", "lsb", "3wire", "loopback"}) {
        if ((mode >> bit++ & 1) || type.field("options").text(event).find(option) != std::string::npos)
            text += fmt::format(", {}", option);
    }
    const int64_t status = type.field("status").integer(event);
    return status == 0 ? text : fmt::format("{}; failed with {}", text, status);
}

class SpiAnalysis final : public bus::EventFollower<Layout> {
public:
    explicit SpiAnalysis(const Recording& recording) : EventFollower(recording)
    {
        for (const auto& [name, role] : kRoles)
            want(name, role);
    }

    Results finish(const Document& document) override
    {
        if (m_trackers.empty())
            return {};
        for (auto& [id, tracker] : m_trackers)
            tracker.finish(document.trace().range().end, document.trace().has("spi_transfer_stop"));
        for (auto& [bus, spans] : m_traffic->busy)
            spans.seal(m_traffic->arena);
        const auto reading = std::make_shared<const Reading>(m_traffic, document);
        return {.lanes = lanesOf(reading),
                .tables = tableSources(reading),
                .findings = [reading](const Scope& scope) { return findDelays(*reading, scope); },
                .shared = std::shared_ptr<const Traffic>(m_traffic)};
    }

private:
    void follow(const Event& event, const Layout& layout) override
    {
        const int64_t bus = layout.bus.integer(event);
        if (layout.role >= Role::Busy)
            return setBusy(bus, event.time, layout.role == Role::Busy);
        DeviceTracker& tracker = trackerOf(bus, layout.chipSelect.integer(event));
        const Step step{event.time, {event.pid, cpuOf(event)}, layout.pointer.integer(event), lostUntil()};
        const auto length = static_cast<uint32_t>(layout.length.integer(event));
        switch (layout.role) {
        case Role::Start: // Its rx is stale memory.
            return tracker.startTransfer(step, length, layout.tx.bytes(event),
                                         !layout.rx.bytes(event).empty());
        case Role::Stop:
            return tracker.stopTransfer(step, length, layout.tx.bytes(event), layout.rx.bytes(event));
        case Role::Submit:
            return tracker.submit(step);
        case Role::Begin:
            return tracker.startMessage(step);
        case Role::Done:
            return tracker.endMessage(step, length, static_cast<uint32_t>(layout.actual.integer(event)));
        case Role::Select:
            return tracker.select(step, layout.enable.integer(event) != 0);
        default:
            return tracker.setUp({event.time, describeSetup(layout.type, event)});
        }
    }

    /// Many kernels never log the idle event, so only a pair of both counts.
    void setBusy(int64_t bus, Timestamp time, bool isBusy)
    {
        if (isBusy)
            m_busySince[bus] = time;
        else if (const auto since = m_busySince.extract(bus))
            m_traffic->busy[bus].append(
                m_traffic->arena, {since.mapped(), time - since.mapped(), since.mapped() < lostUntil()});
    }

    DeviceTracker& trackerOf(int64_t bus, int64_t chipSelect)
    {
        const std::pair id(bus, chipSelect);
        if (const auto found = m_trackers.find(id); found != m_trackers.end())
            return found->second;
        Device& device = m_traffic->devices[id] = {bus, fmt::format("spi{}.{}", bus, chipSelect)};
        return m_trackers.try_emplace(id, device, m_traffic->arena).first->second;
    }

    std::shared_ptr<Traffic> m_traffic = std::make_shared<Traffic>();
    std::map<std::pair<int64_t, int64_t>, DeviceTracker> m_trackers;
    std::map<int64_t, Timestamp> m_busySince;
};

} // namespace

Plugin spiPlugin()
{
    return {.name = "spi",
            .description = "SPI messages and transfers, with their bytes decoded",
            .needs = {"latency", kSpiProtocolsPlugin},
            .tables = tableInfos(),
            .start = [](const Recording& recording) { return std::make_unique<SpiAnalysis>(recording); }};
}

} // namespace tracefin
