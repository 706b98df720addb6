#include "model/base/text.h"
#include "model/sql/query.h"
#include "model/sql/relation.h"
#include "model/sql/table_lane.h"
#include "widgets/common/files.h"
#include "widgets/common/theme.h"
#include "widgets/panel.h"
#include "widgets/panels/sql/query_editor.h"
#include "widgets/session/session.h"
#include "widgets/tables/result_view.h"

#include <QBoxLayout>
#include <QCoreApplication>
#include <QLabel>
#include <QMenu>
#include <QSplitter>
#include <QToolButton>
#include <QTreeWidget>

namespace tracefin {
namespace {

constexpr size_t kMostRows = sql::LaneDefinition::kMostRows;
constexpr qsizetype kMostRemembered = 50;
constexpr const char* kHistoryKey = "sql/history";

struct Answer {
    std::vector<Column> columns;
    std::vector<RowModel::Entry> entries;
    std::optional<sql::QueryError> error;
    bool isCut = false;
    Duration time{};
};

Answer answerOf(Document& document, size_t trace, const std::string& query, Progress& progress)
{
    Answer answer;
    std::optional<sql::ResultShape> shape;
    const auto start = [&](const std::vector<Column>& columns) { shape.emplace(answer.columns = columns); };
    const auto add = [&](TableRow row) {
        answer.isCut = answer.entries.size() == kMostRows;
        row.place = shape->placeOf(row, document.threads());
        if (!answer.isCut)
            answer.entries.push_back({trace, std::move(row)});
        return !answer.isCut;
    };
    const auto started = std::chrono::steady_clock::now();
    if (const auto outcome = sql::runQuery(document, query, {start, add}, progress); !outcome)
        return {.error = outcome.error()};
    answer.time = std::chrono::steady_clock::now() - started;
    return answer;
}

/// As it has to be written in a query.
QString spelling(const std::string& name)
{
    const bool isPlain = std::ranges::all_of(name, isWordCharacter) && !isDigit(name.front());
    return QString::fromStdString(isPlain ? name : sql::quotedName(name));
}

class SqlPanel final : public QSplitter {
    Q_DECLARE_TR_FUNCTIONS(SqlPanel)

public:
    explicit SqlPanel(Session& session)
        : m_session(session),
          m_querying(tr("Running a query"), [this](const QString& message) { settle(message); })
    {
        m_tables->setAccessibleName(tr("SQL tables"));
        m_tables->setHeaderHidden(true);
        m_tables->setFrameShape(NoFrame);
        m_tables->setExpandsOnDoubleClick(false);
        m_editor->setAccessibleName(tr("Query"));
        m_editor->setFont(fixedFont());
        m_editor->setPlaceholderText(
            "select comm, max(latency_ns) max_ns\nfrom wakeups group by 1\norder by 2 desc");
        m_note->setAccessibleName(tr("Outcome"));
        m_note->setTextFormat(Qt::PlainText);
        m_note->setWordWrap(true);
        addWidget(m_tables);
        addWidget(newQueryBox());
        addWidget(m_results);
        setSizes({2300, 3600, 5100});
        setFocusProxy(m_editor);

        connect(m_tables, &QTreeWidget::itemDoubleClicked, this, [this](const QTreeWidgetItem* item) {
            const bool startsQuery = m_editor->toPlainText().isEmpty() && !item->parent();
            m_editor->insertPlainText((startsQuery ? "select * from " : "") + item->text(0));
            m_editor->setFocus();
        });
        connect(&m_querying, &Background::abandoned, this, [this] { settle(tr("Stopped.")); });
        connect(&session, &Session::tracesChanged, this, &SqlPanel::follow);
        connect(&session, &Session::focusChanged, this, &SqlPanel::follow);
        follow();
    }

private:
    QWidget* newQueryBox()
    {
        auto* history = new QToolButton;
        auto* buttons = new QHBoxLayout;
        for (const auto& [button, text] :
             {std::pair(m_run, tr("Run")), {history, tr("History")}, {m_track, tr("Show as track")}}) {
            button->setText(text);
            button->setAccessibleName(text);
            buttons->addWidget(button);
        }
        buttons->addStretch();
        m_run->setToolTip(tr("Ctrl+Enter"));
        m_track->setToolTip(tr("Needs the column ts_ns, and duration_ns or value"));
        history->setPopupMode(QToolButton::InstantPopup);
        history->setMenu(new QMenu(history));
        connect(history->menu(), &QMenu::aboutToShow, this,
                [this, history] { listHistory(*history->menu()); });
        connect(m_run, &QToolButton::clicked, this,
                [this] { m_querying.isBusy() ? stop(tr("Stopped.")) : run(); });
        connect(m_track, &QToolButton::clicked, this, &SqlPanel::addTrack);

        auto* box = new QWidget;
        auto* layout = new QVBoxLayout(box);
        layout->setContentsMargins(2, 2, 2, 2);
        layout->setSpacing(2);
        layout->addWidget(m_editor);
        layout->addWidget(m_note);
        layout->addLayout(buttons);
        return box;
    }

    /// Results stay for as long as their trace does.
    void follow()
    {
        m_trace = m_session.focus().trace < m_session.traces().size() ? m_session.focus().trace : 0;
        const auto document = m_session.isEmpty() ? nullptr : m_session.traces()[m_trace].document;
        const size_t pluginCount = document ? document->plugins().size() : 0;
        const bool isAnother = m_document.lock() != document || !document;
        m_document = document;
        if (isAnother) {
            stop({});
            m_results->present({}, {});
            m_track->setEnabled(false);
        }
        if (std::exchange(m_pluginCount, pluginCount) != pluginCount || isAnother)
            listTables(document ? sql::relationsOf(*document) : std::vector<sql::Relation>());
    }

    void listTables(std::vector<sql::Relation> relations)
    {
        QStringList words = QString("select from where group order by limit join on as and or not in between "
                                    "like having with distinct desc count sum avg min max")
                                .split(' ');
        std::ranges::transform(sql::functionNames(), std::back_inserter(words), QString::fromStdString);
        std::erase_if(relations, [](const sql::Relation& relation) { return relation.rowCount == 0; });
        std::ranges::sort(relations, {}, [](const sql::Relation& relation) {
            return std::pair(relation.isOfEvents(), relation.name);
        });
        m_tables->clear();
        for (const sql::Relation& relation : relations) {
            auto* table = new QTreeWidgetItem(m_tables, {words.emplace_back(spelling(relation.name))});
            table->setToolTip(0, tr("<p>One row is %1.</p>").arg(escaped(relation.description)));
            for (const sql::Relation::Column& column : relation.columns())
                table->addChild(new QTreeWidgetItem({words.emplace_back(spelling(column.name))}));
        }
        m_editor->setWords(words);
    }

    void listHistory(QMenu& menu)
    {
        constexpr int kWidth = 600;
        menu.clear();
        for (const QString& query : Settings().value(kHistoryKey).toStringList())
            menu.addAction(
                menuText(fontMetrics().elidedText(query.simplified(), Qt::ElideRight, kWidth).toStdString()),
                this, [this, query] { m_editor->setPlainText(query); });
        if (menu.isEmpty())
            menu.addAction(tr("No queries yet"))->setEnabled(false);
    }

    static void remember(const QString& query)
    {
        Settings settings;
        QStringList history = settings.value(kHistoryKey).toStringList();
        history.removeAll(query);
        history.prepend(query);
        settings.setValue(kHistoryKey, history.mid(0, kMostRemembered));
    }

    void run()
    {
        const auto document = m_document.lock();
        if (!document)
            return;
        if (m_editor->toPlainText().isEmpty())
            m_editor->setPlainText(m_editor->placeholderText());
        const QString query = m_editor->toPlainText();
        m_run->setText(tr("Stop"));
        m_querying.run([document, trace = m_trace, text = query.toStdString()](
                           Progress& progress) { return answerOf(*document, trace, text, progress); },
                       [this, query](Answer answer) { present(query, std::move(answer)); });
    }

    void present(const QString& query, Answer answer)
    {
        if (answer.error) {
            if (answer.error->position && query == m_editor->toPlainText()) {
                QTextCursor cursor = m_editor->textCursor();
                cursor.setPosition(static_cast<int>(
                    QString::fromUtf8(query.toUtf8().left(static_cast<qsizetype>(*answer.error->position)))
                        .size()));
                m_editor->setTextCursor(cursor);
            }
            return settle(tr("Error: %1").arg(shown(answer.error->message)));
        }
        remember(query);
        const QString rows = shown(counted(std::ssize(answer.entries), "row"));
        settle((answer.isCut ? tr("The first %1, in %2") : tr("%1 in %2"))
                   .arg(rows, shown(formatDuration(answer.time))));
        m_answered = query;
        m_track->setEnabled(sql::ResultShape(answer.columns).makesTrack() && !answer.entries.empty());
        m_results->present(std::move(answer.columns), std::move(answer.entries));
    }

    void stop(const QString& note)
    {
        m_querying.cancel();
        settle(note);
    }

    void settle(const QString& note)
    {
        m_run->setText(tr("Run"));
        m_note->setText(note);
        m_note->setVisible(!note.isEmpty());
    }

    void addTrack()
    {
        m_track->setEnabled(false);
        const auto& lanes = m_session.traces()[m_trace].queryLanes;
        sql::LaneDefinition lane{.query = m_answered.toStdString()};
        const auto isTaken = [&](const QueryLane& each) { return each.definition.title == lane.title; };
        for (int number = 1; lane.title.empty() || std::ranges::any_of(lanes, isTaken); ++number)
            lane.title = tr("Query %1").arg(number).toStdString();
        m_session.edit([&](Workspace& workspace) { workspace.defineLane(m_trace, lane); });
        m_session.reanalyse();
    }

    Session& m_session;
    size_t m_trace = 0;
    std::weak_ptr<Document> m_document;
    size_t m_pluginCount = 0;
    /// The query whose rows are shown.
    QString m_answered;

    QTreeWidget* m_tables = new QTreeWidget;
    QueryEditor* m_editor = new QueryEditor([this] { run(); });
    QToolButton* m_run = new QToolButton;
    QToolButton* m_track = new QToolButton;
    QLabel* m_note = new QLabel;
    ResultView* m_results = new ResultView(
        tr("Result"), [this](size_t trace, const Place& place) { m_session.goTo(trace, place); });
    Background m_querying;
};

} // namespace

PanelType sqlPanel()
{
    return {.title = SqlPanel::tr("SQL"),
            .order = 70,
            .isRelevant = [](const Session&) { return true; },
            .create = [](Session& session) { return new SqlPanel(session); }};
}

} // namespace tracefin
