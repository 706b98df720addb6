#pragma once

#include "model/live/decoder.h"

#include <deque>

namespace tracefin::live {

/// The segments that are held: the newest that fit three quarters of a limit, and in the last quarter older
/// ones that somebody wants.
class Backlog {
public:
    explicit Backlog(uint64_t limit) : m_limit(limit) {}

    void add(std::shared_ptr<const Segment> segment);
    /// `wanted` has the most important first. What overlaps `viewed` stays too, on top of the limit.
    void trim(std::span<const TimeRange> wanted, std::optional<TimeRange> viewed);

    bool isEmpty() const { return m_newest.empty(); }
    size_t size() const { return m_older.size() + m_newest.size(); }
    /// The times of the newest stretch, which has no holes.
    TimeRange unbroken() const { return {m_newest.front()->times.start, m_newest.back()->times.end}; }
    /// The end of that stretch: as much as weighs `weight`, or more to reach back to `since`.
    Segments newest(uint64_t weight, Timestamp since) const;
    Segments all() const;

private:
    uint64_t m_limit;
    Segments m_older;
    std::deque<std::shared_ptr<const Segment>> m_newest;
    uint64_t m_newestWeight = 0;
};

} // namespace tracefin::live
