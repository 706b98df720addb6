#pragma once

// A value over time, such as a CPU's frequency or a temperature.
//
// Samples must be appended in time order. Above them lies a tree of minima and maxima, so that drawing a
// pixel that covers a million samples takes a few steps and misses no peak. Once filled, any thread may read
// it.

#include "model/base/time.h"

#include <limits>
#include <vector>

namespace tracefin {

/// A value over time: each sample holds until the next.
class CounterSeries {
public:
    struct Extent {
        double low = std::numeric_limits<double>::infinity();
        double high = -std::numeric_limits<double>::infinity();

        bool empty() const { return low > high; }
        void add(Extent other) { *this = {std::min(low, other.low), std::max(high, other.high)}; }
    };

    std::string name;
    /// Such as "Hz" or "°C"; may be empty.
    std::string unit;

    /// In time order. Values that are not finite are dropped.
    void append(Timestamp time, double value);

    size_t size() const { return m_times.size(); }
    Timestamp time(size_t index) const { return m_times[index]; }
    double value(size_t index) const { return m_values[index]; }
    size_t countBefore(Timestamp time) const;
    std::optional<double> valueAt(Timestamp time) const;
    /// Of the samples from `first` up to `end`, in logarithmic time.
    Extent extent(size_t first, size_t end) const;
    /// "1.4 GHz"
    std::string format(double value) const;

private:
    std::vector<Timestamp> m_times;
    std::vector<double> m_values;
    /// Each level has the extents of the complete runs of the one below.
    std::vector<std::vector<Extent>> m_levels;
};

} // namespace tracefin
