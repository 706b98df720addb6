#include "model/query/distribution.h"

#include <cmath>

namespace tracefin {

Distribution Distribution::of(const TableSource& source, const Scope& scope, const TableRow* row,
                              TimeRange range, const Progress& progress)
{
    constexpr size_t kTimeBins = 1024;
    Distribution result{{}, std::vector<Bin>(kTimeBins), range};
    source.samples(scope, row, [&](const Sample& sample) {
        progress.check();
        const auto byLength = static_cast<size_t>(
            kBinsPerDecade * std::log10(std::max(share(sample.range.length(), 1ns), 1.0)));
        const auto byTime = static_cast<size_t>(std::clamp(
            share(sample.range.start - range.start, range.length()) * kTimeBins, 0.0, kTimeBins - 1.0));
        result.byLength.resize(std::max(result.byLength.size(), byLength + 1));
        for (Bin* bin : {&result.byLength[byLength], &result.byTime[byTime]}) {
            if (bin->count++ == 0 || sample.range.length() > bin->longest.range.length())
                bin->longest = sample;
        }
    });
    return result;
}

} // namespace tracefin
