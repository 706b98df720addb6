// Pairs the events of the I²C core into transfers.
//
// The core holds an adapter's lock around each, so the events of one adapter follow each other: every
// message, then the bytes of each read, then one result, which has no address. An SMBus call has events of
// its own, and on most adapters those of an I²C transfer lie between them.

#include "plugins/i2c/traffic.h"
#include "plugins/shared/bus_analysis.h"
#include "plugins/shared/bus_text.h"

namespace tracefin {
namespace i2c {
namespace {

enum class Role : uint8_t { Write, Read, Reply, Result, CallWrite, CallRead, CallReply, CallResult };
constexpr std::array kEventNames{"i2c_write",   "i2c_read",   "i2c_reply",   "i2c_result",
                                 "smbus_write", "smbus_read", "smbus_reply", "smbus_result"};

struct Layout {
    const EventType& type;
    Role role;
    const Field& adapter = type.field("adapter_nr");
    const Field& number = type.field(role == Role::Result ? "nr_msgs" : "msg_nr");
    const Field& address = type.field("addr");
    const Field& length = type.field("len");
    const Field& buffer = type.field("buf");
    const Field& result = type.field(role == Role::Result ? "ret" : "res");
    const Field& command = type.field("command");
    const Field& protocol = type.field("protocol");
    const Field& direction = type.field("read_write");

    Bytes bytesOf(const Event& event) const
    {
        const Bytes all = buffer.bytes(event);
        return all.first(std::min<size_t>(all.size(), static_cast<uint16_t>(length.integer(event))));
    }
    Protocol protocolOf(const Event& event) const
    {
        const int64_t index = protocol.integer(event, -1) + 1;
        const auto named = std::ranges::find(kProtocolNames, protocol.text(event)) - kProtocolNames.begin();
        const int64_t found = index > 0 ? index : named;
        return static_cast<Protocol>(found < std::ssize(kProtocolNames) ? found : 0);
    }
};

/// What an SMBus read will return, where the protocol alone says so.
uint16_t replyLengthOf(Protocol protocol)
{
    return protocol == Protocol::Byte || protocol == Protocol::ByteData       ? 1
           : protocol == Protocol::WordData || protocol == Protocol::ProcCall ? 2
                                                                              : 0;
}

class I2cAnalysis final : public bus::EventFollower<Layout> {
public:
    explicit I2cAnalysis(const Recording& recording) : EventFollower(recording)
    {
        for (uint8_t role = 0; const char* name : kEventNames)
            want(name, Role{role++});
    }

    Results finish(const Document& document) override
    {
        for (auto& [bus, adapter] : m_adapters) {
            closeWire(adapter);
            closeCall(adapter);
        }
        for (auto& [id, transfers] : m_transfers) {
            if (!std::ranges::is_sorted(transfers, {}, &Transfer::time))
                std::ranges::stable_sort(transfers, {}, &Transfer::time);
            m_traffic->devices.emplace_back(Device{id.first, id.second, std::move(transfers)})
                .learn(document);
        }
        if (m_traffic->devices.empty())
            return {};
        return {.lanes = lanesOf(m_traffic, document.threads()),
                .tables = tableSources(m_traffic, document.threads()),
                .findings = [traffic = m_traffic, &document](const Scope& scope) {
                    return findingsOf(*traffic, document, scope);
                }};
    }

private:
    struct Adapter {
        int64_t bus = 0;
        /// The open I²C transfer, and the open SMBus call.
        std::optional<Transfer> wire;
        std::optional<Transfer> call;
        /// An I²C transfer has carried the call, and stands for it.
        bool isEmulated = false;
    };

    void follow(const Event& event, const Layout& layout) override
    {
        if (const int64_t bus = layout.adapter.integer(event, -1); bus >= 0) {
            Adapter& adapter = m_adapters.try_emplace(bus, Adapter{bus}).first->second;
            layout.role < Role::CallWrite ? followWire(adapter, event, layout)
                                          : followCall(adapter, event, layout);
        }
    }

    Transfer opened(const Event& event, bool hasStart) const
    {
        return {.range = {event.time, event.time},
                .pid = event.pid,
                .cpu = cpuOf(event),
                .outcome = hasStart ? Transfer::Outcome::NoResult : Transfer::Outcome::NoStart};
    }

    void end(Transfer& transfer, const Event& event, const Layout& layout) const
    {
        transfer.range.end = event.time;
        // trace-cmd prints the 16 bits without their sign.
        transfer.result = static_cast<int16_t>(layout.result.integer(event));
        if (transfer.outcome != Transfer::Outcome::NoStart)
            transfer.outcome =
                transfer.time() < lostUntil() ? Transfer::Outcome::CrossesLoss : Transfer::Outcome::Whole;
    }

    std::vector<Transfer>& listFor(const Adapter& adapter, const Transfer& transfer)
    {
        return m_transfers[{adapter.bus, transfer.messages.front().address}];
    }

    void closeWire(Adapter& adapter)
    {
        auto transfer = std::exchange(adapter.wire, std::nullopt);
        if (!transfer)
            return;
        if (const auto& call = adapter.call; call && !adapter.isEmulated && call->pid == transfer->pid &&
                                             call->messages[0].address == transfer->messages[0].address) {
            transfer->protocol = call->protocol;
            adapter.isEmulated = true;
        }
        listFor(adapter, *transfer).push_back(std::move(*transfer));
    }

    void closeCall(Adapter& adapter)
    {
        auto call = std::exchange(adapter.call, std::nullopt);
        if (!call)
            return;
        std::vector<Transfer>& list = listFor(adapter, *call);
        if (!std::exchange(adapter.isEmulated, false))
            list.push_back(std::move(*call));
        else if (call->hasFailed() && !list.back().hasFailed())
            list.back().result = call->result; // A bad checksum shows only after the transfer.
    }

    void followWire(Adapter& adapter, const Event& event, const Layout& layout)
    {
        const auto number = static_cast<uint16_t>(layout.number.integer(event));
        std::optional<Transfer>& wire = adapter.wire;
        if (layout.role == Role::Result) {
            if (wire) {
                end(*wire, event, layout);
                wire->isShort = *wire->result >= 0 && *wire->result < number;
            }
            return closeWire(adapter);
        }
        const Message message{bus::keep(m_traffic->arena, layout.bytesOf(event)),
                              static_cast<uint16_t>(layout.length.integer(event)),
                              static_cast<uint16_t>(layout.address.integer(event)), number,
                              layout.role != Role::Write};
        if (wire && layout.role == Role::Reply) {
            const auto asked = std::ranges::lower_bound(wire->messages, number, {}, &Message::number);
            if (asked != wire->messages.end() && asked->number == number && asked->isRead &&
                asked->address == message.address) {
                *asked = message;
                return;
            }
        }
        if (wire && (number <= wire->messages.back().number || wire->pid != event.pid))
            closeWire(adapter);
        if (!wire)
            wire = opened(event, number == 0 && layout.role != Role::Reply);
        wire->messages.push_back(message);
    }

    /// The messages that a call is on the wire.
    Transfer callOf(const Event& event, const Layout& layout)
    {
        const bool hasStart = layout.role <= Role::CallRead;
        const bool writes = layout.role == Role::CallWrite ||
                            (layout.role == Role::CallResult && layout.direction.integer(event) == 0);
        Transfer call = opened(event, hasStart);
        call.protocol = layout.protocolOf(event);
        const auto address = static_cast<uint16_t>(layout.address.integer(event));
        if (writes || call.protocol > Protocol::Byte) {
            const Message data = layout.role == Role::CallWrite ? dataOf(event, layout) : Message();
            std::vector<uint8_t> bytes(call.protocol == Protocol::Quick ? 0 : 1,
                                       static_cast<uint8_t>(layout.command.integer(event)));
            const auto length = static_cast<uint16_t>(bytes.size() + data.length);
            bytes.insert(bytes.end(), data.bytes.begin(), data.bytes.end());
            call.messages.push_back({bus::keep(m_traffic->arena, bytes), length, address});
        }
        if (!writes || call.protocol == Protocol::ProcCall || call.protocol == Protocol::BlockProcCall)
            call.messages.push_back(
                {.length = replyLengthOf(call.protocol), .address = address, .isRead = true});
        return call;
    }

    /// The kernel puts a count before the bytes of an I²C block, which is not sent.
    static Message dataOf(const Event& event, const Layout& layout)
    {
        const Bytes bytes = layout.bytesOf(event);
        const auto length = static_cast<uint8_t>(layout.length.integer(event));
        const size_t skip = layout.protocolOf(event) == Protocol::I2cBlockData && length > 0 ? 1 : 0;
        return {bytes.subspan(std::min(skip, bytes.size())), static_cast<uint16_t>(length - skip)};
    }

    void followCall(Adapter& adapter, const Event& event, const Layout& layout)
    {
        closeWire(adapter);
        std::optional<Transfer>& call = adapter.call;
        if (layout.role <= Role::CallRead ||
            (call && (call->pid != event.pid || call->messages[0].address != layout.address.integer(event))))
            closeCall(adapter);
        if (!call) {
            call = callOf(event, layout);
            // If the trace starts within a call, the I²C transfer that carried it is listed already.
            const std::vector<Transfer>& list = listFor(adapter, *call);
            adapter.isEmulated = layout.role > Role::CallRead && !list.empty() &&
                                 list.back().pid == event.pid && list.back().protocol == Protocol::None;
        }
        if (Message& last = call->messages.back();
            layout.role == Role::CallReply && last.isRead && !adapter.isEmulated) {
            const Message data = dataOf(event, layout);
            last.bytes = bus::keep(m_traffic->arena, data.bytes);
            last.length = data.length;
        }
        if (layout.role != Role::CallResult)
            return;
        end(*call, event, layout);
        // Old kernels log a reply even if the call has failed.
        if (call->hasFailed() && call->messages.back().isRead)
            call->messages.back().bytes = {};
        closeCall(adapter);
    }

    std::shared_ptr<Traffic> m_traffic = std::make_shared<Traffic>();
    std::map<int64_t, Adapter> m_adapters;
    /// By bus and address.
    std::map<std::pair<int64_t, int64_t>, std::vector<Transfer>> m_transfers;
};

} // namespace
} // namespace i2c

Plugin i2cPlugin()
{
    return {
        .name = "i2c",
        .description = "I²C and SMBus transfers, with their bytes decoded",
        .needs = {"latency", kSpiProtocolsPlugin},
        .tables = i2c::tableInfos(),
        .start = [](const Recording& recording) { return std::make_unique<i2c::I2cAnalysis>(recording); }};
}

} // namespace tracefin
