// The periodic tasks, beside charts of the cycles of one of them.

#include "model/query/vocabulary.h"
#include "widgets/common/theme.h"
#include "widgets/panel.h"
#include "widgets/panels/periodic/cycle_overlay.h"
#include "widgets/session/limits.h"
#include "widgets/tables/distribution_chart.h"
#include "widgets/tables/table_panel.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QSplitter>

namespace tracefin {
namespace {

constexpr const char* kPeriodicTable = "periodic";
constexpr const char* kCyclesTable = "task_cycles";

std::optional<TableInfo> periodicInfo(const Session& session)
{
    for (const Document* document : session.documents()) {
        for (const TableInfo& table : tablesOf(document->plugins())) {
            // A user's rule may have taken either name.
            const auto cycles = document->table(kCyclesTable);
            if (table.name == kPeriodicTable && cycles && cycles->samples &&
                std::ranges::count(table.columns, "period_ns", &Column::name) > 0)
                return table;
        }
    }
    return std::nullopt;
}

class PeriodicTab final : public QWidget {
public:
    explicit PeriodicTab(Session& session)
        : m_session(session),
          m_info(*periodicInfo(session)),
          m_table(new TablePanel(session, m_info)),
          m_charting(session.job(TablePanel::tr("Charting")))
    {
        m_table->hideCharts();
        auto* charts = new QWidget;
        auto* column = new QVBoxLayout(charts);
        column->setContentsMargins({});
        column->setSpacing(0);
        column->addLayout(makeBar());
        auto* row = new QHBoxLayout;
        row->setSpacing(1);
        for (DistributionChart* chart : m_charts) {
            row->addWidget(chart, 1);
            connect(chart, &DistributionChart::chosen, this, [this, chart](size_t bin) {
                m_table->listBin(chosenEntry(), m_measure->currentIndex() == 0 ? "max_latency_ns" : "",
                                 *chart, bin);
            });
        }
        row->addWidget(m_overlay, 1);
        connect(m_overlay, &CycleOverlay::chosen, this, &PeriodicTab::goTo);
        column->addLayout(row, 1);
        auto* splitter = new QSplitter;
        splitter->addWidget(m_table);
        splitter->addWidget(charts);
        splitter->setSizes({5600, 7200});
        auto* layout = new QVBoxLayout(this);
        layout->setContentsMargins({});
        layout->addWidget(splitter);

        connect(m_table->view().selectionModel(), &QItemSelectionModel::selectionChanged, this,
                &PeriodicTab::refresh);
        connect(m_table->view().model(), &QAbstractItemModel::modelReset, this, &PeriodicTab::refresh);
        connect(&session, &Session::tracesChanged, this, [this] {
            if (const ThreadMap* map = m_session.carrying()) {
                m_charting.cancel();
                carry(m_thread, *map);
            }
        });
    }

private:
    struct Cycles {
        Distribution latencies;
        Distribution responses;
    };

    QLayout* makeBar()
    {
        m_measure->addItems({TablePanel::tr("Latency"), TablePanel::tr("Response time")});
        m_measure->setAccessibleName(TablePanel::tr("Measure"));
        m_limit->setAccessibleName(TablePanel::tr("Limit"));
        m_limit->setPlaceholderText(TablePanel::tr("such as 100 us"));
        m_limit->setMaximumWidth(130);
        m_marker->setAccessibleName(TablePanel::tr("Cycles begin at"));
        m_marker->setPlaceholderText(TablePanel::tr("each wake-up, or a filter such as event:print"));
        auto* bar = new QHBoxLayout;
        bar->setContentsMargins(3, 3, 3, 3);
        bar->setSpacing(8);
        bar->addWidget(m_measure);
        bar->addWidget(m_limitLabel);
        bar->addWidget(m_limit);
        bar->addWidget(new QLabel(TablePanel::tr("Cycles begin at")));
        bar->addWidget(m_marker, 1);
        connect(m_measure, &QComboBox::currentIndexChanged, this, &PeriodicTab::showCycles);
        connect(m_limit, &QLineEdit::returnPressed, this,
                [this] { setLimit(m_session, m_task, m_limit->text()); });
        connect(m_marker, &QLineEdit::returnPressed, this, [this] {
            const std::string text = m_marker->text().toStdString();
            const auto checked = Filter::parse(text).and_then([&](const Filter& filter) {
                return checkFields(filter.expression(), m_session.documents());
            });
            if (!checked)
                return Q_EMIT m_session.noticed(shown(checked.error().message));
            m_session.edit([&](Workspace& workspace) { workspace.goals.cycleEvents = text; });
        });
        return bar;
    }

    /// The selected row, or else that of the task that was charted last, or else the first.
    const RowModel::Entry* chosenEntry() const
    {
        const auto& entries = m_table->view().entries();
        if (const auto selected = m_table->view().selectionModel()->selectedRows(); !selected.empty())
            return &entries[static_cast<size_t>(selected.front().row())];
        const auto last = std::ranges::find_if(entries, [&](const RowModel::Entry& entry) {
            return entry.trace == m_trace && entry.row.place->thread == m_thread;
        });
        return last != entries.end() ? &*last : entries.empty() ? nullptr : entries.data();
    }

    void refresh()
    {
        const RowModel::Entry* entry = chosenEntry();
        m_charting.cancel();
        m_marker->setText(QString::fromStdString(m_session.workspace().goals.cycleEvents));
        m_limit->setEnabled(entry != nullptr);
        if (!entry || !entry->row.place->thread || entry->trace >= m_session.traces().size()) {
            m_cycles = {};
            m_task.clear();
            return showCycles();
        }
        m_trace = entry->trace;
        m_thread = entry->row.place->thread;
        const auto document = m_session.traces()[m_trace].document;
        const auto column =
            std::ranges::find(m_info.columns, "period_ns", &Column::name) - m_info.columns.begin();
        m_period = Duration(std::get<int64_t>(entry->row.cells[static_cast<size_t>(column)]));
        m_task = nameForLimit(document->threads(), *m_thread);
        m_charting.run(
            [document, row = entry->row, scope = m_session.scope(m_trace)](Progress& progress) {
                const TimeRange range = document->trace().range().clippedTo(scope.range);
                return Cycles{
                    Distribution::of(document->table(kCyclesTable)->samples, scope, &row, range, progress),
                    Distribution::of(document->table(kPeriodicTable)->samples, scope, &row, range, progress)};
            },
            [this](Cycles cycles) {
                m_cycles = std::move(cycles);
                showCycles();
            });
    }

    void showCycles()
    {
        std::optional<Duration> limit;
        if (!m_task.empty() && m_thread && m_session.scope(m_trace).limits.contains(*m_thread))
            limit = m_session.scope(m_trace).limits.at(*m_thread);
        m_limitLabel->setText(
            "<p>" +
            (m_task.empty() ? TablePanel::tr("Limit") : TablePanel::tr("Limit for %1").arg(escaped(m_task))) +
            "</p>");
        m_limit->setText(limit ? shown(formatDuration(*limit)) : QString());
        for (DistributionChart* chart : m_charts) {
            chart->setLimit(limit);
            chart->setDistribution(m_measure->currentIndex() == 0 ? m_cycles.latencies : m_cycles.responses,
                                   m_measure->currentText());
        }
        m_overlay->setCycles(m_cycles.latencies, m_cycles.responses, m_period, limit);
    }

    void goTo(const Sample& cycle) { m_session.goTo(m_trace, {cycle.range, m_thread}); }

    Session& m_session;
    TableInfo m_info;
    TablePanel* m_table;
    QComboBox* m_measure = new QComboBox;
    QLabel* m_limitLabel = new QLabel;
    QLineEdit* m_limit = new QLineEdit;
    QLineEdit* m_marker = new QLineEdit;
    std::array<DistributionChart*, 2> m_charts{new DistributionChart(DistributionChart::Kind::Histogram),
                                               new DistributionChart(DistributionChart::Kind::OverTime)};
    CycleOverlay* m_overlay = new CycleOverlay;
    size_t m_trace = 0;
    std::optional<ThreadId> m_thread;
    std::string m_task;
    Duration m_period{};
    Cycles m_cycles;
    Background m_charting;
};

} // namespace

PanelType periodicPanel()
{
    return {.title = TablePanel::tr("Periodic"),
            .order = 12,
            .isRelevant = [](const Session& session) { return periodicInfo(session).has_value(); },
            .create = [](Session& session) { return new PeriodicTab(session); },
            .replacesTable = kPeriodicTable};
}

} // namespace tracefin
