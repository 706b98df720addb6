#include "plugins/spi/findings.h"

#include "model/base/text.h"
#include "model/query/outliers.h"

#include <fmt/core.h>

namespace tracefin::spi {
namespace {

/// Where too few messages say what is usual.
constexpr Duration kLongWait = 10ms;
constexpr double kImportanceOfFailure = 50;

class Finder {
public:
    Finder(const Reading& all, const DeviceReading& reading, const Scope& scope)
        : m_all(all), m_reading(reading), m_device(reading.device), m_scope(scope)
    {
    }

    void findTransfers(std::vector<Finding>& into) const
    {
        Outliers slow;
        Outliers failed;
        for (auto [index, end] = indicesIn(m_device.transfers, m_scope.range); index < end; ++index) {
            const Transfer& transfer = m_device.transfers[index];
            const auto usual = m_reading.usualDuration(transfer.length);
            const bool isSlow = usual && isUnusual(transfer.range.length(), *usual);
            const bool hangs =
                transfer.outcome == Outcome::NeverEnded || (transfer.outcome == Outcome::EndUnseen && isSlow);
            if (hangs && m_scope.has(m_reading.placeOf(transfer)))
                failed.add(index, m_reading.placeOf(transfer), {});
            else if (isSlow && transfer.outcome == Outcome::Complete &&
                     m_scope.has(m_reading.placeOf(transfer)))
                slow.add(index, m_reading.placeOf(transfer), transfer.range.length() - *usual);
        }
        if (!slow.empty())
            into.push_back(slow.explained(m_all.document, "slow_spi_transfer",
                                          "slow transfer on " + m_device.name,
                                          describe(slow.worstIndex()) + ' ' + slow.took()));
        if (!failed.empty())
            into.push_back(failedTransfer(failed));
    }

    void findWaits(std::vector<Finding>& into) const
    {
        Outliers worst;
        const auto usual = m_reading.usualWait();
        for (auto [index, end] = indicesIn(m_device.messages, m_scope.range); index < end; ++index) {
            const Message& message = m_device.messages[index];
            const auto wait = message.crossesLoss ? std::nullopt : message.wait();
            if (wait && (usual ? isUnusual(wait->length(), *usual) : wait->length() > kLongWait) &&
                (m_scope.has(m_reading.placeOf(message)) ||
                 m_scope.has(m_reading.placeOf(*wait, message.worker))))
                worst.add(index, m_reading.placeOf(*wait, message.worker),
                          wait->length() - usual.value_or(0ns));
        }
        if (!worst.empty())
            into.push_back(longWait(worst));
    }

    void findOperations(std::vector<Finding>& into) const
    {
        Outliers slow;
        Outliers gaps;
        const FlashOperations& operations = m_reading.operations;
        for (const FlashOperation& operation : operations.all) {
            const auto offer = [&](Outliers& outliers, TimeRange range, Duration excess) {
                if (Place place = m_reading.placeOf(operation, range); m_scope.has(place))
                    outliers.add(static_cast<size_t>(&operation - operations.all.data()), std::move(place),
                                 excess);
            };
            if (const auto excess = operations.excessOf(operation))
                offer(slow, operation.range, *excess);
            if (const auto excess = operations.gapExcessOf(operation))
                offer(gaps, *operation.gap, *excess);
        }
        if (!slow.empty())
            into.push_back(slowOperation(slow));
        if (!gaps.empty())
            into.push_back(gaps.explained(
                m_all.document, "spi_gap", "gap on " + m_device.name,
                fmt::format("A gap between two operations on {} at {} s, before {}, {}", m_device.name,
                            formatSeconds(gaps.worstPlace().range.start, 6),
                            m_reading.decoded(operations.all[gaps.worstIndex()].transfer), gaps.took())));
    }

private:
    std::string describe(size_t index) const
    {
        const Transfer& transfer = m_device.transfers[index];
        const std::string decoded = m_reading.decoded(index);
        return fmt::format("A transfer of {} on {}{} at {} s", counted(transfer.length, "byte"),
                           m_device.name, decoded.empty() ? "" : " (" + decoded + ")",
                           formatSeconds(transfer.time(), 6));
    }

    /// Names the device that used the bus for most of a wait, if any did.
    std::string whoHadTheBus(TimeRange wait) const
    {
        Duration total{};
        std::pair<Duration, std::string> most;
        for (const DeviceReading& other : m_all.devices) {
            const auto& transfers = other.device.transfers;
            auto [index, end] =
                indicesIn(transfers, other.device.bus == m_device.bus ? wait : TimeRange{kMinTime, kMinTime});
            Duration busy{};
            for (index -= index > 0 ? 1 : 0; index < end; ++index)
                busy += transfers[index].range.clippedTo(wait).length();
            total += busy;
            most = std::max(most, {busy, other.device.name});
        }
        return total < wait.length() / 2 ? ""
                                         : fmt::format(" Transfers of {} had the bus for {} of that.",
                                                       most.second, formatDuration(most.first));
    }

    Finding slowOperation(const Outliers& slow) const
    {
        const FlashOperation& operation = m_reading.operations.all[slow.worstIndex()];
        Finding finding = slow.finding("slow_flash_operation",
                                       fmt::format("slow {} on {}", operation.command.name, m_device.name),
                                       fmt::format("An operation on {} ({}) at {} s {}", m_device.name,
                                                   m_reading.decoded(operation.transfer),
                                                   formatSeconds(operation.time(), 6), slow.took()));
        // After the last poll that found it busy, the flash may have been ready and the thread late.
        const TimeRange busy{operation.commandEnd, operation.lastBusy.value_or(operation.commandEnd)};
        if (const Duration usual = operation.waiting() - slow.worstExcess();
            busy.length() < usual + slow.worstExcess() / 2) {
            slow.explainByThread(m_all.document, finding, finding.place.thread);
            return finding;
        }
        finding.summary += fmt::format(" The flash reported busy for {} of that, through {}{}.",
                                       formatDuration(busy.length()), counted(operation.polls, "status poll"),
                                       operation.hasDuration() ? "" : ", and was never seen ready");
        Explanation why = explainByDevice(finding, m_device.name, "device_busy", busy, "busy");
        why.usual = operation.range.length() - slow.worstExcess();
        for (PathStep& step : why.path) {
            if (step.range != busy)
                step.detail = step.range.start < busy.start ? "the command" : "the last polls";
        }
        finding.explanation = std::make_shared<const Explanation>(std::move(why));
        return finding;
    }

    Finding failedTransfer(const Outliers& failed) const
    {
        Finding finding =
            failed.finding("spi_transfer_never_stopped", "transfer on " + m_device.name + " never stopped",
                           describe(failed.worstIndex()) + " never stopped.");
        finding.importance = kImportanceOfFailure;
        return finding;
    }

    Finding longWait(const Outliers& worst) const
    {
        const Message& message = m_device.messages[worst.worstIndex()];
        const std::string bus = whoHadTheBus(*message.wait());
        const auto usual = m_reading.usualWait();
        Finding finding = worst.finding(
            "spi_queue_wait", "message for " + m_device.name + " queued",
            fmt::format("A message from {} to {} waited {} in the queue at {} s{}.{}",
                        m_reading.taskOf(message.submitter, message.time()), m_device.name,
                        formatDuration(message.wait()->length()), formatSeconds(message.time(), 6),
                        usual ? ", where " + formatDuration(*usual) + " is usual" : "", bus));
        if (bus.empty())
            worst.explainByThread(m_all.document, finding, finding.place.thread);
        return finding;
    }

    const Reading& m_all;
    const DeviceReading& m_reading;
    const Device& m_device;
    const Scope& m_scope;
};

} // namespace

std::vector<Finding> findDelays(const Reading& reading, const Scope& scope)
{
    std::vector<Finding> findings;
    for (const DeviceReading& device : reading.devices) {
        const Finder finder(reading, device, scope);
        finder.findTransfers(findings);
        finder.findWaits(findings);
        finder.findOperations(findings);
    }
    return findings;
}

} // namespace tracefin::spi
