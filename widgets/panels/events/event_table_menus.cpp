// The event table's menus, and the copying and exporting that they offer.

#include "model/base/file.h"
#include "widgets/common/files.h"
#include "widgets/common/theme.h"
#include "widgets/panels/events/event_cells.h"
#include "widgets/panels/events/event_table.h"
#include "widgets/session/menus.h"

#include <QApplication>
#include <QClipboard>
#include <QContextMenuEvent>
#include <QHeaderView>
#include <QMenu>

namespace tracefin {
namespace {

constexpr int64_t kMostRowsCopied = 1'000'000;

} // namespace

void EventTable::contextMenuEvent(QContextMenuEvent* event)
{
    const auto line = static_cast<size_t>(std::max(event->pos().y(), 0) / rowHeight());
    const auto clicked = event->reason() == QContextMenuEvent::Keyboard ? m_session.focus().event
                         : line < m_lines.size()                        ? std::optional(m_lines[line].event)
                                                                        : std::nullopt;
    QMenu* menu = newContextMenu(this, m_session);
    menu->setFont(QApplication::font());
    if (clicked) {
        const int column = m_header->logicalIndexAt(event->pos().x());
        if (!m_session.markedEvent(1) && m_session.focus().event != clicked)
            m_session.selectEvent(*clicked);
        addEventActions(*menu, m_session, *clicked, column < 0 ? "" : m_columns[static_cast<size_t>(column)]);
        menu->addSeparator();
        const QString rows = m_session.markedEvent(1) ? tr("Rows from A to B") : tr("Row");
        menu->addAction(tr("Copy %1\tCtrl+C").arg(rows), [this] { copyRows(false); });
        menu->addAction(tr("Copy %1 as CSV\tCtrl+Shift+C").arg(rows), [this] { copyRows(true); });
    }
    menu->addAction(tr("Export All Rows as CSV…"), this, &EventTable::exportRows);
    menu->popup(event->globalPos());
}

void EventTable::showColumnMenu(const QPoint& point)
{
    auto* menu = new QMenu(m_header);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    const auto addToggle = [&](QMenu& to, const std::string& column) {
        QAction* action = to.addAction(titleOf(column, TimeMode::Absolute), [this, column] {
            m_session.edit([&](Workspace& workspace) {
                const auto standard = Workspace::standardColumns();
                const auto rank = [&](const std::string& each) {
                    return each == "Info" ? std::ssize(standard) + 1
                                          : std::ranges::find(standard, each) - standard.begin();
                };
                if (std::erase(workspace.columns, column) == 0 || workspace.columns.empty())
                    workspace.columns.push_back(column);
                std::ranges::stable_sort(workspace.columns, {}, rank);
            });
        });
        action->setCheckable(true);
        action->setChecked(std::ranges::count(m_columns, column) > 0);
    };
    for (const std::string& column : Workspace::standardColumns())
        addToggle(*menu, column);
    addToggle(*menu, "Instance");
    QMenu* fields = menu->addMenu(tr("Fields"));
    std::set<std::string> names;
    for (const Document* document : m_session.documents()) {
        for (const auto& [type, count] : document->trace().typeCounts())
            std::ranges::transform(document->trace().schema()[type].fields(),
                                   std::inserter(names, names.end()), &Field::name);
    }
    for (const std::string& name : names)
        addToggle(*fields, name);
    menu->popup(m_header->mapToGlobal(point));
}

void EventTable::copyRows(bool asCsv)
{
    const EventList& events = m_session.rows().events();
    const auto from = m_session.markedEvent(0) ? m_session.markedEvent(0) : m_session.focus().event;
    if (!from)
        return;
    const auto [first, last] =
        std::minmax({events.rowOf(*from), events.rowOf(m_session.markedEvent(1).value_or(*from))});
    const int64_t count = raw(last) - raw(first) + 1;
    if (count > kMostRowsCopied)
        return Q_EMIT m_session.noticed(
            tr("That is too many rows for the clipboard. Export them as CSV instead."));
    m_copying.run(
        [workspace = m_session.workspace(), events, first = first, count, asCsv](Progress& progress) {
            std::string text;
            writeRows(
                workspace, events, first, count, asCsv, [&](std::string_view part) { text += part; },
                progress);
            return text;
        },
        [](const std::string& text) { QApplication::clipboard()->setText(QString::fromStdString(text)); });
}

void EventTable::exportRows()
{
    const std::string path =
        askToSave(this, tr("Export Events"), "events.csv", tr("CSV (*.csv)")).toStdString();
    if (path.empty())
        return;
    m_session.write(
        path, tr("the rows"),
        [workspace = m_session.workspace(), events = m_session.rows().events(), path](Progress& progress) {
            replaceFile(path, [&](File& file) {
                writeRows(
                    workspace, events, Row{0}, events.size(), true,
                    [&](std::string_view part) { file.append(part); }, progress);
                for (const Document* document : workspace.documents())
                    document->trace().checkUnchanged();
            });
            return std::vector<std::string>();
        });
}

} // namespace tracefin
