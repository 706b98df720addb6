#include "model/query/distribution.h"

#include <cmath>

namespace tracefin {

namespace {

constexpr int64_t kTimeBins = 1024;

/// Where each bin of lengths starts. Whole nanoseconds, so that a bar and its list agree.
const std::vector<Duration>& binStarts()
{
    static const std::vector<Duration> starts = [] {
        constexpr int kDecades = 18;
        std::vector<Duration> all{Duration::min()};
        for (int bin = 1; bin <= kDecades * Distribution::kBinsPerDecade; ++bin)
            all.emplace_back(
                std::llround(std::pow(10, static_cast<double>(bin) / Distribution::kBinsPerDecade)));
        return all;
    }();
    return starts;
}

void addToBin(Distribution::Bin& bin, const Sample& sample)
{
    if (bin.count++ == 0 || sample.range.length() > bin.longest.range.length())
        bin.longest = sample;
}

Duration timeBinLength(TimeRange range)
{
    return range.length() / kTimeBins + 1ns;
}

} // namespace

void Distribution::addByLength(const Sample& sample)
{
    const auto& starts = binStarts();
    const auto bin =
        static_cast<size_t>(std::ranges::upper_bound(starts, sample.range.length()) - starts.begin() - 1);
    byLength.resize(std::max(byLength.size(), bin + 1));
    addToBin(byLength[bin], sample);
}

std::pair<Duration, Duration> Distribution::lengthsIn(size_t bin)
{
    const auto& starts = binStarts();
    return {std::max(starts[bin], 0ns), bin + 1 < starts.size() ? starts[bin + 1] - 1ns : Duration::max()};
}

TimeRange Distribution::timesIn(size_t bin) const
{
    const Timestamp start = range.start + timeBinLength(range) * static_cast<int64_t>(bin);
    return {start, start + timeBinLength(range)};
}

Distribution Distribution::of(const TableSource::Sampler& samples, const Scope& scope, const TableRow* row,
                              TimeRange range, const Progress& progress)
{
    Distribution result{{}, std::vector<Bin>(kTimeBins), range};
    samples(scope, row, [&](const Sample& sample) {
        progress.check();
        result.addByLength(sample);
        const int64_t bin = (sample.range.start - range.start) / timeBinLength(range);
        addToBin(result.byTime[static_cast<size_t>(std::clamp<int64_t>(bin, 0, kTimeBins - 1))], sample);
    });
    return result;
}

} // namespace tracefin
