#include "widgets/tables/result_view.h"

#include "model/query/table_query.h"

#include <QApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QScrollBar>

#include <cstring>

namespace tracefin {
namespace {

constexpr int kWidestColumn = 300;

} // namespace

ResultView::ResultView(const QString& name, const GoTo& goTo) : m_search(new QLineEdit(this))
{
    constexpr int kRowsMeasured = 50;
    setModel(m_rows);
    setAccessibleName(name);
    setFrameShape(NoFrame);
    setShowGrid(false);
    setWordWrap(false);
    setAlternatingRowColors(true);
    setTabKeyNavigation(false);
    setSelectionBehavior(SelectRows);
    setHorizontalScrollMode(ScrollPerPixel);
    horizontalHeader()->setHighlightSections(false);
    horizontalHeader()->setResizeContentsPrecision(kRowsMeasured);
    verticalHeader()->hide();
    verticalHeader()->setMinimumSectionSize(1);
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 4);
    m_search->setAccessibleName(tr("Find in %1").arg(name));
    m_search->setPlaceholderText(tr("Find in this table"));
    m_search->hide();

    connect(m_search, &QLineEdit::textChanged, this, [this] {
        hideMisses();
        Q_EMIT searchChanged();
    });
    connect(m_search, &QLineEdit::returnPressed, this, [this] { setFocus(); }, Qt::QueuedConnection);
    connect(this, &QTableView::clicked, this, [this](const QModelIndex& index) {
        if (QApplication::keyboardModifiers() == Qt::NoModifier)
            Q_EMIT chosen(index, false);
    });
    connect(this, &ResultView::chosen, this, [this, goTo](const QModelIndex& index) {
        if (const RowModel::Entry entry = entryAt(index); goTo && entry.row.place)
            goTo(entry.trace, *entry.row.place);
    });
}

void ResultView::present(std::vector<Column> columns, std::vector<RowModel::Entry> entries)
{
    m_rows->reset(std::move(columns), std::move(entries));
    for (int column = 0; column < m_rows->columnCount(); ++column) {
        setColumnHidden(column, false);
        resizeColumnToContents(column);
        setColumnWidth(column, std::min(columnWidth(column) + 4, kWidestColumn));
    }
    hideMisses();
    if (hasFocus())
        selectFirst();
}

void ResultView::presentNewer(std::vector<RowModel::Entry> entries, bool areSummaries)
{
    const std::vector<Column> columns = m_rows->columns();
    const auto nameOf = [&](const RowModel::Entry& entry) {
        std::vector<Value> cells;
        for (size_t index = 0; index < columns.size(); ++index) {
            const Column::Role role = columns[index].role;
            if (role == Column::Role::Key || role == Column::Role::Pid || (role == Column::Role::Cpu) ||
                (role == Column::Role::Time && !areSummaries))
                cells.push_back(entry.row.cells[index]);
        }
        return cells;
    };
    const QModelIndex current = selectionModel()->hasSelection() ? currentIndex() : QModelIndex();
    const auto same =
        current.isValid() ? std::ranges::find(entries, nameOf(entryAt(current)), nameOf) : entries.end();
    const int row = same == entries.end() ? -1 : static_cast<int>(same - entries.begin());
    const QPoint scrolled(horizontalScrollBar()->value(), verticalScrollBar()->value());
    m_rows->reset(columns, std::move(entries));
    // Measuring every column at every step would take a frame, and numbers only outgrow one now and then.
    const int column = m_nextMeasured++ % std::max(m_rows->columnCount(), 1);
    setColumnWidth(column, std::clamp(sizeHintForColumn(column) + 4,
                                      std::min(columnWidth(column), kWidestColumn), kWidestColumn));
    hideMisses();
    if (row >= 0)
        setCurrentIndex(m_rows->index(row, current.column()));
    horizontalScrollBar()->setValue(scrolled.x());
    verticalScrollBar()->setValue(scrolled.y());
}

void ResultView::hideBlankColumns()
{
    for (int column = 0; column < m_rows->columnCount(); ++column)
        setColumnHidden(column, m_rows->isBlank(column));
}

std::function<bool(const TableRow&)> ResultView::searchTest(const std::vector<Column>& columns) const
{
    if (m_search->text().isEmpty())
        return {};
    return [columns, wanted = m_search->text().toStdString()](const TableRow& row) {
        for (size_t index = 0; index < columns.size(); ++index) {
            if (strcasestr(displayText(row.cells[index], columns[index]).c_str(), wanted.c_str()))
                return true;
        }
        return false;
    };
}

void ResultView::hideMisses()
{
    const auto test = searchTest(m_rows->columns());
    if (!std::exchange(m_hasHiddenRows, test != nullptr) && !test)
        return;
    for (int row = 0; const RowModel::Entry& entry : entries())
        setRowHidden(row++, test && !test(entry.row));
}

void ResultView::selectFirst()
{
    if (currentIndex().isValid() && !isRowHidden(currentIndex().row()) && selectionModel()->hasSelection())
        return;
    int row = 0;
    while (row < m_rows->rowCount() && isRowHidden(row))
        ++row;
    setCurrentIndex(m_rows->index(row, std::max(horizontalHeader()->logicalIndexAt(0), 0)));
}

void ResultView::startSearch()
{
    m_search->show();
    m_search->raise();
    m_search->setFocus();
    m_search->selectAll();
}

bool ResultView::endSearch()
{
    if (m_search->isHidden())
        return false;
    m_search->clear();
    setFocus();
    m_search->hide();
    return true;
}

void ResultView::keyPressEvent(QKeyEvent* event)
{
    if (event->key() != Qt::Key_Return && event->key() != Qt::Key_Enter)
        QTableView::keyPressEvent(event);
    else if (hasFocus() && currentIndex().isValid())
        Q_EMIT chosen(currentIndex(), true);
}

void ResultView::focusInEvent(QFocusEvent* event)
{
    if (event->reason() != Qt::MouseFocusReason && event->reason() != Qt::PopupFocusReason)
        selectFirst();
    QTableView::focusInEvent(event);
}

void ResultView::resizeEvent(QResizeEvent* event)
{
    QTableView::resizeEvent(event);
    const QSize size(std::min(220, width() / 2), m_search->sizeHint().height());
    m_search->setGeometry({QPoint(width() - size.width() - 12, height() - size.height() - 12), size});
}

} // namespace tracefin
