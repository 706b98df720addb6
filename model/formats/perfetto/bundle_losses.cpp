#include "model/formats/perfetto/bundle_losses.h"

#include "model/base/text.h"
#include "model/formats/perfetto/numbers.h"

#include <fmt/core.h>

namespace tracefin::perfetto {
namespace {

struct EventTimes {
    uint64_t first = UINT64_MAX;
    uint64_t last = 0;
};

/// Reads the packet again: few are ever asked about, and decoding all would slow the survey.
EventTimes eventTimesIn(const Extent& extent)
{
    EventTimes times;
    const auto add = [&](uint64_t time) {
        times = {std::min(times.first, time), std::max(times.last, time)};
    };
    const std::string packet = extent.file->read(extent.offset, extent.size);
    try {
        const Text bundle = fieldOf(fieldOf(packet, kTracePacket).bytes, PacketField::Ftrace).bytes;
        forEachMessage(bundle, BundleField::Event,
                       [&](Text event) { add(fieldOf(event, FtraceField::Time).value); });
        uint64_t switched = 0;
        uint64_t woken = 0;
        forEachField(fieldOf(bundle, BundleField::Compact).bytes, [&](const WireField& field) {
            if (field.number == CompactField::SwitchTime)
                field.forEachNumber([&](uint64_t step) { add(switched += step); });
            else if (field.number == CompactField::WakingTime)
                field.forEachNumber([&](uint64_t step) { add(woken += step); });
        });
    } catch (const Malformed&) {
        return times;
    }
    return times;
}

} // namespace

void BundleLosses::recordTime(Clock clock, uint64_t nanoseconds)
{
    uint64_t& earliest = m_earliest.try_emplace(clock, nanoseconds).first->second;
    earliest = std::min(earliest, nanoseconds);
}

bool BundleLosses::add(const Bundle& bundle)
{
    Writer& writer = m_writers[{bundle.sequence, bundle.cpu}];
    if (!bundle.hasEvents) {
        writer.hasError |= bundle.hasError;
        return false;
    }
    m_firstBundles.try_emplace(bundle.cpu, bundle);
    // The first packet of every sequence says that it follows a drop, so a CPU's first bundle is judged
    // later.
    const bool followsDrop =
        std::exchange(writer.dropsSeen, dropsOf(bundle.sequence)) != dropsOf(bundle.sequence);
    const bool followsError = std::exchange(writer.hasError, bundle.hasError);
    const auto last = std::exchange(writer.last, bundle.extent);
    const bool followsLoss =
        last && (followsError ||
                 (followsDrop && (!bundle.previousEnd || *bundle.previousEnd > eventTimesIn(*last).last)));
    if (followsLoss)
        m_bundlesAfterLoss.insert(bundle.packet);
    return followsLoss;
}

void BundleLosses::finish(const Clocks& clocks)
{
    const auto timeOf = [&](Clock clock, uint64_t nanoseconds) {
        return clocks.convert(clock, nanoseconds).value_or(timestamp(static_cast<int64_t>(nanoseconds)));
    };
    std::map<uint64_t, uint64_t> firstTimes;
    for (const auto& [cpu, bundle] : m_firstBundles) {
        if (const uint64_t first = firstTimes[cpu] = eventTimesIn(bundle.extent).first; first != UINT64_MAX)
            recordTime(bundle.clock, first);
    }
    Timestamp start = kMaxTime;
    for (const auto& [clock, nanoseconds] : m_earliest)
        start = std::min(start, timeOf(clock, nanoseconds));

    for (const auto& [cpu, bundle] : m_firstBundles) {
        // Where the bundle does not say, anything before it may have been overwritten.
        const uint64_t wholeSince = bundle.previousEnd.value_or(m_hasWrapped ? firstTimes[cpu] : 0);
        if (wholeSince > 0 && timeOf(bundle.clock, wholeSince) > start) {
            m_bundlesAfterLoss.insert(bundle.packet);
            ++m_lateCpus;
        }
    }
    for (const auto& [key, writer] : m_writers) {
        if (writer.last && writer.dropsSeen != dropsOf(key.first))
            m_endingEarly.insert(key.second);
    }
}

std::vector<std::string> BundleLosses::warnings() const
{
    std::vector<std::string> all;
    if (m_lateCpus > 0)
        all.push_back(fmt::format("Perfetto's buffer wrapped: the oldest events of {} were overwritten, so "
                                  "what ran there at first is not known.",
                                  counted(m_lateCpus, "CPU")));
    if (const int64_t gaps = std::ssize(m_bundlesAfterLoss) - m_lateCpus + std::ssize(m_endingEarly);
        gaps > 0)
        all.push_back(fmt::format("Bundles of the kernel's events were dropped or damaged, which leaves {}. "
                                  "If Perfetto dropped them, record with a larger buffer.",
                                  counted(gaps, "gap")));
    return all;
}

} // namespace tracefin::perfetto
