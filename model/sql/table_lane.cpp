#include "model/sql/table_lane.h"

#include "model/sql/query.h"
#include "model/sql/relation.h"

#include <cmath>
#include <deque>

namespace tracefin::sql {
namespace {

std::optional<int64_t> integerAt(const TableRow& row, std::optional<size_t> column)
{
    const auto number = column ? numberIn(row.cells[*column]) : std::nullopt;
    return number && std::abs(*number) < nanos(kMaxTime) ? std::optional(static_cast<int64_t>(*number))
                                                         : std::nullopt;
}

struct ResultSlices final : SpanLegend {
    Look look(uint32_t label) const override { return {Ink::Keyed, label}; }
    std::string caption(const Span& span) const override { return names[span.label]; }

    Arena arena;
    std::deque<SpanList> rows;
    std::vector<std::string> names;
};

} // namespace

ResultShape::ResultShape(const std::vector<Column>& columns)
{
    const auto named = [&](std::initializer_list<std::string_view> names,
                           std::optional<Column::Kind> kind = {}) -> std::optional<size_t> {
        auto found = std::ranges::find_first_of(columns, names, {}, &Column::name);
        if (found == columns.end() && kind)
            found = std::ranges::find(columns, *kind, &Column::kind);
        return found == columns.end() ? std::nullopt : std::optional<size_t>(found - columns.begin());
    };
    m_time = named({"ts_ns", "ts"}, Column::Time);
    m_value = named({"value"});
    m_duration = named({"duration_ns", "dur"}, m_value ? std::nullopt : std::optional(Column::Length));
    m_name = named({"name"}, Column::Text);
    m_pid = named({"pid", "common_pid"});
    m_cpu = named({"cpu"});
    // Beside a time, a lone number is a value whatever it is called.
    if (m_time && columns.size() == 2 && !m_name && !m_pid && !m_cpu && !m_duration)
        m_value = 1 - *m_time;
}

std::optional<TimeRange> ResultShape::rangeOf(const TableRow& row) const
{
    const auto start = integerAt(row, m_time);
    if (!start)
        return std::nullopt;
    return TimeRange{
        timestamp(*start),
        std::min(timestamp(*start + std::max<int64_t>(integerAt(row, m_duration).value_or(0), 0)), kMaxTime)};
}

std::optional<Place> ResultShape::placeOf(const TableRow& row, const ThreadTable& threads) const
{
    const auto range = rangeOf(row);
    if (!range)
        return std::nullopt;
    Place place{*range};
    if (const auto cpu = integerAt(row, m_cpu); cpu >= 0 && cpu < kMostCpus)
        place.cpu = static_cast<Cpu>(*cpu);
    if (const auto pid = integerAt(row, m_pid); pid > 0 && pid <= INT32_MAX)
        place.thread = threads.find(static_cast<Pid>(*pid), range->start);
    return place;
}

std::string ResultShape::nameOf(const TableRow& row, const std::string& otherwise) const
{
    return m_name ? toText(row.cells[*m_name]) : otherwise;
}

void ResultShape::addSlices(const std::vector<const TableRow*>& rows, Lane& lane) const
{
    const auto slices = std::make_shared<ResultSlices>();
    std::map<std::string, uint32_t> labels;
    std::set<size_t> freeRows;
    std::multimap<Timestamp, size_t> busyRows;
    for (const TableRow* row : rows) {
        const TimeRange range = *rangeOf(*row);
        while (!busyRows.empty() && busyRows.begin()->first <= range.start)
            freeRows.insert(busyRows.extract(busyRows.begin()).mapped());
        if (freeRows.empty()) {
            freeRows.insert(slices->rows.size());
            slices->rows.emplace_back();
        }
        const auto [label, isNew] = labels.try_emplace(nameOf(*row, lane.title), labels.size());
        if (isNew)
            slices->names.push_back(label->first);
        const size_t free = freeRows.extract(freeRows.begin()).value();
        slices->rows[free].append(slices->arena, {range.start, range.length(), label->second});
        busyRows.emplace(range.end, free);
    }
    // However many overlap, the lane stays of a size to look at: the last row is drawn over.
    constexpr int kMostDepth = 31;
    for (SpanList& spans : slices->rows) {
        spans.seal(slices->arena);
        lane.layers.push_back(
            {{slices, &spans}, slices, std::min(static_cast<int>(lane.layers.size()), kMostDepth)});
    }
}

void ResultShape::addCounters(const std::vector<const TableRow*>& rows, Lane& lane) const
{
    std::map<std::string, CounterSeries> counters;
    for (const TableRow* row : rows) {
        if (const auto value = numberIn(row->cells[*m_value]))
            counters[nameOf(*row, lane.title)].append(rangeOf(*row)->start, static_cast<double>(*value));
    }
    for (auto& [name, series] : counters) {
        series.name = name;
        lane.counters.push_back(std::make_shared<const CounterSeries>(std::move(series)));
    }
}

Lane laneFromTable(const std::string& title, const std::vector<Column>& columns,
                   const std::vector<TableRow>& rows)
{
    const ResultShape shape(columns);
    if (!shape.makesTrack())
        throw Failure("it needs the column ts_ns, and duration_ns or value");
    std::vector<const TableRow*> ordered;
    for (const TableRow& row : rows) {
        if (shape.rangeOf(row))
            ordered.push_back(&row);
    }
    std::ranges::stable_sort(ordered, {}, [&](const TableRow* row) { return shape.rangeOf(*row)->start; });
    Lane lane{.id = LaneDefinition{title}.laneId(), .title = title, .group = "Queries"};
    shape.m_duration ? shape.addSlices(ordered, lane) : shape.addCounters(ordered, lane);
    return lane;
}

Lane LaneDefinition::laneIn(Document& document, Progress& progress) const
{
    // A view may come from a stranger, so its query must end. This allows a few joins over every event.
    const int64_t mostSteps = 200'000'000 + 1000 * document.trace().eventCount();
    std::vector<Column> columns;
    std::vector<TableRow> rows;
    const ResultSink sink{[&](const std::vector<Column>& found) { columns = found; },
                          [&](TableRow&& row) {
                              rows.push_back(std::move(row));
                              return rows.size() < kMostRows;
                          }};
    const std::string table = quotedName(event);
    const auto outcome = runQuery(document,
                                  query.empty() ? "select ts_ns, " + table + '.' + quotedName(field) +
                                                      " as value from " + table
                                                : query,
                                  sink, progress, mostSteps);
    if (!outcome)
        throw Failure(outcome.error().message);
    return laneFromTable(title, columns, rows);
}

} // namespace tracefin::sql
