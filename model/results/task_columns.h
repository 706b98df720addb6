#pragma once

#include "model/results/table.h"
#include "model/store/threads.h"

namespace tracefin {

/// Appends `pid`, `comm` and `cpu`.
inline std::vector<Column> withTaskColumns(std::vector<Column> columns)
{
    columns.insert(columns.end(),
                   {{"pid", "PID", Column::Id}, {"comm", "Task", Column::Text}, {"cpu", "CPU", Column::Id}});
    return columns;
}

/// A row whose last three cells come from its place.
inline TableRow rowWithTask(std::initializer_list<Value> cells, Place place, const ThreadTable& threads)
{
    const size_t first = cells.size();
    TableRow row{std::vector<Value>(first + 3)};
    std::ranges::copy(cells, row.cells.begin());
    if (place.thread) {
        row.cells[first] = int64_t{raw(threads[*place.thread].pid)};
        row.cells[first + 1] = std::string(threads[*place.thread].nameAt(place.range.start));
    }
    if (place.cpu)
        row.cells[first + 2] = int64_t{raw(*place.cpu)};
    row.place = std::move(place);
    return row;
}

} // namespace tracefin
