#include "widgets/panels/events/event_table.h"

#include "model/query/event_details.h"
#include "widgets/common/theme.h"
#include "widgets/panel.h"
#include "widgets/panels/events/event_cells.h"

#include <QApplication>
#include <QHeaderView>
#include <QPainter>
#include <QScrollBar>
#include <QStandardItemModel>
#include <QTimer>
#include <QWheelEvent>

namespace tracefin {
namespace {

constexpr int kCellPadding = 7;
constexpr size_t kLongestCell = 1000;

bool isNumeric(const std::string& column)
{
    return column == "#" || column == "CPU" || column == "Time" || column == "PID";
}

/// In characters.
int widthOf(const std::string& column, const Session& session)
{
    int64_t events = 0;
    int32_t pid = 100;
    for (const Document* document : session.documents()) {
        events += document->trace().eventCount();
        pid = std::max(pid, document->trace().pids().empty() ? 0 : raw(document->trace().pids().back()));
    }
    const std::map<std::string, size_t> widths{
        {"#", std::to_string(events).size()},
        {"CPU", 4},
        {"Time", formatSeconds(session.workspace().range().end).size() + 1},
        {"Task", 13},
        {"PID", std::to_string(pid).size()},
        {"Flags", 5},
        {"Event", 20},
        {"Instance", 10},
        {"Info", 40}};
    return static_cast<int>(widths.contains(column) ? widths.at(column)
                                                    : std::max<size_t>(column.size(), 10));
}

} // namespace

EventTable::EventTable(Session& session, QWidget* parent)
    : QAbstractScrollArea(parent),
      m_session(session),
      m_titles(new QStandardItemModel(this)),
      m_header(new QHeaderView(Qt::Horizontal, this)),
      m_copying(session.job(tr("Copying rows")))
{
    setAccessibleName(tr("Events"));
    setFrameShape(NoFrame);
    QFont titles;
    titles.setFamilies(titles.families()); // Only what is set is kept from following the table's font.
    titles.setPointSizeF(titles.pointSizeF());
    m_header->setFont(titles);
    setFont(fixedFont());
    m_header->setModel(m_titles);
    m_header->setMinimumSectionSize(16);
    m_header->setStretchLastSection(true);
    m_header->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
    m_header->setContextMenuPolicy(Qt::CustomContextMenu);
    setViewportMargins(0, m_header->fontMetrics().height() + 8, 0, 0);
    horizontalScrollBar()->setSingleStep(20);

    connect(m_header, &QHeaderView::sectionResized, this, &EventTable::placeHeader);
    connect(m_header, &QWidget::customContextMenuRequested, this, &EventTable::showColumnMenu);
    connect(&session, &Session::tracesChanged, this, [this] {
        if (m_session.carrying()) {
            // The timeline takes most of the frame that shows a new snapshot, so the rows wait for a later
            // one.
            constexpr int kLaterMs = 30;
            viewport()->setUpdatesEnabled(false);
            QTimer::singleShot(kLaterMs, this, [this] { viewport()->setUpdatesEnabled(true); });
            return fitColumns(true);
        }
        m_columns.clear();
        if (m_session.zoom() != m_session.workspace().paddedRange() || !m_session.zoom().contains(m_anchor))
            m_anchor = m_session.zoom().start;
        syncColumns();
    });
    connect(&session, &Session::marksChanged, this, &EventTable::syncColumns);
    connect(&session.rows(), &Matches::changed, this, &EventTable::followRows);
    connect(&session, &Session::focusChanged, this, &EventTable::followFocus);
    connect(&session, &Session::timeWanted, this,
            [this](Timestamp time) { scrollTo(raw(m_session.rows().events().rowAt(time)) - 1); });
    syncColumns();
}

QString EventTable::titleOf(const std::string& column, TimeMode mode)
{
    const std::array times{tr("Time"), tr("From start"), tr("From A"), tr("From previous")};
    const std::map<std::string, QString> titles{
        {"CPU", tr("CPU")},     {"Time", times[slot(mode)]}, {"Task", tr("Task")}, {"PID", tr("PID")},
        {"Flags", tr("Flags")}, {"Event", tr("Event")},      {"Info", tr("Info")}};
    return titles.contains(column) ? titles.at(column) : shown(column);
}

void EventTable::syncColumns()
{
    const Workspace& workspace = m_session.workspace();
    QStringList titles;
    for (const std::string& column : workspace.columns)
        titles << titleOf(column, workspace.timeMode);
    m_titles->setColumnCount(static_cast<int>(titles.size()));
    m_titles->setHorizontalHeaderLabels(titles);
    if (std::exchange(m_columns, workspace.columns) != workspace.columns) {
        for (int index = 0; const std::string& column : m_columns)
            m_titles->setHeaderData(
                index++, Qt::Horizontal,
                static_cast<int>(Qt::AlignVCenter | (isNumeric(column) ? Qt::AlignRight : Qt::AlignLeft)),
                Qt::TextAlignmentRole);
        fitColumns(false);
        followRows();
    }
    fetch();
}

void EventTable::fitColumns(bool onlyWidensNumbers)
{
    for (int index = 0; index < std::ssize(m_columns); ++index) {
        const std::string& column = m_columns[static_cast<size_t>(index)];
        const int width =
            fontMetrics().horizontalAdvance(QString(widthOf(column, m_session), '0')) + 2 * kCellPadding + 1;
        if (!onlyWidensNumbers || (isNumeric(column) && width > m_header->sectionSize(index)))
            m_header->resizeSection(index, width);
    }
}

void EventTable::placeHeader()
{
    m_header->setGeometry(viewport()->x(), 0, viewport()->width(), viewportMargins().top());
    m_header->setOffset(horizontalScrollBar()->value());
    horizontalScrollBar()->setRange(0, std::max(m_header->length() - viewport()->width(), 0));
    horizontalScrollBar()->setPageStep(viewport()->width());
    viewport()->update();
}

void EventTable::followRows()
{
    const Timestamp anchor = m_anchor;
    scrollTo(raw(m_session.rows().events().rowAt(anchor)));
    m_anchor = anchor;
    if (m_session.focus().event && m_session.rows().events().contains(*m_session.focus().event))
        followFocus();
}

void EventTable::followFocus()
{
    if (const auto& event = m_session.focus().event) {
        const int64_t row = raw(m_session.rows().events().rowOf(*event));
        if (row == m_top - 1 || row == m_top + pageRows())
            scrollTo(m_top + (row < m_top ? -1 : 1));
        else if (row < m_top || row > m_top + pageRows())
            scrollTo(row - pageRows() / 3);
    }
    viewport()->update();
}

void EventTable::scrollTo(int64_t top)
{
    const int64_t last = std::max(m_session.rows().events().size() - pageRows(), int64_t{0});
    m_top = std::clamp(top, int64_t{0}, last);
    QScrollBar& bar = *verticalScrollBar();
    m_isScrolling = true;
    bar.setRange(0, static_cast<int>((last + rowsPerStep() - 1) / rowsPerStep()));
    bar.setPageStep(static_cast<int>(pageRows()));
    bar.setValue(static_cast<int>(m_top / rowsPerStep()));
    m_isScrolling = false;
    fetch();
    if (!m_lines.empty())
        m_anchor = m_top == 0 ? kMinTime : m_session.rows().events().timeOf(m_lines.front().event);
}

void EventTable::fetch()
{
    const EventList& events = m_session.rows().events();
    const EventList everything = events.unfiltered();
    m_lines.clear();
    std::optional<Timestamp> previous;
    for (const EventRef& event : events.rows(Row{std::max(m_top - 1, int64_t{0})}, pageRows() + 2)) {
        if (previous || m_top == 0) {
            Line& line = m_lines.emplace_back(
                Line{event, {}, shown(briefInfoText(events.documentOf(event), *events.read(event)))});
            for (const std::string& cell :
                 cellsOf(m_session.workspace(), everything, event, *events.read(event), previous))
                line.cells << shown(std::string_view(cell).substr(0, kLongestCell));
        }
        previous = events.timeOf(event);
    }
    viewport()->update();
}

QRect EventTable::cellRect(size_t line, int column) const
{
    return {m_header->sectionViewportPosition(column), static_cast<int>(line) * rowHeight(),
            m_header->sectionSize(column), rowHeight()};
}

void EventTable::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(viewport());
    painter.setFont(font());
    for (size_t index = 0; index < m_lines.size(); ++index)
        paintLine(painter, index);
    if (m_lines.empty() && m_session.rows().isComplete()) {
        painter.setFont(QApplication::font());
        painter.setPen(Theme::current().faintText);
        painter.drawText(viewport()->rect(), Qt::AlignCenter,
                         m_session.isEmpty() || m_session.workspace().expression(0).keepsEverything()
                             ? tr("No events")
                             : tr("No event matches the filter"));
    }
}

void EventTable::paintLine(QPainter& painter, size_t index) const
{
    const Theme& theme = Theme::current();
    const Line& line = m_lines[index];
    const QRect row(0, cellRect(index, 0).top(), viewport()->width(), rowHeight());
    const bool isHit = line.event.part < m_session.hits().events().parts().size() &&
                       m_session.hits().events().contains(line.event);
    painter.fillRect(row, line.event == m_session.focus().event       ? palette().highlight().color()
                          : isHit                                     ? mixed(theme.base, theme.accent, 0.12F)
                          : (m_top + static_cast<int64_t>(index)) % 2 ? theme.stripe
                                                                      : theme.base);
    for (size_t marker = 0; marker < 2; ++marker) {
        if (m_session.markedEvent(marker) == line.event &&
            m_session.workspace().markers[marker] == m_session.rows().events().timeOf(line.event))
            painter.fillRect(QRect(0, row.top(), 4, row.height()), theme.markers[marker]);
    }
    for (int column = 0; column < std::min<qsizetype>(line.cells.size(), std::ssize(m_columns)); ++column) {
        const std::string& name = m_columns[static_cast<size_t>(column)];
        const QRect cell = cellRect(index, column).adjusted(kCellPadding, 0, -kCellPadding, 0);
        painter.setPen(name == "#" || name == "Flags" ? theme.faintText : theme.text);
        const bool isBrief = name == "Info" && !line.briefInfo.isEmpty() &&
                             fontMetrics().horizontalAdvance(line.cells[column]) > cell.width();
        painter.drawText(
            cell, static_cast<int>(Qt::AlignVCenter | (isNumeric(name) ? Qt::AlignRight : Qt::AlignLeft)),
            fontMetrics().elidedText(isBrief ? line.briefInfo : line.cells[column], Qt::ElideRight,
                                     cell.width()));
    }
}

void EventTable::resizeEvent(QResizeEvent* /*event*/)
{
    placeHeader();
    if (m_isScrolling)
        return;
    // Tabs come and go when another trace opens, and m_top then still counts the rows of the last.
    const Timestamp anchor = m_anchor;
    scrollTo(m_top);
    m_anchor = anchor;
}

void EventTable::scrollContentsBy(int dx, int dy)
{
    if (dx != 0)
        placeHeader();
    if (dy != 0 && !m_isScrolling)
        scrollTo(verticalScrollBar()->value() * rowsPerStep());
}

void EventTable::wheelEvent(QWheelEvent* event)
{
    constexpr int kAnglePerRow = 40;
    if (event->angleDelta().x() != 0)
        return QAbstractScrollArea::wheelEvent(event);
    m_wheelRest += event->angleDelta().y();
    scrollTo(m_top - m_wheelRest / kAnglePerRow);
    m_wheelRest %= kAnglePerRow;
}

void EventTable::select(int64_t row, bool extends)
{
    const EventList& events = m_session.rows().events();
    if (const auto event = events.row(Row{std::max(std::min(row, events.size() - 1), int64_t{0})}))
        m_session.selectEvent(*event, extends ? 1 : 0);
}

void EventTable::mousePressEvent(QMouseEvent* event)
{
    const auto line = static_cast<size_t>(std::max(event->position().toPoint().y(), 0) / rowHeight());
    if (event->button() == Qt::LeftButton && line < m_lines.size())
        m_session.selectEvent(EventRef(m_lines[line].event), event->modifiers() & Qt::ShiftModifier ? 1 : 0);
}

void EventTable::keyPressEvent(QKeyEvent* event)
{
    const EventList& events = m_session.rows().events();
    const int64_t row = m_session.focus().event ? raw(events.rowOf(*m_session.focus().event)) : m_top - 1;
    const std::map<int, int64_t> targets{{Qt::Key_Up, row - 1},
                                         {Qt::Key_Down, row + 1},
                                         {Qt::Key_PageUp, row - pageRows()},
                                         {Qt::Key_PageDown, row + pageRows()},
                                         {Qt::Key_Home, 0},
                                         {Qt::Key_End, events.size()}};
    if (event->key() == Qt::Key_C && event->modifiers() & Qt::ControlModifier)
        copyRows(event->modifiers().testFlag(Qt::ShiftModifier));
    else if (targets.contains(event->key()))
        select(targets.at(event->key()), event->modifiers().testFlag(Qt::ShiftModifier));
    else
        QAbstractScrollArea::keyPressEvent(event);
}

PanelType eventsPanel()
{
    return {.title = EventTable::tr("Events"), .order = 0, .create = [](Session& session) {
                return new EventTable(session);
            }};
}

} // namespace tracefin
