#include "model/base/text.h"
#include "model/query/outliers.h"
#include "plugins/i2c/traffic.h"

#include <fmt/core.h>

namespace tracefin::i2c {
namespace {

/// On the scale of Finding::importance. Asking an address that nobody has is often just a probe.
constexpr double kImportanceOfFailure = 50;
constexpr double kImportanceOfSilence = 10;

std::string describe(const Device& device, size_t index)
{
    return fmt::format("A transfer to 0x{:02x} on i2c-{} ({}) at {} s", device.address, device.bus,
                       device.described(index), formatSeconds(device.transfers[index].time(), 6));
}

/// The result is the whole of the evidence, so no task is blamed.
Finding failure(const Outliers& outliers, const Device& device, const char* kind, std::string title,
                std::string summary, double importance)
{
    Finding finding = outliers.finding(kind, std::move(title), std::move(summary));
    finding.importance = std::max(importance, finding.importance);
    finding.explanation = std::make_shared<const Explanation>(
        explainByDevice(finding, device.name, "device_error", finding.place.range,
                        device.transfers[outliers.worstIndex()].status()));
    return finding;
}

Finding slowTransfer(const Outliers& slow, const Device& device, const Document& document)
{
    Finding finding = slow.explained(document, "slow_i2c_transfer", "slow transfer to " + device.name,
                                     describe(device, slow.worstIndex()) + ' ' + slow.took());
    if (Explanation why = *finding.explanation;
        why.cause == "unknown" && !why.culprits.empty() &&
        (why.culprits[0].kind == "device" || why.culprits[0].kind == "sleep")) {
        why.advice = "It slept in the adapter's driver. A trace cannot tell a slow adapter from a device "
                     "that holds the clock low; a probe on SCL can.";
        finding.explanation = std::make_shared<const Explanation>(std::move(why));
    }
    return finding;
}

/// The addresses of one bus that never answer.
struct Silence {
    Outliers naks;
    std::vector<const Device*> devices;

    Finding finding() const
    {
        const Device& first = *devices.front();
        const std::string others = devices.size() > 1 ? fmt::format(" and {} more", devices.size() - 1) : "";
        return failure(
            naks, first, "i2c_nak", fmt::format("no answer from {}{}", first.name, others),
            fmt::format("{} was not acknowledged. Nothing in the trace answers at that address{}.",
                        describe(first, naks.worstIndex()),
                        devices.size() > 1
                            ? fmt::format(", nor at {} more, as in a scan of the bus", devices.size() - 1)
                            : ""),
            kImportanceOfSilence);
    }
};

} // namespace

std::vector<Finding> findingsOf(const Traffic& traffic, const Document& document, const Scope& scope)
{
    std::vector<Finding> findings;
    std::map<int64_t, Silence> silences;
    for (const Device& device : traffic.devices) {
        const bool isSilent = device.isSilent();
        Outliers slow;
        Outliers naks;
        Outliers errors;
        for (const Transfer& transfer : bus::startingIn(device.transfers, scope.range)) {
            const auto usual = device.usual.of(transfer.wireLength());
            const bool isSlow = usual && transfer.outcome == Transfer::Outcome::Whole &&
                                isUnusual(transfer.range.length(), *usual);
            if ((!isSlow && !transfer.hasFailed()) ||
                !scope.has(device.placeOf(transfer, document.threads())))
                continue;
            Outliers& into = isSilent               ? silences[device.bus].naks
                             : transfer.isNak()     ? naks
                             : transfer.hasFailed() ? errors
                                                    : slow;
            into.add(static_cast<size_t>(&transfer - device.transfers.data()),
                     device.placeOf(transfer, document.threads()),
                     isSlow ? transfer.range.length() - *usual : 0ns);
            if (auto* silent = isSilent ? &silences[device.bus].devices : nullptr;
                silent && (silent->empty() || silent->back() != &device))
                silent->push_back(&device);
        }
        if (!slow.empty())
            findings.push_back(slowTransfer(slow, device, document));
        if (!naks.empty())
            findings.push_back(failure(naks, device, "i2c_nak", "NAK from " + device.name,
                                       describe(device, naks.worstIndex()) +
                                           " was not acknowledged, though the device answers at other times.",
                                       kImportanceOfFailure));
        if (errors.empty())
            continue;
        const Transfer& failed = device.transfers[errors.worstIndex()];
        findings.push_back(
            failure(errors, device, "i2c_error", "failed transfer to " + device.name,
                    fmt::format("{} failed after {}: {} ({}).", describe(device, errors.worstIndex()),
                                formatDuration(failed.range.length()), failed.status(), *failed.result),
                    kImportanceOfFailure));
    }
    for (const auto& [adapter, silence] : silences)
        findings.push_back(silence.finding());
    return findings;
}

} // namespace tracefin::i2c
