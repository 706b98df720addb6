#include "model/calls/tree_views.h"
#include "model/compare/latency_change.h"
#include "model/open/open_document.h"
#include "widgets/common/files.h"
#include "widgets/common/lazy_panel.h"
#include "widgets/common/theme.h"
#include "widgets/flame/flame_graph.h"
#include "widgets/panel.h"
#include "widgets/session/session.h"
#include "widgets/tables/distribution_chart.h"
#include "widgets/tables/result_view.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QCoreApplication>
#include <QFileDialog>
#include <QLabel>
#include <QSplitter>
#include <QToolButton>

namespace tracefin {
namespace {

struct Comparison {
    /// Both by their names and lengths.
    QString runs;
    std::vector<LatencyChange> latencies;
    std::vector<FindingChange> findings;
    std::string loss;
    std::vector<Change> changes;
    std::vector<std::string> warnings;
    /// Of the later run; null unless both have calls or stacks.
    std::shared_ptr<const CallTree> tree;
    std::vector<CallTree::Amount> baseline;
};

/// uftrace and perf keep the run that they would have overwritten.
QString previousRunOf(const Document& document)
{
    return pathOfWholeTrace(document.path()) + ".old";
}

QString nameOf(const ComparedRun& run)
{
    return "<b>" +
           shown(pathOfWholeTrace(run.document.path()).toStdString()).section('/', -1).toHtmlEscaped() +
           "</b> (" + escaped(formatDuration(run.length())) + ')';
}

Comparison comparisonOf(const ComparedRun& before, const ComparedRun& after, Sums sums, Progress& progress)
{
    before.document.analyse(progress);
    after.document.analyse(progress);
    const auto earlier = callsOf(before.document, progress);
    const auto later = callsOf(after.document, progress);
    // Both runs get the call filters and the source of the later one.
    const bool haveCalls = earlier && later && earlier->sourceNames().front() == later->sourceNames().front();
    if (haveCalls) {
        CallView view = later->view();
        const std::vector<std::string> sources = earlier->sourceNames();
        const auto source = std::ranges::find(sources, later->sourceNames()[view.source]);
        view.source = source == sources.end() ? 0 : static_cast<size_t>(source - sources.begin());
        earlier->setView(view);
    }
    Comparison made{QCoreApplication::translate("ComparePanel", "Before: %1. After: %2.")
                        .arg(nameOf(before), nameOf(after)),
                    compareLatencies(before, after, progress), compareFindings(before, after, progress),
                    lossIn(before, after)};
    made.changes = compareRuns(before, after, sums, made.warnings, progress);
    if (haveCalls) {
        if (const std::string filters = toText(later->view().filter); !filters.empty())
            made.runs +=
                ' ' + QCoreApplication::translate("ComparePanel", "Both with %1.").arg(escaped(filters));
        made.tree = std::make_shared<const CallTree>(callTree(later, {after.scope, later->view()}, progress));
        made.baseline =
            counterparts(*made.tree, callTree(earlier, {before.scope, earlier->view()}, progress));
    }
    return made;
}

/// "max_latency_ns" is for scripts.
Change inWords(Change change)
{
    change.measure = QString::fromStdString(change.measure).remove("_ns").replace('_', ' ').toStdString();
    return change;
}

class ComparePanel final : public LazyPanel {
    Q_DECLARE_TR_FUNCTIONS(ComparePanel)

public:
    explicit ComparePanel(Session& session)
        : m_session(session), m_comparing(tr("Comparing"), [this](const QString& message) {
              m_note->setText(message.toHtmlEscaped());
          })
    {
        auto* choose = new QToolButton;
        choose->setText(tr("Earlier run…"));
        choose->setAccessibleName(tr("Earlier run"));
        m_previous->setAccessibleName(tr("The run before"));
        m_page->setAccessibleName(tr("Compared table"));
        m_page->setSizeAdjustPolicy(QComboBox::AdjustToContents);
        m_rates->setAccessibleName(m_rates->text());
        m_rates->setToolTip(tr("Divide each total by the length of its run"));
        m_note->setAccessibleName(tr("Outcome of the comparison"));
        m_note->setTextFormat(Qt::RichText);
        m_note->setWordWrap(true);

        auto* bar = new QHBoxLayout;
        bar->setContentsMargins(6, 3, 6, 3);
        bar->setSpacing(8);
        for (QWidget* each : std::initializer_list<QWidget*>{m_previous, choose, m_page, m_rates})
            bar->addWidget(each);
        bar->addWidget(m_note, 1);
        auto* body = new QSplitter;
        for (QWidget* each : std::initializer_list<QWidget*>{m_changes, m_histogram, m_graph})
            body->addWidget(each);
        body->setSizes({9300, 3500, 6000});
        auto* layout = new QVBoxLayout(this);
        layout->setContentsMargins({});
        layout->setSpacing(0);
        layout->addLayout(bar);
        layout->addWidget(body, 1);

        connect(choose, &QToolButton::clicked, this, &ComparePanel::chooseEarlierRun);
        connect(m_previous, &QToolButton::clicked, this,
                [this] { openEarlierRun(previousRunOf(*m_later.lock())); });
        connect(m_page, &QComboBox::currentIndexChanged, this, &ComparePanel::listChanges);
        connect(m_rates, &QCheckBox::clicked, this, &ComparePanel::refreshWhenVisible);
        connect(
            m_changes->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            [this](const QModelIndex& current) { chart(static_cast<size_t>(std::max(current.row(), 0))); });
        connect(m_histogram, &DistributionChart::chosen, this, [this](size_t bin) {
            const auto row = static_cast<size_t>(std::max(m_changes->currentIndex().row(), 0));
            const Sample longest = m_comparison.latencies[row].after.histogram.byLength[bin].longest;
            m_session.goTo(m_session.traces().size() - 1, {longest.range, longest.thread, longest.cpu});
        });
        connect(&session, &Session::tracesChanged, this, &ComparePanel::follow);
        connect(&session, &Session::scopeChanged, this, &ComparePanel::refreshWhenVisible);
        follow();
    }

private:
    /// Any other page is a table of sums, by its name.
    static constexpr const char* kLatency = " latency";
    static constexpr const char* kFindings = " findings";

    /// The later run is the last trace of the timeline. Any trace before it serves as the earlier one.
    void follow()
    {
        const auto later = m_session.isEmpty() ? nullptr : m_session.traces().back().document;
        if (later && later == m_later.lock())
            return refreshWhenVisible();
        m_later = later;
        const QFileInfo previous(later ? previousRunOf(*later) : QString());
        m_previous->setText(tr("With %1").arg(menuText(previous.fileName().toStdString())));
        m_previous->setVisible(previous.exists());
        m_comparing.cancel();
        present({});
        adopt(m_session.traces().size() > 1 ? m_session.traces().front().document : nullptr);
    }

    void chooseEarlierRun()
    {
        if (m_later.expired())
            return;
        const QString folder = QFileInfo(QString::fromStdString(m_later.lock()->path())).path();
        openEarlierRun(QFileDialog::getOpenFileName(this, tr("Compare with an Earlier Run"), folder));
    }

    void openEarlierRun(const QString& chosen)
    {
        const std::string path = QFile::encodeName(chosen).toStdString();
        if (path.empty() || m_later.expired())
            return;
        m_comparing.run(
            [request = DocumentRequest{.path = path,
                                       .plugins = m_later.lock()->plugins(),
                                       .symbols = m_session.traces().back().symbols,
                                       .cache = m_session.usesCache ? CacheUse::Usual : CacheUse::None}](
                Progress& progress) { return openDocument(request, progress); },
            [this](std::shared_ptr<Document> earlier) { adopt(std::move(earlier)); });
    }

    void adopt(std::shared_ptr<Document> earlier)
    {
        m_earlier = std::move(earlier);
        // A system is recorded for as long as one likes, and a program until it ends.
        m_rates->setChecked(m_earlier && m_earlier->trace().recording().program.empty() &&
                            !m_earlier->trace().cpus().empty());
        refreshWhenVisible();
    }

    void refresh() override
    {
        if (!m_earlier || m_later.expired())
            return;
        m_comparing.run(
            [earlier = m_earlier, workspace = m_session.workspace(),
             sums = m_rates->isChecked() ? Sums::Rates : Sums::Totals](Progress& progress) {
                const size_t last = workspace.traces().size() - 1;
                Document& later = *workspace.traces()[last].document;
                ComparedRun before{*earlier, scopeInEarlierRun(workspace.expression(last), later, *earlier)};
                // A range is one of the later run, unless the earlier run has that time too.
                const bool isShown = earlier == workspace.traces().front().document;
                before.scope.range = isShown && workspace.scope(0).range.overlaps(earlier->trace().range())
                                         ? workspace.scope(0).range
                                         : TimeRange();
                before.scope = workspace.goals.appliedTo(before.scope, *earlier);
                ComparedRun after{later, workspace.scope(last)};
                if (!after.scope.range.overlaps(later.trace().range()))
                    after.scope.range = {};
                return comparisonOf(before, after, sums, progress);
            },
            [this](Comparison comparison) { present(std::move(comparison)); });
    }

    void present(Comparison comparison)
    {
        m_comparison = std::move(comparison);
        if (m_comparison.tree)
            m_graph->setMeasure(m_comparison.tree->usualMeasure());
        m_graph->setTree(m_comparison.tree, std::move(m_comparison.baseline));
        {
            const QSignalBlocker quiet(m_page);
            const QVariant chosen = m_page->currentData();
            m_page->clear();
            if (!m_comparison.latencies.empty())
                m_page->addItem(tr("Latency"), kLatency);
            m_page->addItem(tr("All sums"), "");
            if (!m_comparison.findings.empty())
                m_page->insertItem(1, tr("Findings"), kFindings);
            for (const TableInfo& table : laterTables()) {
                if (std::ranges::count(m_comparison.changes, table.name, &Change::table) > 0)
                    m_page->addItem(shown(table.title.empty() ? table.name : table.title),
                                    QString::fromStdString(table.name));
            }
            const bool isProgram = m_comparison.tree && m_comparison.latencies.empty();
            const QVariant first = isProgram ? kFunctionsTable : m_page->itemData(0);
            m_page->setCurrentIndex(std::max(m_page->findData(m_page->isHidden() ? first : chosen), 0));
        }
        m_page->setVisible(!m_comparison.runs.isEmpty());
        listChanges();
    }

    std::vector<TableInfo> laterTables() const
    {
        return comparedTables(m_later.expired() ? std::vector<Plugin>() : m_later.lock()->plugins());
    }

    QString noteOn(bool isOfSums) const
    {
        if (m_comparison.runs.isEmpty())
            return tr("Choose an earlier run, to see what has changed since.");
        if (!isOfSums) {
            const LatencyVerdict verdict =
                verdictOn(m_comparison.latencies, m_comparison.findings, m_comparison.loss);
            return m_comparison.latencies.empty() ? m_comparison.runs
                                                  : "<b>" + escaped(verdict.headline) + "</b> " +
                                                        escaped(verdict.grounds) + "<br>" + m_comparison.runs;
        }
        QString note = m_comparison.runs +
                       (m_comparison.tree ? tr(" Red frames have grown, and blue ones shrunk.") : "");
        for (const std::string& warning : m_comparison.warnings)
            note += ' ' + escaped(warning);
        return note;
    }

    void listChanges()
    {
        const std::string page = m_page->currentData().toString().toStdString();
        const bool isOfSums = page != kLatency && page != kFindings;
        m_note->setText(noteOn(isOfSums));
        m_rates->setVisible(isOfSums && !m_comparison.runs.isEmpty());
        m_graph->setVisible(isOfSums && m_comparison.tree);
        m_histogram->setVisible(page == kLatency);
        std::vector<RowModel::Entry> entries;
        const auto add = [&](const auto& change) {
            entries.push_back({m_session.traces().size() - 1, rowOf(change)});
        };
        if (!isOfSums) {
            page == kLatency ? void(std::ranges::for_each(m_comparison.latencies, add))
                             : void(std::ranges::for_each(m_comparison.findings, add));
            m_changes->present(page == kLatency ? latencyChangeColumns() : findingChangeColumns(),
                               std::move(entries));
            return chart(0);
        }
        const std::vector<Change>& all = m_comparison.changes;
        const std::vector<TableInfo> tables = laterTables();
        if (const auto table = std::ranges::find(tables, page, &TableInfo::name); table != tables.end()) {
            auto [columns, rows] = changesByName(*table, all);
            for (TableRow& row : rows)
                entries.push_back({m_session.traces().size() - 1, std::move(row)});
            return m_changes->present(std::move(columns), std::move(entries));
        }
        for (const Change& change : all)
            add(inWords(change));
        m_changes->present(all.empty() ? std::vector<Column>() : changeColumns(), std::move(entries));
    }

    void chart(size_t row)
    {
        if (row >= m_comparison.latencies.size())
            return;
        const LatencyChange& change = m_comparison.latencies[row];
        m_histogram->setDistribution(change.after.histogram, shown(change.name + ": " + change.noun));
        m_histogram->setEarlier(change.before.histogram);
    }

    Session& m_session;
    std::shared_ptr<Document> m_earlier;
    std::weak_ptr<Document> m_later;
    Comparison m_comparison;

    QToolButton* m_previous = new QToolButton;
    QComboBox* m_page = new QComboBox;
    QCheckBox* m_rates = new QCheckBox(tr("Per second"));
    QLabel* m_note = new QLabel;
    ResultView* m_changes = new ResultView(
        tr("Changes"), [this](size_t trace, const Place& place) { m_session.goTo(trace, place); });
    DistributionChart* m_histogram = new DistributionChart(DistributionChart::Kind::Histogram);
    FlameGraph* m_graph = new FlameGraph;
    Background m_comparing;
};

} // namespace

PanelType comparePanel()
{
    return {.title = ComparePanel::tr("Compare"), .order = 71, .create = [](Session& session) {
                return new ComparePanel(session);
            }};
}

} // namespace tracefin
