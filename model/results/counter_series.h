#pragma once

// A value over time, such as a CPU's frequency or a temperature.
//
// Samples must be appended in time order. Above them lies a tree of minima and maxima, so that drawing a
// pixel that covers a million samples takes a few steps and misses no peak. Once filled, any thread may read
// it.

#include "model/base/time.h"

#include <limits>
#include <memory>
#include <span>
#include <vector>

namespace tracefin {

class CacheWriter;
class CacheReader;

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

    size_t size() const { return times().size(); }
    Timestamp time(size_t index) const { return times()[index]; }
    double value(size_t index) const { return values()[index]; }
    size_t countBefore(Timestamp time) const;
    std::optional<double> valueAt(Timestamp time) const;
    /// Of the samples from `first` up to `end`, in logarithmic time.
    Extent extent(size_t first, size_t end) const;
    /// "1.4 GHz"
    std::string format(double value) const;

    // For the index on disk. A series that is loaded stays in that file, and takes no more samples.
    void save(CacheWriter& writer) const;
    void load(CacheReader& reader);

private:
    struct Stored {
        std::shared_ptr<const void> mapping;
        std::span<const Timestamp> times;
        std::span<const double> values;
        std::vector<std::span<const Extent>> levels;
    };

    std::span<const Timestamp> times() const { return m_stored ? m_stored->times : m_times; }
    std::span<const double> values() const { return m_stored ? m_stored->values : m_values; }
    std::span<const Extent> level(size_t index) const
    {
        return m_stored ? m_stored->levels[index] : m_levels[index];
    }

    std::vector<Timestamp> m_times;
    std::vector<double> m_values;
    /// Each level has the extents of the complete runs of the one below.
    std::vector<std::vector<Extent>> m_levels;
    /// In place of those three.
    std::shared_ptr<const Stored> m_stored;
};

} // namespace tracefin
