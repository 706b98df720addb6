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

private:
    friend Lane laneFromTable(const std::string& title, const std::vector<Column>& columns,
                              const std::vector<TableRow>& rows);

    std::optional<TimeRange> rangeOf(const TableRow& row) const;
    std::string nameOf(const TableRow& row, const std::string& otherwise) const;
    void addSlices(const std::vector<const TableRow*>& rows, Lane& lane) const;
    void addCounters(const std::vector<const TableRow*>& rows, Lane& lane) const;

    std::optional<size_t> m_time, m_duration, m_value, m_name, m_pid, m_cpu;
};

/// Slices if the rows have a duration, else a counter for each name. Throws Failure if they have neither.
Lane laneFromTable(const std::string& title, const std::vector<Column>& columns,
                   const std::vector<TableRow>& rows);

/// What a lane is made from. A view saves this, and not the rows, so it also applies to another recording.
struct LaneDefinition {
    static constexpr size_t kMostRows = 200'000;

    std::string title;
    /// A query; or, if that is empty, a field of one type of event.
    std::string query;
    std::string event;
    std::string field;

    std::string laneId() const { return "sql/" + title; }
    /// Of the first kMostRows rows. Throws Failure and Cancelled.
    Lane laneIn(Document& document, Progress& progress) const;
    bool operator==(const LaneDefinition&) const = default;
};

} // namespace tracefin::sql
