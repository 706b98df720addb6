#include "widgets/tables/table_panel.h"

#include "model/base/file.h"
#include "model/base/text.h"
#include "widgets/common/files.h"
#include "widgets/common/theme.h"
#include "widgets/session/menus.h"
#include "widgets/tables/distribution_chart.h"
#include "widgets/tables/instance_view.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QHeaderView>
#include <QLabel>
#include <QMenu>
#include <QSplitter>

namespace tracefin {
namespace {

constexpr size_t kMostRowsShown = 50'000;

struct QueriedRows {
    std::vector<std::optional<TableSource>> sources;
    std::vector<RowModel::Entry> entries;
    /// Past the limit too.
    int64_t count = 0;
};

/// Scripts rely on the order of columns, so a new maximum comes last, after the counts. It is shown beside
/// the others.
void gatherMaxima(QHeaderView& header, const std::vector<Column>& columns)
{
    for (int column = 0, last = -1; column < std::ssize(columns); ++column) {
        if (!columns[static_cast<size_t>(column)].name.starts_with("max_"))
            continue;
        const int place = header.visualIndex(column);
        if (last >= 0 && columns[static_cast<size_t>(header.logicalIndex(place - 1))].kind == Column::Count)
            header.moveSection(place, last + 1);
        last = header.visualIndex(column);
    }
}

/// The same for "self_percent", which belongs after "self_ns".
void gatherShares(QHeaderView& header, const std::vector<Column>& columns)
{
    for (int column = 0; const Column& share : columns) {
        const std::string stem = share.name.substr(0, share.name.rfind("_percent"));
        const auto time = std::ranges::find(columns, stem + "_ns", &Column::name);
        const int place = header.visualIndex(column++);
        if (const int beside = header.visualIndex(static_cast<int>(time - columns.begin())) + 1;
            stem != share.name && time != columns.end() && place > beside)
            header.moveSection(place, beside);
    }
}

} // namespace

TablePanel::TablePanel(Session& session, TableInfo table, QWidget* parent)
    : LazyPanel(parent),
      m_session(session),
      m_table(std::move(table)),
      m_names{m_table.name},
      m_view(new ResultView(shown(m_table.title))),
      m_instances(new InstanceView(session)),
      m_note(new QLabel),
      m_chartBox(new QWidget),
      m_querying(session.job(tr("Computing a table"))),
      m_charting(session.job(tr("Charting")))
{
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
        connect(chart, &DistributionChart::chosen, this,
                [this, chart](size_t bin) { listBin(selectedEntry(), currentColumn(), *chart, bin); });
    }
    m_chartBox->hide();
    auto* splitter = new QSplitter;
    for (QWidget* part : std::initializer_list<QWidget*>{m_view, m_instances, m_chartBox})
        splitter->addWidget(part);
    splitter->setSizes({6500, 3250, 3050});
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
    connect(m_view, &ResultView::chosen, this, &TablePanel::activate);
    connect(m_view, &ResultView::searchChanged, this, &TablePanel::invalidate);
    connect(m_view, &QWidget::customContextMenuRequested, this, &TablePanel::showMenu);
    connect(m_view->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            &TablePanel::refreshCharts);
    connect(m_view->selectionModel(), &QItemSelectionModel::currentColumnChanged, this,
            &TablePanel::refreshCharts);
    connect(&session, &Session::scopeChanged, this, &TablePanel::invalidate);
    connect(&session, &Session::tracesChanged, this, [this] {
        m_sources.clear();
        if (const ThreadMap* map = m_session.carrying()) {
            m_view->carry(*map);
        } else {
            m_view->present(m_table.columns, {});
            for (DistributionChart* chart : m_charts)
                chart->setDistribution({}, {});
        }
        invalidate();
    });
}

void TablePanel::setRowTest(RowTest test)
{
    m_test = std::move(test);
    invalidate();
}

void TablePanel::invalidate()
{
    m_querying.cancel();
    m_charting.cancel();
    m_instances->dismiss();
    refreshWhenVisible();
}

std::vector<TableQuery> TablePanel::queries(size_t limit) const
{
    RowTest test = m_view->searchTest(m_table.columns);
    if (m_test)
        test = [own = m_test, test](const TableRow& row) { return own(row) && (!test || test(row)); };
    std::vector<TableQuery> all;
    all.reserve(m_session.traces().size());
    for (size_t trace = 0; trace < m_session.traces().size(); ++trace) {
        all.push_back({m_session.scope(trace), test,
                       m_sortColumn < 0 ? std::nullopt : std::optional(static_cast<size_t>(m_sortColumn)),
                       m_view->horizontalHeader()->sortIndicatorOrder() == Qt::DescendingOrder, limit});
    }
    return all;
}

void TablePanel::refresh()
{
    const bool isNewer = m_session.carrying() && !m_view->entries().empty();
    if (!m_session.carrying())
        m_note->hide();
    m_querying.run(
        [traces = m_session.traces(), names = m_names,
         queries = queries(kMostRowsShown)](Progress& progress) {
            QueriedRows found;
            for (size_t trace = 0; trace < traces.size(); ++trace) {
                if (const auto& source =
                        found.sources.emplace_back(fullestTable(*traces[trace].document, names, progress)))
                    found.count += queryTable(
                        *source, queries[trace],
                        [&](TableRow&& row) { found.entries.push_back({trace, std::move(row)}); }, progress);
            }
            return found;
        },
        [this, isNewer](QueriedRows found) {
            const int64_t count = std::ssize(found.entries);
            m_sources = std::move(found.sources);
            if (isNewer)
                m_view->presentNewer(std::move(found.entries),
                                     m_table.rowKind == TableInfo::RowKind::Summary);
            else
                m_view->present(m_table.columns, std::move(found.entries));
            m_view->hideBlankColumns();
            gatherMaxima(*m_view->horizontalHeader(), m_table.columns);
            gatherShares(*m_view->horizontalHeader(), m_table.columns);
            m_note->setText(count == 0
                                ? tr("Nothing here within the search, the filter and the selected range.")
                                : tr("The first %1 of %2 rows. Sort, search or select a range to see others.")
                                      .arg(shown(withCommas(count)), shown(withCommas(found.count))));
            m_note->setVisible(count == 0 || found.count > count);
            refreshCharts();
        });
}

const RowModel::Entry* TablePanel::selectedEntry() const
{
    const auto selected = m_view->selectionModel()->selectedRows();
    return selected.size() == 1 ? &m_view->entryAt(selected.front()) : nullptr;
}

std::string TablePanel::currentColumn() const
{
    const QModelIndex current = m_view->currentIndex();
    return current.isValid() ? m_table.columns[static_cast<size_t>(current.column())].name : "";
}

std::optional<size_t> TablePanel::traceOf(const RowModel::Entry* entry) const
{
    for (size_t trace = entry ? entry->trace : 0; trace < m_sources.size(); ++trace) {
        if (m_sources[trace])
            return trace;
    }
    return std::nullopt;
}

QString TablePanel::subjectOf(const RowModel::Entry* entry) const
{
    QString subject = entry ? tr("This row") : tr("All rows");
    for (size_t column = 0; entry && column < m_table.columns.size(); ++column) {
        if (m_table.columns[column].role == Column::Role::Key)
            subject = shown(toText(entry->row.cells[column]));
    }
    return subject;
}

void TablePanel::refreshCharts()
{
    const RowModel::Entry* entry = selectedEntry();
    const auto trace = traceOf(entry);
    const auto behind =
        trace ? samplesBehind(*m_sources[*trace], currentColumn()) : TableSource::ColumnSamples();
    m_chartBox->setVisible(m_hasCharts && behind.samples);
    if (!m_hasCharts || !behind.samples)
        return;
    const Scope& scope = m_session.scope(*trace);
    const auto thread = entry && entry->row.place ? entry->row.place->thread : std::nullopt;
    for (DistributionChart* chart : m_charts)
        chart->setLimit(thread && scope.limits.contains(*thread) ? std::optional(scope.limits.at(*thread))
                                                                 : std::nullopt);
    m_charting.run(
        [document = m_session.traces()[*trace].document, behind, scope,
         row = entry ? std::optional(entry->row) : std::nullopt](Progress& progress) {
            return Distribution::of(behind.samples, scope, row ? &*row : nullptr,
                                    document->trace().range().clippedTo(scope.range), progress);
        },
        [this, subject = subjectOf(entry) + ": " + shown(behind.noun)](const Distribution& distribution) {
            for (DistributionChart* chart : m_charts)
                chart->setDistribution(distribution, subject);
        });
}

void TablePanel::listBin(const RowModel::Entry* entry, const std::string& column,
                         const DistributionChart& chart, size_t bin)
{
    const auto trace = traceOf(entry);
    if (!trace)
        return;
    InstanceView::Request request{*trace,
                                  samplesBehind(*m_sources[*trace], column),
                                  {m_session.scope(*trace)},
                                  subjectOf(entry) + ", " + chart.nameOf(bin)};
    if (entry)
        request.query.row = entry->row;
    chart.narrowTo(bin, request.query);
    m_instances->list(request);
}

void TablePanel::activate(const QModelIndex& index, bool byKey)
{
    const RowModel::Entry entry = m_view->entryAt(index);
    const Column& column = m_table.columns[static_cast<size_t>(index.column())];
    const auto trace = traceOf(&entry);
    const auto behind = trace ? samplesBehind(*m_sources[*trace], column.name) : TableSource::ColumnSamples();
    const bool isSum = m_table.rowKind == TableInfo::RowKind::Summary && behind.samples;
    const bool isGroup =
        entry.row.place && m_session.traces()[entry.trace].groups->find(entry.row.place->lane);
    if (entry.row.place && (!isSum || isGroup))
        m_session.goTo(entry.trace, *entry.row.place);
    if (!isSum)
        return;
    InstanceView::Request request{entry.trace,       behind,   {m_session.scope(entry.trace), entry.row},
                                  subjectOf(&entry), !isGroup, byKey};
    if (const auto* length = std::get_if<int64_t>(&entry.row.cells[static_cast<size_t>(index.column())]);
        length && column.kind == Column::Length)
        request.query.wanted = Duration(*length);
    m_instances->list(request);
}

void TablePanel::showMenu(const QPoint& point)
{
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    connect(m_view->model(), &RowModel::modelAboutToBeReset, menu, &QMenu::close);
    if (const QModelIndex index = m_view->indexAt(point); index.isValid()) {
        const RowModel::Entry& entry = m_view->entryAt(index);
        Q_EMIT menuOpening(menu, entry);
        if (entry.row.place && entry.row.place->thread)
            addTaskActions(*menu, m_session, entry.trace, *entry.row.place->thread);
    }
    for (const TextFormat format : {TextFormat::Text, TextFormat::Csv}) {
        menu->addAction(format == TextFormat::Csv ? tr("Copy Rows as CSV") : tr("Copy Rows"), [this, format] {
            std::string text;
            TableWriter writer(m_table.columns, format, [&](std::string_view part) { text += part; });
            for (const QModelIndex& index : m_view->selectionModel()->selectedRows())
                writer.add(m_view->entryAt(index).row);
            writer.flush();
            QApplication::clipboard()->setText(QString::fromStdString(text));
        });
    }
    menu->addAction(tr("Export All Rows as CSV…"), this, &TablePanel::exportRows);
    menu->addAction(tr("Pivot This Table"), [this] { showPivot(m_session, m_table.name); });
    menu->popup(m_view->viewport()->mapToGlobal(point));
}

void TablePanel::exportRows()
{
    const std::string path =
        askToSave(this, tr("Export Table"), shown(m_table.name) + ".csv", tr("CSV (*.csv)")).toStdString();
    if (path.empty())
        return;
    m_session.write(
        path, tr("the rows"),
        [traces = m_session.traces(), names = m_names, queries = queries(SIZE_MAX), columns = m_table.columns,
         path](Progress& progress) {
            replaceFile(path, [&](File& file) {
                TableWriter writer(columns, TextFormat::Csv,
                                   [&](std::string_view part) { file.append(part); });
                for (size_t trace = 0; trace < traces.size(); ++trace) {
                    if (const auto source = fullestTable(*traces[trace].document, names, progress))
                        queryTable(
                            *source, queries[trace], [&](TableRow&& row) { writer.add(row); }, progress);
                }
                writer.flush();
            });
            return std::vector<std::string>();
        });
}

} // namespace tracefin
