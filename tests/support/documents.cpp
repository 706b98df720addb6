#include "tests/support/documents.h"

#include "model/formats/format.h"
#include "model/query/row_text.h"
#include "plugins/plugins.h"

namespace tracefin::testing {
namespace {

std::shared_ptr<Document> analysed(const std::string& path, std::shared_ptr<const Recording> recording)
{
    Progress progress;
    auto document = std::make_shared<Document>(path, std::move(recording), builtInPlugins(), progress);
    document->analyse(progress);
    return document;
}

} // namespace

std::shared_ptr<Document> openDocument(const std::string& path)
{
    Progress progress;
    return analysed(path, openRecording(path, progress));
}

std::shared_ptr<Document> openDocument(std::shared_ptr<const Recording> recording)
{
    return analysed("generated", std::move(recording));
}

std::vector<Cells> rowsOf(const Document& document, const std::string& table, const Scope& scope)
{
    std::vector<Cells> rows;
    const auto tables = tablesOf(document.plugins());
    const auto info = std::ranges::find(tables, table, &TableInfo::name);
    if (const auto source = document.table(table); source && info != tables.end()) {
        source->rows(scope, [&](TableRow&& row) {
            Cells& cells = rows.emplace_back();
            for (size_t index = 0; index < info->columns.size(); ++index)
                cells[info->columns[index].name] = row.cells.at(index);
        });
    }
    return rows;
}

Cells rowWhere(const std::vector<Cells>& rows, const std::string& column, const std::string& text)
{
    const auto found = std::ranges::find(rows, text, [&](const Cells& row) { return row.text(column); });
    if (found == rows.end())
        throw Failure("no row has " + column + " " + text);
    return *found;
}

EventList eventsOf(const std::shared_ptr<const Document>& document, const std::string& filter)
{
    Progress progress;
    return EventList({{document, select(*document, Filter::parse(filter).value().expression(), progress)}});
}

std::string reportOf(const std::shared_ptr<const Document>& document, const std::string& filter)
{
    const EventList events = eventsOf(document, filter);
    const RowWriter writer(*document, TextFormat::Text);
    std::string text;
    events.forEach(Row{0}, events.size(),
                   [&](const EventRef&, const Event& event) { writer.append(event, text); });
    return text;
}

} // namespace tracefin::testing
