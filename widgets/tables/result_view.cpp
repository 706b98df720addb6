#include "widgets/tables/result_view.h"

#include "model/query/table_query.h"

#include <QApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>

#include <cstring>

namespace tracefin {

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
    constexpr int kWidestColumn = 300;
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
