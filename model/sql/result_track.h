#pragma once

#include "model/document/document.h"

namespace tracefin::sql {

/// Finds in a query's columns those that say when and where a row is.
class ResultShape {
public:
    explicit ResultShape(const std::vector<Column>& columns);

    bool hasTime() const { return m_time.has_value(); }
    /// It takes a time, and a duration or a value.
    bool makesTrack() const { return m_time && (m_duration || m_value); }
    std::optional<Place> placeOf(const TableRow& row, const ThreadTable& threads) const;

    /// Slices if there is a duration, else a counter for each name. The plugin shows nothing but those lanes.
    Plugin trackOf(const std::string& title, const std::vector<TableRow>& rows) const;

private:
    std::optional<TimeRange> rangeOf(const TableRow& row) const;
    std::string nameOf(const TableRow& row, const std::string& otherwise) const;
    void addSlices(const std::vector<const TableRow*>& rows, Lane& lane) const;
    void addCounters(const std::vector<const TableRow*>& rows, Lane& lane) const;

    std::optional<size_t> m_time, m_duration, m_value, m_name, m_pid, m_cpu;
};

} // namespace tracefin::sql
