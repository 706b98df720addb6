// The table `functions`, with the callers and callees of its current row.

#include "widgets/calls/call_panel.h"
#include "widgets/calls/relatives_view.h"
#include "widgets/panel.h"
#include "widgets/session/menus.h"
#include "widgets/tables/table_panel.h"

#include <QAbstractButton>
#include <QBoxLayout>
#include <QLineEdit>
#include <QSplitter>
#include <QTableView>

namespace tracefin {
namespace {

TableInfo functionsTable(const Session& session)
{
    const std::vector<TableInfo> tables = tablesOf(session.traces().front().document->plugins());
    return *std::ranges::find(tables, kFunctionsTable, &TableInfo::name);
}

class FunctionsPanel final : public CallPanel {
public:
    explicit FunctionsPanel(Session& session)
        : CallPanel(session), m_merging(session.job(tr("Merging calls")))
    {
        auto* table = new TablePanel(session, functionsTable(session));
        auto* body = new QSplitter;
        body->addWidget(table);
        body->addWidget(m_relatives);
        body->setStretchFactor(0, 1);
        setBody(body);
        connect(&addCallersButton(*m_relatives), &QAbstractButton::toggled, this, &FunctionsPanel::refresh);
        connect(table->view().selectionModel(), &QItemSelectionModel::currentRowChanged, this,
                &FunctionsPanel::follow);
        connect(m_relatives, &RelativesView::menuWanted, this, &FunctionsPanel::showMenu);
        connect(table, &TablePanel::menuOpening, this, [&session](QMenu* menu, const RowModel::Entry& entry) {
            const auto own = session.traces()[entry.trace].document->shared<Calls>();
            if (const auto function = own->functions.find(toText(entry.row.cells.front())))
                addCallActions(*menu, session, entry.trace, *function);
        });

        auto* search = new QLineEdit;
        search->setAccessibleName(tr("Search functions"));
        search->setPlaceholderText(tr("Search"));
        search->setClearButtonEnabled(true);
        bar().insertWidget(bar().count() - 1, search, 2);
        connect(search, &QLineEdit::textChanged, table, [table](const QString& text) {
            table->setRowTest([text](const TableRow& row) {
                return QString::fromStdString(toText(row.cells.front())).contains(text, Qt::CaseInsensitive);
            });
        });
    }

private:
    void follow(const QModelIndex& current)
    {
        const auto function =
            calls() ? calls()->functions.find(current.siblingAtColumn(0).data().toString().toStdString())
                    : std::nullopt;
        m_relatives->setFunction(function.value_or(FunctionId::Unknown));
        if (function)
            session().chooseFunction(trace(), *function);
    }

    void refresh() override
    {
        if (!calls() || m_relatives->isHidden()) {
            m_merging.cancel();
            return m_relatives->setTree(nullptr);
        }
        m_merging.run(
            [calls = calls(), query = query()](Progress& progress) {
                return std::make_shared<const CallTree>(callTree(calls, query, progress));
            },
            [this](std::shared_ptr<const CallTree> tree) { m_relatives->setTree(std::move(tree)); });
    }

    RelativesView* m_relatives = new RelativesView(session());
    Background m_merging;
};

} // namespace

PanelType functionsPanel()
{
    return {.title = FunctionsPanel::tr("Functions"),
            .order = 50,
            .isRelevant = CallPanel::hasCalls,
            .create = [](Session& session) { return new FunctionsPanel(session); },
            .replacesTable = kFunctionsTable,
            .leadingPercent =
                [](const Session& session) {
                    const auto calls = session.documents().front()->shared<Calls>();
                    const auto isTraced = [](const ThreadCalls& own) {
                        return own.source != ThreadCalls::Source::Markers;
                    };
                    return calls && std::ranges::any_of(calls->threads, isTraced) ? 42 : 0;
                }};
}

} // namespace tracefin
