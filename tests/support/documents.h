#pragma once

#include "model/query/event_list.h"

namespace tracefin::testing {

/// With every built-in plugin run. Throws Failure.
std::shared_ptr<Document> openDocument(const std::string& path);
std::shared_ptr<Document> openDocument(std::shared_ptr<const Recording> recording);

/// A row of a table, by the names of its columns.
struct Cells : std::map<std::string, Value> {
    int64_t number(const std::string& column) const { return std::get<int64_t>(at(column)); }
    std::string text(const std::string& column) const { return toText(at(column)); }
};
std::vector<Cells> rowsOf(const Document& document, const std::string& table, const Scope& scope = {});
/// The first row whose `column` reads `text`. Throws if there is none.
Cells rowWhere(const std::vector<Cells>& rows, const std::string& column, const std::string& text);

EventList eventsOf(const std::shared_ptr<const Document>& document, const std::string& filter = {});
/// The lines of `report`, with nanoseconds.
std::string reportOf(const std::shared_ptr<const Document>& document, const std::string& filter = {});

} // namespace tracefin::testing
