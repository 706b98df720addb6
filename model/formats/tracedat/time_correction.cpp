#include "model/formats/tracedat/time_correction.h"

namespace tracefin::tracedat {

uint64_t TimeCorrection::readGuestShift(Cursor& option)
{
    const auto host = option.number<uint64_t>();
    const auto flags = option.number<uint32_t>();
    std::vector<std::vector<Sample>> byCpu;
    for (auto cpus = option.number<uint32_t>(); cpus > 0; --cpus) {
        auto& samples = byCpu.emplace_back();
        for (auto count = option.number<uint32_t>(); count > 0; --count)
            samples.push_back({.time = option.number<uint64_t>()});
        for (Sample& sample : samples)
            sample.offset = option.number<int64_t>();
        for (Sample& sample : samples)
            sample.scaling = option.number<uint64_t>();
    }
    for (auto& samples : byCpu) {
        for (Sample& sample : samples)
            sample.fractionBits = option.left() > 0 ? option.number<uint64_t>() % 128 : 0;
        std::ranges::stable_sort(samples, {}, &Sample::time);
        samples.erase(std::ranges::unique(samples, {}, &Sample::time).begin(), samples.end());
    }
    m_samplesByCpu = std::move(byCpu);
    m_interpolates = flags & 1;
    return host;
}

void TimeCorrection::readCycleRate(Cursor& option)
{
    // An offset follows, which trace-cmd does not apply either.
    m_multiplier = option.number<uint32_t>();
    m_shift = option.number<uint32_t>() % 128;
}

uint64_t TimeCorrection::shifted(uint64_t time, const std::vector<Sample>& samples) const
{
    if (samples.size() == 1)
        return time + static_cast<uint64_t>(samples[0].offset);
    const auto next =
        std::ranges::upper_bound(samples.begin() + 1, samples.end() - 1, time, {}, &Sample::time);
    const Sample& before = next[-1];
    auto offset = static_cast<uint64_t>(before.offset);
    if (m_interpolates) {
        const __int128 distance = next->time - before.time;
        const __int128 along = static_cast<int64_t>(time - before.time);
        const auto rise = static_cast<int64_t>(static_cast<uint64_t>(next->offset) - offset);
        offset += static_cast<uint64_t>((along * rise + distance / 2) / distance);
    }
    return static_cast<uint64_t>(static_cast<unsigned __int128>(time) * before.scaling >>
                                 before.fractionBits) +
           offset;
}

void TimeCorrection::apply(std::span<Event> events, Cpu cpu, bool isTopBuffer) const
{
    const bool isGuest =
        isTopBuffer && slot(cpu) < m_samplesByCpu.size() && !m_samplesByCpu[slot(cpu)].empty();
    if (!isGuest && !convertsCycles() && m_offset == 0)
        return;
    for (Event& event : events) {
        __int128 time = nanos(event.time);
        if (isGuest)
            time = static_cast<int64_t>(shifted(static_cast<uint64_t>(time), m_samplesByCpu[slot(cpu)]));
        if (convertsCycles())
            time = time * m_multiplier >> m_shift;
        event.time = timestamp(static_cast<int64_t>(
            std::clamp<__int128>(time + m_offset, nanos(kMinTime) + 1, nanos(kMaxTime) - 2)));
    }
}

} // namespace tracefin::tracedat
