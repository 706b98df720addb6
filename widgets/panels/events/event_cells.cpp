#include "widgets/panels/events/event_cells.h"

#include "model/base/text.h"
#include "model/query/event_details.h"
#include "widgets/timeline/painting.h"

namespace tracefin {

std::vector<std::string> cellsOf(const Workspace& workspace, const EventList& everything,
                                 const EventRef& where, const Event& event, std::optional<Timestamp> previous)
{
    const Document& document = everything.documentOf(where);
    const EventType& type = document.trace().schema()[event.type];
    const Timestamp time = everything.timeOf(where);
    const auto cpu = document.trace().cpuOf(where.stream);
    const auto cell = [&](const std::string& column) -> std::string {
        if (column == "#")
            return std::to_string(raw(everything.rowOf(where)));
        if (column == "CPU")
            return (everything.parts().size() > 1 ? std::to_string(where.part + 1) + ':' : "") +
                   (cpu ? std::to_string(raw(*cpu)) : "");
        if (column == "Time")
            return formatSeconds(time - (workspace.timeMode == TimeMode::FromPreviousRow
                                             ? previous.value_or(time)
                                             : originOf(workspace)));
        if (column == "Task")
            return std::string(document.taskName(event.pid, event.time));
        if (column == "PID")
            return std::to_string(raw(event.pid));
        if (column == "Instance") {
            const std::string& instance = document.trace().recording().streams[slot(where.stream)].instance;
            return instance.empty() ? "(top)" : instance;
        }
        if (column == "Flags")
            return cpu ? flagLetters(event) : "";
        if (column == "Event" || column == "Info")
            return column == "Event" ? type.name() : infoText(document, event);
        return fieldText(document, event, type.field(column));
    };
    std::vector<std::string> cells;
    std::ranges::transform(workspace.columns, std::back_inserter(cells), cell);
    return cells;
}

void writeRows(const Workspace& workspace, const EventList& events, Row first, int64_t count, bool asCsv,
               const std::function<void(std::string_view)>& write, Progress& progress)
{
    const EventList everything = events.unfiltered();
    std::string text;
    const auto addLine = [&](const std::vector<std::string>& cells) {
        for (const std::string& cell : cells) {
            const bool isNumber =
                cell.find_first_not_of("0123456789.", cell.starts_with('-') ? 1 : 0) == std::string::npos;
            asCsv && !isNumber ? appendCsvText(text, cell) : void(text += printable(cell));
            text += &cell == &cells.back() ? '\n' : asCsv ? ',' : '\t';
        }
        if (text.size() > 1 << 20)
            write(std::exchange(text, {}));
    };
    if (asCsv)
        addLine(workspace.columns);
    const auto before = events.row(Row{raw(first) - 1});
    std::optional<Timestamp> previous = before ? std::optional(events.timeOf(*before)) : std::nullopt;
    size_t done = 0;
    events.forEach(first, count, [&](const EventRef& where, const Event& event) {
        progress.report(done++, static_cast<size_t>(count));
        addLine(cellsOf(workspace, everything, where, event, std::exchange(previous, events.timeOf(where))));
    });
    write(text);
}

} // namespace tracefin
