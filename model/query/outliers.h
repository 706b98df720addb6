#pragma once

// How anything that lasts becomes a finding: a transfer on a bus, an operation of a flash, a span of a rule.
// One of many like things is an outlier if it takes far longer than their median. The outliers of one device
// or track fold into one finding, which is about the worst.

#include "model/document/document.h"

namespace tracefin {

/// Fewer like things than this do not say what is usual.
constexpr size_t kFewestForHabit = 5;

/// Over four times as long, and 100 µs longer.
constexpr bool isUnusual(Duration length, Duration usual)
{
    return length / 4 > usual && length - usual > 100us;
}

/// Collects the occurrences of one finding.
class Outliers {
public:
    /// `index` is the caller's own. Of equal ones, the first is the worst.
    void add(size_t index, Place place, Duration excess);

    bool empty() const { return m_count == 0; }
    size_t worstIndex() const { return m_worstIndex; }
    const Place& worstPlace() const { return m_worstPlace; }
    Duration worstExcess() const { return m_worstExcess; }
    /// "took 5.002 ms, where 10.000 µs is usual."
    std::string took() const;

    /// Its importance goes by the worst excess.
    Finding finding(std::string kind, std::string title, std::string summary) const;
    /// The same, with who held up the thread of the worst, if the scheduler's events tell.
    Finding explained(const Document& document, std::string kind, std::string title,
                      std::string summary) const;
    /// Accounts for their finding by what `thread` did meanwhile, and adds a sentence on that to its summary.
    void explainByThread(const Document& document, Finding& finding, std::optional<ThreadId> thread) const;

private:
    int64_t m_count = 0;
    size_t m_worstIndex = 0;
    Place m_worstPlace;
    Duration m_worstExcess{};
    std::vector<Place> m_places;
};

/// The explanation of a finding that the trace shows no cause for.
Explanation unexplained(const Finding& finding);

/// One that gives `range`, a part of its place, to a device. `detail` says what the device did.
Explanation explainByDevice(const Finding& finding, const std::string& device, std::string cause,
                            TimeRange range, std::string detail);

/// The outlier that is going on at `time`, unless a more important finding of another sort is too.
std::optional<Finding> outlierAt(const Document& document, Scope scope, Timestamp time);

} // namespace tracefin
