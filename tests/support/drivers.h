#pragma once

#include "tests/support/logs.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

namespace tracefin::testing {

/// One buffer, as a trace.dat and as the kernel's text. tests/data/drivers/README.md says what is in it.
inline std::vector<std::string> busRecordings()
{
    return {dataFile("drivers/buses-a.dat"), dataFile("drivers/buses-a.txt.zst")};
}

inline QJsonValue busTruth(const char* key)
{
    return QJsonDocument::fromJson(readFile(dataFile("drivers/truth.json")).c_str()).object().value(key);
}

inline std::vector<Cells> rowsWhere(std::vector<Cells> rows, const std::string& column,
                                    const std::string& text)
{
    std::erase_if(rows, [&](const Cells& row) { return row.text(column) != text; });
    return rows;
}

inline std::string switchEvent(int from, const char* state, int to)
{
    return fmt::format("sched_switch: prev_comm=task{0} prev_pid={0} prev_prio=120 prev_state={1} ==> "
                       "next_comm=task{2} next_pid={2} next_prio=120",
                       from, state, to);
}

} // namespace tracefin::testing
