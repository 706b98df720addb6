// The tab "Source": the file of the current function, with the samples on each line.

#include "model/base/text.h"
#include "model/calls/call_text.h"
#include "widgets/common/theme.h"
#include "widgets/panel.h"
#include "widgets/panels/source/source_files.h"
#include "widgets/session/session.h"

#include <QBoxLayout>
#include <QCoreApplication>
#include <QDateTime>
#include <QFileDialog>
#include <QHeaderView>
#include <QLabel>
#include <QToolButton>
#include <QTreeWidget>

namespace tracefin {
namespace {

struct Listing {
    QString function;
    QString recorded;
    /// Empty if it was not found.
    QString path;
    int definition = 0;
    QStringList lines;
    /// In percent of all samples, by line.
    std::map<int, double> shares;
    /// Of this function; 0 without samples.
    int hottest = 0;
    bool isNewer = false;
};

void addSamples(const Document& document, const Scope& scope, const std::string& function, Listing& listing)
{
    const auto table = document.table("source_lines");
    if (!table)
        return;
    table->rows(scope, [&](TableRow&& row) {
        if (QString::fromStdString(toText(row.cells[5])) != listing.recorded)
            return;
        const int line = QString::fromStdString(toText(row.cells[1])).section(':', -1).toInt();
        listing.shares[line] += static_cast<double>(numberIn(row.cells[2]).value_or(0));
        if (listing.hottest == 0 && toText(row.cells[0]) == function)
            listing.hottest = line;
    });
}

Listing listingOf(const OpenTrace& trace, const Scope& scope, FunctionId id)
{
    constexpr qint64 kLargestFile = 8 << 20;
    const Function& function = trace.document->shared<Calls>()->functions[id];
    const QString place = QString::fromStdString(signatureOf(trace.document->trace(), function).definition);
    Listing listing{shown(function.name), place.section(':', 0, -2)};
    listing.definition = place.section(':', -1).toInt();
    listing.path = place.isEmpty() ? QString() : findSource(listing.recorded, trace);
    if (QFile file(listing.path); !listing.path.isEmpty() && file.open(QFile::ReadOnly | QFile::Text))
        listing.lines = QString::fromUtf8(file.read(std::min(file.size(), kLargestFile))).split('\n');
    listing.isNewer = QFileInfo(listing.path).lastModified() >
                      QFileInfo(QString::fromStdString(trace.document->path())).lastModified();
    addSamples(*trace.document, scope, function.name, listing);
    return listing;
}

class SourcePanel final : public QWidget {
    Q_DECLARE_TR_FUNCTIONS(SourcePanel)

public:
    explicit SourcePanel(Session& session)
        : m_session(session), m_reading(session.job(tr("Reading the source")))
    {
        m_note->setAccessibleName(tr("Source file"));
        m_note->setTextFormat(Qt::RichText);
        m_note->setWordWrap(true);
        m_lines->setAccessibleName(tr("Source code"));
        m_lines->setColumnCount(3);
        m_lines->setHeaderHidden(true);
        m_lines->setRootIsDecorated(false);
        m_lines->setUniformRowHeights(true);
        m_lines->setFrameShape(QFrame::NoFrame);
        m_lines->setFont(fixedFont());
        m_lines->header()->resizeSection(0, 8 * m_lines->fontMetrics().averageCharWidth());
        m_lines->header()->resizeSection(1, 7 * m_lines->fontMetrics().averageCharWidth());

        auto* bar = new QHBoxLayout;
        bar->setContentsMargins(6, 4, 4, 4);
        bar->setSpacing(6);
        bar->addWidget(m_note, 1);
        const auto addButton = [&](const QString& text, const std::function<void()>& action) {
            auto* button = new QToolButton;
            button->setText(text);
            button->setAccessibleName(QString(text).remove(u'…'));
            connect(button, &QToolButton::clicked, this, action);
            bar->addWidget(button);
            return button;
        };
        m_locate = addButton(tr("Locate…"), [this] { locate(); });
        m_locate->setToolTip(tr("Show where this machine has the file. Those around it are then found too."));
        m_edits = {addButton(tr("Open in Editor"), [this] { edit(false); }),
                   addButton(tr("Editor…"), [this] { edit(true); })};
        auto* layout = new QVBoxLayout(this);
        layout->setContentsMargins({});
        layout->setSpacing(0);
        layout->addLayout(bar);
        layout->addWidget(m_lines, 1);

        connect(m_lines, &QTreeWidget::itemActivated, this, [this] { edit(false); });
        for (const auto signal : {&Session::tracesChanged, &Session::scopeChanged, &Session::focusChanged,
                                  &Session::functionChosen})
            connect(&session, signal, this, &SourcePanel::refresh);
    }

protected:
    void showEvent(QShowEvent* /*event*/) override { refresh(); }

private:
    void refresh()
    {
        m_reading.cancel();
        const auto chosen = isVisible() ? m_session.currentFunction() : std::nullopt;
        if (!chosen)
            return present({});
        m_reading.run([trace = m_session.traces()[chosen->first], scope = m_session.scope(chosen->first),
                       function = chosen->second](Progress&) { return listingOf(trace, scope, function); },
                      [this](Listing listing) { present(std::move(listing)); });
    }

    QString note() const
    {
        const QString name = "<b>" + m_listing.function.toHtmlEscaped() + "</b> ";
        if (m_listing.function.isEmpty())
            return tr("Select a call, or a function in another tab, to see its source.");
        if (m_listing.recorded.isEmpty())
            return name + tr("has no source line. Build with -g; with uftrace, record with --srcline.");
        if (m_listing.lines.isEmpty())
            return name + tr("is in %1, which cannot be read on this machine.")
                              .arg(escaped(m_listing.recorded.toStdString()));
        return name + escaped(m_listing.path.toStdString()) + ':' + QString::number(m_listing.definition) +
               (m_listing.isNewer
                    ? " &nbsp;<i>" + tr("It is newer than the recording, so lines may have moved.") + "</i>"
                    : "");
    }

    void present(Listing listing)
    {
        m_listing = std::move(listing);
        m_note->setText(note());
        m_locate->setVisible(!m_listing.recorded.isEmpty());
        for (QToolButton* button : m_edits)
            button->setVisible(!m_listing.lines.isEmpty());
        m_lines->clear();
        m_lines->setColumnHidden(0, m_listing.shares.empty());
        const Theme& theme = Theme::current();
        double most = 0.01;
        for (const auto& [line, share] : m_listing.shares)
            most = std::max(most, share);
        QList<QTreeWidgetItem*> rows;
        for (QString text : std::as_const(m_listing.lines)) {
            const int line = static_cast<int>(rows.size()) + 1;
            QTreeWidgetItem* row = rows.emplace_back(new QTreeWidgetItem(
                {{}, QString::number(line) + ' ', shown(text.replace('\t', "    ").toStdString())}));
            row->setForeground(1, theme.faintText);
            for (const int column : {0, 1})
                row->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
            if (const auto share = m_listing.shares.find(line); share != m_listing.shares.end()) {
                row->setText(0, QString::number(share->second, 'f', 1) + '%');
                row->setBackground(
                    0, mixed(theme.base, theme.alarm, static_cast<float>(0.1 + 0.4 * share->second / most)));
            }
        }
        m_lines->addTopLevelItems(rows);
        if (QTreeWidgetItem* current =
                rows.value((m_listing.hottest > 0 ? m_listing.hottest : m_listing.definition) - 1)) {
            m_lines->setCurrentItem(current);
            m_lines->scrollToItem(rows.value(std::max(m_listing.definition - 2, 0), current),
                                  QAbstractItemView::PositionAtTop);
            m_lines->scrollToItem(current);
        }
    }

    void locate()
    {
        const QString recorded = m_listing.recorded;
        const QString local =
            QFileDialog::getOpenFileName(this, tr("Where is %1?").arg(shown(recorded.toStdString())));
        if (local.isEmpty())
            return;
        rememberSource(recorded, local);
        refresh();
    }

    void edit(bool asks)
    {
        if (const QString problem = openInEditor(this, QString(m_listing.path),
                                                 std::max(m_lines->currentIndex().row(), 0) + 1, asks);
            !problem.isEmpty())
            Q_EMIT m_session.noticed(problem);
    }

    Session& m_session;
    Listing m_listing;
    QLabel* m_note = new QLabel;
    QTreeWidget* m_lines = new QTreeWidget;
    QToolButton* m_locate = nullptr;
    std::array<QToolButton*, 2> m_edits{};
    Background m_reading;
};

bool hasSourceLines(const Session& session)
{
    return std::ranges::any_of(session.documents(), [](const Document* document) {
        const auto calls = document->isEnabled("calls") ? document->shared<Calls>() : nullptr;
        for (uint32_t id = 0; calls && id < calls->functions.size(); ++id) {
            if (const Function& function = calls->functions[FunctionId{id}];
                function.number || !function.definition.empty())
                return true;
        }
        return false;
    });
}

} // namespace

PanelType sourcePanel()
{
    return {.title = SourcePanel::tr("Source"),
            .order = 53,
            .isRelevant = hasSourceLines,
            .create = [](Session& session) { return new SourcePanel(session); }};
}

} // namespace tracefin
