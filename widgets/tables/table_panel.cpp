#include "widgets/tables/table_panel.h"

#include "model/base/file.h"
#include "model/base/text.h"
#include "widgets/common/files.h"
#include "widgets/common/theme.h"
#include "widgets/session/menus.h"
#include "widgets/tables/distribution_chart.h"
#include "widgets/tables/result_view.h"
#include "widgets/tables/row_model.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QHeaderView>
#include <QLabel>
#include <QMenu>
#include <QShortcut>
#include <QSplitter>
#include <QTableView>

namespace tracefin {
namespace {

constexpr size_t kMostRowsShown = 50'000;
constexpr int kWidestColumn = 260;

} // namespace

TablePanel::TablePanel(Session& session, TableInfo table, QWidget* parent)
    : QWidget(parent),
      m_session(session),
      m_table(std::move(table)),
      m_model(new RowModel(this)),
      m_view(new QTableView),
      m_note(new QLabel),
      m_chartBox(new QWidget),
      m_querying(session.job(tr("Computing a table"))),
      m_charting(session.job(tr("Charting"))),
      m_writing(session.job(tr("Writing rows")))
{
    m_view->setModel(m_model);
    m_view->setAccessibleName(shown(m_table.title));
    styleAsRows(*m_view);
    m_view->setContextMenuPolicy(Qt::CustomContextMenu);
    QHeaderView& header = *m_view->horizontalHeader();
    header.setSortIndicator(-1, Qt::DescendingOrder);
    m_note->setMargin(3);

    auto* charts = new QVBoxLayout(m_chartBox);
    charts->setContentsMargins({});
    charts->setSpacing(1);
    m_charts = {new DistributionChart(DistributionChart::Kind::Histogram),
                new DistributionChart(DistributionChart::Kind::OverTime)};
    for (DistributionChart* chart : m_charts) {
        charts->addWidget(chart);
        connect(chart, &DistributionChart::chosen, this, [this](const Sample& sample) {
            m_session.goTo(m_chartedTrace, {sample.range, sample.thread, sample.cpu});
        });
    }
    auto* splitter = new QSplitter;
    splitter->addWidget(m_view);
    splitter->addWidget(m_chartBox);
    splitter->setSizes({2100, 1000});
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(splitter, 1);
    layout->addWidget(m_note);

    connect(&header, &QHeaderView::sectionClicked, this, [this, &header](int column) {
        // Largest first is what one looks for, so a new column starts that way.
        if (std::exchange(m_sortColumn, column) != column)
            header.setSortIndicator(column, m_table.columns[static_cast<size_t>(column)].kind == Column::Text
                                                ? Qt::AscendingOrder
                                                : Qt::DescendingOrder);
        header.setSortIndicatorShown(true);
        invalidate();
    });
    connect(m_view, &QTableView::clicked, this, &TablePanel::activate);
    new QShortcut(
        Qt::Key_Return, m_view, this, [this] { activate(m_view->currentIndex()); }, Qt::WidgetShortcut);
    connect(m_view, &QWidget::customContextMenuRequested, this, &TablePanel::showMenu);
    connect(m_view->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            &TablePanel::refreshCharts);
    connect(&session, &Session::scopeChanged, this, &TablePanel::invalidate);
    connect(&session, &Session::tracesChanged, this, [this] {
        m_model->reset(m_table.columns, {});
        for (DistributionChart* chart : m_charts)
            chart->setDistribution({}, {});
        invalidate();
    });
}

void TablePanel::setRowTest(RowTest test)
{
    m_test = std::move(test);
    invalidate();
}

void TablePanel::showEvent(QShowEvent* /*event*/)
{
    if (m_isStale)
        refresh();
}

void TablePanel::invalidate()
{
    m_querying.cancel();
    m_charting.cancel();
    m_isStale = true;
    if (isVisible())
        refresh();
}

std::function<int64_t(const TablePanel::RowVisitor&, Progress&)> TablePanel::query(size_t limit) const
{
    std::vector<TableQuery> queries;
    queries.reserve(m_session.traces().size());
    for (size_t trace = 0; trace < m_session.traces().size(); ++trace) {
        queries.push_back({m_session.scope(trace), m_test,
                           m_sortColumn < 0 ? std::nullopt : std::optional(static_cast<size_t>(m_sortColumn)),
                           m_view->horizontalHeader()->sortIndicatorOrder() == Qt::DescendingOrder, limit});
    }
    return [traces = m_session.traces(), queries, name = m_table.name](const RowVisitor& visit,
                                                                       Progress& progress) {
        int64_t total = 0;
        for (size_t trace = 0; trace < traces.size(); ++trace) {
            if (const auto source = traces[trace].document->table(name))
                total += queryTable(
                    *source, queries[trace], [&](TableRow&& row) { visit(trace, std::move(row)); }, progress);
        }
        return total;
    };
}

void TablePanel::refresh()
{
    using Found = std::pair<std::vector<RowModel::Entry>, int64_t>;
    m_isStale = false;
    m_note->hide();
    m_querying.run(
        [query = query(kMostRowsShown)](Progress& progress) {
            Found found;
            found.second =
                query([&](size_t trace, TableRow&& row) { found.first.push_back({trace, std::move(row)}); },
                      progress);
            return found;
        },
        [this](Found found) {
            const int64_t count = std::ssize(found.first);
            m_model->reset(m_table.columns, std::move(found.first));
            for (int column = 0; column < m_model->columnCount(); ++column) {
                m_view->setColumnHidden(column, m_model->isBlank(column));
                m_view->resizeColumnToContents(column);
                m_view->setColumnWidth(column, std::min(m_view->columnWidth(column) + 6, kWidestColumn));
            }
            m_note->setText(count == 0
                                ? tr("Nothing here within the filter and the selected range.")
                                : tr("The first %1 of %2 rows. Sort, or select a range, to see others.")
                                      .arg(shown(withCommas(count)), shown(withCommas(found.second))));
            m_note->setVisible(count == 0 || found.second > count);
        });
    m_view->clearSelection();
    refreshCharts();
}

void TablePanel::refreshCharts()
{
    const auto selected = m_view->selectionModel()->selectedRows();
    const auto* entry =
        selected.size() == 1 ? &m_model->entries()[static_cast<size_t>(selected[0].row())] : nullptr;
    std::optional<TableSource> source;
    for (m_chartedTrace = entry ? entry->trace : 0; m_chartedTrace < m_session.traces().size();
         ++m_chartedTrace) {
        if ((source = m_session.traces()[m_chartedTrace].document->table(m_table.name)))
            break;
    }
    m_chartBox->setVisible(m_hasCharts && source && source->samples);
    if (!m_hasCharts || !source || !source->samples)
        return;
    QString subject = tr("all");
    for (size_t column = 0; entry && column < m_table.columns.size(); ++column) {
        if (m_table.columns[column].role == Column::Role::Key)
            subject = shown(toText(entry->row.cells[column]));
    }
    const auto& limits = m_session.scope(m_chartedTrace).limits;
    const auto thread = entry && entry->row.place ? entry->row.place->thread : std::nullopt;
    for (DistributionChart* chart : m_charts)
        chart->setLimit(thread && limits.contains(*thread) ? std::optional(limits.at(*thread))
                                                           : std::nullopt);
    m_charting.run(
        [document = m_session.traces()[m_chartedTrace].document, source,
         scope = m_session.scope(m_chartedTrace),
         row = entry ? std::optional(entry->row) : std::nullopt](Progress& progress) {
            return Distribution::of(*source, scope, row ? &*row : nullptr,
                                    document->trace().range().clippedTo(scope.range), progress);
        },
        [this, subject](const Distribution& distribution) {
            for (DistributionChart* chart : m_charts)
                chart->setDistribution(distribution, subject);
        });
}

void TablePanel::activate(const QModelIndex& index)
{
    if (!index.isValid() || QApplication::keyboardModifiers() != Qt::NoModifier)
        return;
    if (const RowModel::Entry entry = m_model->entries()[static_cast<size_t>(index.row())]; entry.row.place)
        m_session.goTo(entry.trace, *entry.row.place);
}

void TablePanel::showMenu(const QPoint& point)
{
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    connect(m_model, &RowModel::modelAboutToBeReset, menu, &QMenu::close);
    if (const QModelIndex index = m_view->indexAt(point); index.isValid()) {
        const RowModel::Entry& entry = m_model->entries()[static_cast<size_t>(index.row())];
        if (entry.row.place && entry.row.place->thread)
            addTaskActions(*menu, m_session, entry.trace, *entry.row.place->thread);
    }
    for (const TextFormat format : {TextFormat::Text, TextFormat::Csv}) {
        menu->addAction(format == TextFormat::Csv ? tr("Copy Rows as CSV") : tr("Copy Rows"), [this, format] {
            std::string text;
            TableWriter writer(m_table.columns, format, [&](std::string_view part) { text += part; });
            for (const QModelIndex& index : m_view->selectionModel()->selectedRows())
                writer.add(m_model->entries()[static_cast<size_t>(index.row())].row);
            writer.flush();
            QApplication::clipboard()->setText(QString::fromStdString(text));
        });
    }
    menu->addAction(tr("Export All Rows as CSV…"), this, &TablePanel::exportRows);
    menu->popup(m_view->viewport()->mapToGlobal(point));
}

void TablePanel::exportRows()
{
    const std::string path =
        askToSave(this, tr("Export Table"), shown(m_table.name) + ".csv", tr("CSV (*.csv)")).toStdString();
    if (path.empty())
        return;
    m_writing.start([query = query(SIZE_MAX), columns = m_table.columns, path](Progress& progress,
                                                                               const Background::Deliver&) {
        const auto write = [&](File& file) {
            TableWriter writer(columns, TextFormat::Csv, [&](std::string_view part) { file.append(part); });
            query([&](size_t, TableRow&& row) { writer.add(row); }, progress);
            writer.flush();
        };
        if (const auto written = attempt(path, [&] { replaceFile(path, write); }); !written)
            throw Failure(written.error());
    });
}

} // namespace tracefin
