#include "plugins/spi/findings.h"

#include "model/base/text.h"

#include <fmt/core.h>

namespace tracefin::spi {
namespace {

constexpr int kUnusualFactor = 4;
constexpr Duration kLeastExcess = 100us;
/// Where too few messages say what is usual.
constexpr Duration kLongWait = 10ms;
/// A millisecond on a bus matters more than one of an ordinary task, and less than one of a real-time task.
constexpr double kImportancePerMillisecond = 5;
constexpr double kImportanceOfFailure = 50;

/// The worst of some like things, and how many there are.
struct Worst {
    size_t index = 0;
    Duration excess{};
    int64_t count = 0;

    void add(size_t candidate, Duration by)
    {
        if (count++ == 0 || by > excess)
            *this = {candidate, by, count};
    }
    double importance() const { return kImportancePerMillisecond * share(excess, 1ms); }
};

bool isUnusual(Duration length, Duration usual)
{
    return length / kUnusualFactor > usual && length - usual > kLeastExcess;
}

class Finder {
public:
    Finder(const Reading& all, const DeviceReading& reading, const Scope& scope)
        : m_all(all), m_reading(reading), m_device(reading.device), m_scope(scope)
    {
    }

    void findTransfers(std::vector<Finding>& into) const
    {
        Worst slow;
        Worst failed;
        for (auto [index, end] = indicesIn(m_device.transfers, m_scope.range); index < end; ++index) {
            const Transfer& transfer = m_device.transfers[index];
            const auto usual = m_reading.usualDuration(transfer.length);
            const bool isSlow = usual && isUnusual(transfer.range.length(), *usual);
            const bool hangs =
                transfer.outcome == Outcome::NeverEnded || (transfer.outcome == Outcome::EndUnseen && isSlow);
            if (hangs && m_scope.has(m_reading.placeOf(transfer)))
                failed.add(index, {});
            else if (isSlow && transfer.outcome == Outcome::Complete &&
                     m_scope.has(m_reading.placeOf(transfer)))
                slow.add(index, transfer.range.length() - *usual);
        }
        if (slow.count > 0)
            into.push_back(slowTransfer(slow));
        if (failed.count > 0)
            into.push_back(failedTransfer(failed));
    }

    void findWaits(std::vector<Finding>& into) const
    {
        Worst worst;
        const auto usual = m_reading.usualWait();
        for (auto [index, end] = indicesIn(m_device.messages, m_scope.range); index < end; ++index) {
            const Message& message = m_device.messages[index];
            const auto wait = message.crossesLoss ? std::nullopt : message.wait();
            if (wait && (usual ? isUnusual(wait->length(), *usual) : wait->length() > kLongWait) &&
                (m_scope.has(m_reading.placeOf(message)) ||
                 m_scope.has(m_reading.placeOf(*wait, message.worker))))
                worst.add(index, wait->length() - usual.value_or(0ns));
        }
        if (worst.count > 0)
            into.push_back(longWait(worst));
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

    /// Who else had the most of the thread's time, if the scheduler's events tell.
    std::string whatHeldUp(const Place& place) const
    {
        const auto explainer = m_all.document.explainer();
        const auto why = explainer && place.thread ? explainer->explain(place) : std::nullopt;
        if (!why || why->culprits.empty() || why->culprits.front().kind == "unknown")
            return {};
        const Culprit& first = why->culprits.front();
        const std::string thread = m_reading.threads[*place.thread].label(place.range.start);
        const std::string amount = formatDuration(first.time);
        if (first.kind == "sleep" || first.kind == "device")
            return fmt::format(" Its thread, {}, slept for {} of that.", thread, amount);
        if (first.kind == "idle")
            return fmt::format(" Its thread, {}, waited {} for an idle CPU.", thread, amount);
        if (first.thread == place.thread)
            return fmt::format(" Its thread, {}, ran for {} of that.", thread, amount);
        return fmt::format(
            " Its thread, {}, was held up by {} for {} of that.", thread,
            first.thread ? m_reading.threads[*first.thread].label(place.range.end) : first.name, amount);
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

    Finding slowTransfer(const Worst& worst) const
    {
        const Transfer& transfer = m_device.transfers[worst.index];
        const Place place = m_reading.placeOf(transfer);
        return {"slow_spi_transfer",
                place,
                "slow transfer on " + m_device.name,
                fmt::format("{} took {}, where {} is usual.{}", describe(worst.index),
                            formatDuration(transfer.range.length()),
                            formatDuration(transfer.range.length() - worst.excess), whatHeldUp(place)),
                worst.importance(),
                worst.count};
    }

    Finding failedTransfer(const Worst& worst) const
    {
        return {"spi_transfer_never_stopped",
                m_reading.placeOf(m_device.transfers[worst.index]),
                "transfer on " + m_device.name + " never stopped",
                describe(worst.index) + " never stopped.",
                kImportanceOfFailure,
                worst.count};
    }

    Finding longWait(const Worst& worst) const
    {
        const Message& message = m_device.messages[worst.index];
        const Place place = m_reading.placeOf(*message.wait(), message.worker);
        const std::string bus = whoHadTheBus(place.range);
        const auto usual = m_reading.usualWait();
        return {"spi_queue_wait",
                place,
                "message for " + m_device.name + " queued",
                fmt::format("A message from {} to {} waited {} in the queue at {} s{}.{}",
                            m_reading.taskOf(message.submitter, message.time()), m_device.name,
                            formatDuration(place.range.length()), formatSeconds(message.time(), 6),
                            usual ? ", where " + formatDuration(*usual) + " is usual" : "",
                            bus.empty() ? whatHeldUp(place) : bus),
                worst.importance(),
                worst.count};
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
    }
    return findings;
}

} // namespace tracefin::spi
