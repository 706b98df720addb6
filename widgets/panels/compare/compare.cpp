#include "model/compare/compare.h"
#include "model/calls/tree_views.h"
#include "model/open/open_document.h"
#include "widgets/common/theme.h"
#include "widgets/flame/flame_graph.h"
#include "widgets/panel.h"
#include "widgets/session/session.h"
#include "widgets/tables/result_view.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QCoreApplication>
#include <QFileDialog>
#include <QLabel>
#include <QSplitter>
#include <QToolButton>

namespace tracefin {
namespace {

struct Comparison {
    std::string before;
    std::vector<Change> changes;
    std::vector<std::string> warnings;
    /// Of the later run; null unless both have calls or stacks.
    std::shared_ptr<const CallTree> tree;
    std::vector<CallTree::Amount> baseline;
};

Comparison comparisonOf(Document& before, Document& after, Progress& progress)
{
    Comparison made{before.path()};
    made.changes = compareRuns(before, after, made.warnings, progress);
    const auto earlier = callsOf(before, progress);
    const auto later = callsOf(after, progress);
    if (earlier && later && earlier->sourceNames().front() == later->sourceNames().front()) {
        made.tree = std::make_shared<const CallTree>(callTree(later, {}, progress));
        made.baseline = counterparts(*made.tree, callTree(earlier, {}, progress));
    }
    return made;
}

/// "max_latency_ns" is for scripts.
Change inWords(Change change)
{
    change.measure = QString::fromStdString(change.measure).remove("_ns").replace('_', ' ').toStdString();
    return change;
}

class ComparePanel final : public QWidget {
    Q_DECLARE_TR_FUNCTIONS(ComparePanel)

public:
    explicit ComparePanel(Session& session)
        : m_session(session),
          m_comparing(tr("Comparing"), [this](const QString& message) { m_note->setText(message); })
    {
        auto* choose = new QToolButton;
        choose->setText(tr("Earlier run…"));
        choose->setAccessibleName(tr("Earlier run"));
        m_table->setAccessibleName(tr("Compared table"));
        m_table->setSizeAdjustPolicy(QComboBox::AdjustToContents);
        m_note->setTextFormat(Qt::PlainText);
        m_note->setWordWrap(true);

        auto* bar = new QHBoxLayout;
        bar->setContentsMargins(2, 2, 2, 0);
        bar->addWidget(choose);
        bar->addWidget(m_table);
        bar->addSpacing(6);
        bar->addWidget(m_note, 1);
        auto* body = new QSplitter;
        body->addWidget(m_changes);
        body->addWidget(m_graph);
        body->setSizes({3000, 2000});
        auto* layout = new QVBoxLayout(this);
        layout->setContentsMargins({});
        layout->setSpacing(2);
        layout->addLayout(bar);
        layout->addWidget(body, 1);

        connect(choose, &QToolButton::clicked, this, &ComparePanel::chooseEarlierRun);
        connect(m_table, &QComboBox::currentIndexChanged, this, &ComparePanel::listChanges);
        connect(&session, &Session::tracesChanged, this, &ComparePanel::follow);
        follow();
    }

private:
    /// The later run is the last trace of the timeline. Any trace before it serves as the earlier one.
    void follow()
    {
        const auto later = m_session.isEmpty() ? nullptr : m_session.traces().back().document;
        if (later && later == m_later.lock())
            return;
        m_later = later;
        m_comparing.cancel();
        present({});
        m_table->clear();
        m_table->addItem(tr("Everything"));
        for (const TableInfo& table : comparedTables(later ? later->plugins() : std::vector<Plugin>()))
            m_table->addItem(shown(table.title.empty() ? table.name : table.title),
                             QString::fromStdString(table.name));
        if (m_session.traces().size() > 1)
            compareWith([earlier = m_session.traces().front().document](Progress&) { return earlier; });
    }

    void chooseEarlierRun()
    {
        if (m_later.expired())
            return;
        const QString folder = QFileInfo(QString::fromStdString(m_later.lock()->path())).path();
        const std::string path =
            QFile::encodeName(QFileDialog::getOpenFileName(this, tr("Compare with an Earlier Run"), folder))
                .toStdString();
        if (path.empty() || m_later.expired())
            return;
        compareWith([request = DocumentRequest{path, m_later.lock()->plugins()}](Progress& progress) {
            return openDocument(request, progress);
        });
    }

    void compareWith(const std::function<std::shared_ptr<Document>(Progress&)>& earlier)
    {
        m_comparing.run(
            [earlier, later = m_later.lock()](Progress& progress) {
                return comparisonOf(*earlier(progress), *later, progress);
            },
            [this](Comparison comparison) { present(std::move(comparison)); });
    }

    void present(Comparison comparison)
    {
        // A uftrace folder is chosen by its file "info".
        const QString before = shown(comparison.before);
        const QString name = before.section('/', before.endsWith("/info") ? -2 : -1).section('/', 0, 0);
        QString note = comparison.before.empty() ? tr("Choose an earlier run, to see what has changed since.")
                                                 : tr("Since %1.").arg(name);
        if (comparison.tree)
            note += tr(" Red frames have grown, and blue ones shrunk.");
        for (const std::string& warning : comparison.warnings)
            note += ' ' + shown(warning);
        m_note->setText(note);
        m_graph->setVisible(comparison.tree != nullptr);
        if (comparison.tree)
            m_graph->setMeasure(comparison.tree->usualMeasure());
        m_graph->setTree(comparison.tree, std::move(comparison.baseline));
        m_all = std::move(comparison.changes);
        listChanges();
    }

    void listChanges()
    {
        const std::string table = m_table->currentData().toString().toStdString();
        std::vector<RowModel::Entry> entries;
        for (const Change& change : m_all) {
            if (table.empty() || change.table == table)
                entries.push_back({m_session.traces().size() - 1, rowOf(inWords(change))});
        }
        m_changes->present(m_all.empty() ? std::vector<Column>() : changeColumns(), std::move(entries));
        const auto isOfAnother = [&](const Change& change) { return change.table != m_all.front().table; };
        m_changes->setColumnHidden(0, !table.empty() || std::ranges::none_of(m_all, isOfAnother));
    }

    Session& m_session;
    std::weak_ptr<Document> m_later;
    std::vector<Change> m_all;

    QComboBox* m_table = new QComboBox;
    QLabel* m_note = new QLabel;
    ResultView* m_changes = new ResultView(
        tr("Changes"), [this](size_t trace, const Place& place) { m_session.goTo(trace, place); });
    FlameGraph* m_graph = new FlameGraph;
    Background m_comparing;
};

} // namespace

PanelType comparePanel()
{
    return {.title = ComparePanel::tr("Compare"),
            .order = 71,
            .isRelevant = [](const Session&) { return true; },
            .create = [](Session& session) { return new ComparePanel(session); }};
}

} // namespace tracefin
