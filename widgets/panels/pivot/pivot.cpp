#include "model/sql/pivot.h"

#include "model/base/text.h"
#include "model/sql/query.h"
#include "model/sql/table_lane.h"
#include "widgets/common/icons.h"
#include "widgets/common/lazy_panel.h"
#include "widgets/common/theme.h"
#include "widgets/panel.h"
#include "widgets/session/session.h"
#include "widgets/tables/result_view.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QCoreApplication>
#include <QLabel>
#include <QPlainTextEdit>
#include <QSplitter>
#include <QToolButton>

namespace tracefin {
namespace {

struct PivotRows {
    std::vector<Column> columns;
    std::vector<RowModel::Entry> entries;
};

PivotRows rowsOf(const sql::Pivot& pivot, const Workspace& workspace, size_t trace, Progress& progress)
{
    Document& document = *workspace.traces()[trace].document;
    const Expression filter = workspace.expression(trace);
    const sql::Source source{document, progress,
                             filter.keepsEverything() ? nullptr : select(document, filter, progress),
                             workspace.scope(trace)};
    PivotRows rows;
    std::optional<sql::ResultShape> shape;
    const sql::ResultSink sink{
        [&](const std::vector<Column>& columns) { shape.emplace(rows.columns = columns); },
        [&](TableRow&& row) {
            row.place = shape->placeOf(row, document.threads());
            rows.entries.push_back({trace, std::move(row)});
            return true;
        }};
    if (const auto outcome = sql::runQuery(source, pivot.query(), sink); !outcome)
        throw Failure(outcome.error().message);
    constexpr std::array kTitles{"Count", "Sum", "Median", "99%", "Maximum"};
    for (size_t index = pivot.groups.size(); index < rows.columns.size() && !pivot.groups.empty(); ++index) {
        Column& column = rows.columns[index];
        column.title = kTitles.at(index - pivot.groups.size());
        column.kind = column.kind == Column::Id ? Column::Count : column.kind;
    }
    return rows;
}

class PivotPanel final : public LazyPanel {
    Q_DECLARE_TR_FUNCTIONS(PivotPanel)

public:
    explicit PivotPanel(Session& session)
        : m_session(session),
          m_querying(tr("Pivoting"), [this](const QString& message) { m_note->setText(message); })
    {
        m_note->setAccessibleName(tr("Drilled into"));
        m_note->setTextFormat(Qt::PlainText);
        m_note->setMinimumWidth(1);
        m_sql->setAccessibleName(tr("The pivot's SQL"));
        m_sql->setReadOnly(true);
        m_sql->setFont(fixedFont());
        m_sql->setFrameShape(QFrame::NoFrame);
        m_sql->hide();
        auto* body = new QSplitter;
        body->addWidget(m_rows);
        body->addWidget(m_sql);
        body->setSizes({6000, 4000});
        auto* layout = new QVBoxLayout(this);
        layout->setContentsMargins({});
        layout->setSpacing(0);
        layout->addLayout(makeBar());
        layout->addWidget(body, 1);

        connect(m_table, &QComboBox::activated, this, &PivotPanel::chooseTable);
        connect(m_measure, &QComboBox::activated, this, [this] {
            m_pivot.measure = m_measure->currentData().toByteArray().toStdString();
            run();
        });
        connect(m_rows, &ResultView::chosen, this, &PivotPanel::drill);
        connect(&session, &Session::tracesChanged, this, &PivotPanel::follow);
        connect(&session, &Session::scopeChanged, this, &PivotPanel::run);
        connect(&session, &Session::pivotWanted, this, [this](const std::string& name) {
            follow();
            if (const auto table = std::ranges::find(m_tables, name, &sql::PivotTable::name);
                table != m_tables.end())
                chooseTable(static_cast<int>(table - m_tables.begin()));
        });
        follow();
    }

private:
    QComboBox* makeChoice(const QString& name)
    {
        auto* choice = new QComboBox;
        choice->setAccessibleName(name);
        choice->setSizeAdjustPolicy(QComboBox::AdjustToContents);
        choice->setMaxVisibleItems(20);
        choice->setMaximumWidth(190);
        return choice;
    }

    QLayout* makeBar()
    {
        auto* showsSql = new QToolButton;
        showsSql->setText(tr("SQL"));
        showsSql->setAccessibleName(tr("Show the SQL"));
        showsSql->setCheckable(true);
        connect(showsSql, &QToolButton::toggled, m_sql, &QWidget::setVisible);
        auto* bar = new QHBoxLayout;
        bar->setContentsMargins(6, 3, 6, 3);
        bar->setSpacing(6);
        bar->addWidget(m_table);
        bar->addWidget(new QLabel(tr("by")));
        bar->addLayout(m_groupRow);
        for (QWidget* each : std::initializer_list<QWidget*>{new QLabel(tr("measuring")), m_measure, m_back})
            bar->addWidget(each);
        bar->addWidget(m_note, 1);
        bar->addWidget(showsSql);
        return bar;
    }

    /// The pivot stays for as long as its table does.
    void follow()
    {
        m_trace = m_session.focus().trace;
        m_tables = m_session.isEmpty() ? std::vector<sql::PivotTable>()
                                       : sql::pivotTablesOf(*m_session.traces()[m_trace].document);
        m_rows->present({}, {});
        m_table->clear();
        for (const sql::PivotTable& table : m_tables)
            m_table->addItem(shown(table.name));
        if (std::ranges::count(m_tables, m_pivot.table, &sql::PivotTable::name) > 0)
            return run();
        m_querying.cancel();
        for (const char* name : {"delays", "events"}) {
            if (const auto table = std::ranges::find(m_tables, name, &sql::PivotTable::name);
                table != m_tables.end())
                return chooseTable(static_cast<int>(table - m_tables.begin()));
        }
    }

    void chooseTable(int index)
    {
        const sql::PivotTable& table = m_tables[static_cast<size_t>(index)];
        m_pivot = {table.name, {table.usualGroup}, table.usualMeasure};
        std::erase(m_pivot.groups, "");
        m_outer.clear();
        run();
    }

    static void fill(QComboBox& choice, const QString& none, const std::vector<std::string>& names,
                     const std::string& current)
    {
        choice.clear();
        choice.addItem(none, QByteArray());
        for (const std::string& name : names)
            choice.addItem(shown(name), QByteArray::fromStdString(name));
        choice.setCurrentIndex(std::max(choice.findData(QByteArray::fromStdString(current)), 0));
    }

    /// There is a choice for each group, and one more to add another.
    void showChoices(const sql::PivotTable& table)
    {
        for (size_t index = m_groups.size(); index <= m_pivot.groups.size(); ++index) {
            QComboBox* choice = m_groups.emplace_back(makeChoice(tr("Group %1").arg(index + 1)));
            m_groupRow->addWidget(choice);
            connect(choice, &QComboBox::activated, this, [this, choice, index] {
                m_pivot.groups.resize(std::max(m_pivot.groups.size(), index + 1));
                m_pivot.groups[index] = choice->currentData().toByteArray().toStdString();
                std::erase(m_pivot.groups, "");
                run();
            });
        }
        for (size_t index = 0; QComboBox * choice : m_groups) {
            choice->setVisible(index <= m_pivot.groups.size());
            const bool isSpare = index >= m_pivot.groups.size();
            fill(*choice, isSpare && index > 0 ? tr("and by…") : tr("nothing"), table.columns,
                 isSpare ? "" : m_pivot.groups[index]);
            ++index;
        }
        fill(*m_measure, tr("only the count"), table.measures, m_pivot.measure);
        m_back->setVisible(!m_outer.empty());
    }

    void run()
    {
        m_querying.cancel();
        refreshWhenVisible();
    }

    void refresh() override
    {
        const auto table = std::ranges::find(m_tables, m_pivot.table, &sql::PivotTable::name);
        if (table == m_tables.end())
            return;
        m_table->setCurrentIndex(static_cast<int>(table - m_tables.begin()));
        showChoices(*table);
        QStringList conditions;
        for (const auto& [column, value] : m_pivot.conditions)
            conditions << shown(column + " = " + (value.index() == 0 ? "null" : toText(value)));
        m_note->setText(conditions.join(", "));
        const bool isWhole = m_session.workspace().expression(m_trace).keepsEverything();
        m_sql->setPlainText((isWhole ? "" : tr("-- The window runs this within its filter and range.\n")) +
                            QString::fromStdString(m_pivot.query()));
        m_rows->present({}, {});
        m_querying.run(std::bind_front(rowsOf, m_pivot, m_session.workspace(), m_trace), [this, conditions](
                                                                                             PivotRows rows) {
            if (rows.entries.size() == sql::Pivot::kMostRows)
                m_note->setText(
                    (conditions +
                     QStringList{tr("the first %1 rows").arg(shown(withCommas(sql::Pivot::kMostRows)))})
                        .join(", "));
            m_rows->present(std::move(rows.columns), std::move(rows.entries));
        });
    }

    void drill(const QModelIndex& index)
    {
        const RowModel::Entry entry = m_rows->entryAt(index);
        if (!m_pivot.groups.empty()) {
            m_outer.push_back(std::exchange(m_pivot, m_pivot.drilledInto(entry.row)));
            return run();
        }
        InstanceList list{m_trace, {}, "rows"};
        size_t own = 0;
        for (const RowModel::Entry& each : m_rows->entries()) {
            own = &each == &m_rows->entryAt(index) ? list.places.size() : own;
            if (each.row.place)
                list.places.push_back(*each.row.place);
        }
        list.count = std::ssize(list.places);
        if (entry.row.place)
            m_session.goToInstance(std::make_shared<const InstanceList>(std::move(list)), own);
    }

    Session& m_session;
    size_t m_trace = 0;
    std::vector<sql::PivotTable> m_tables;
    sql::Pivot m_pivot;
    /// Those that were drilled into, the innermost last.
    std::vector<sql::Pivot> m_outer;

    QComboBox* m_table = makeChoice(tr("Table"));
    QHBoxLayout* m_groupRow = new QHBoxLayout;
    std::vector<QComboBox*> m_groups;
    QComboBox* m_measure = makeChoice(tr("Measure"));
    QToolButton* m_back = iconButton(Icon::Back, tr("Back to the groups"), [this] {
        m_pivot = m_outer.back();
        m_outer.pop_back();
        run();
    });
    QLabel* m_note = new QLabel;
    ResultView* m_rows = new ResultView(tr("Pivot"));
    QPlainTextEdit* m_sql = new QPlainTextEdit;
    Background m_querying;
};

} // namespace

PanelType pivotPanel()
{
    return {.title = PivotPanel::tr("Pivot"), .order = 69, .create = [](Session& session) {
                return new PivotPanel(session);
            }};
}

} // namespace tracefin
