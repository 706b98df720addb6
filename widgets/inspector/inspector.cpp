#include "widgets/inspector/inspector.h"

#include "model/base/text.h"
#include "widgets/common/icons.h"
#include "widgets/session/menus.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QLabel>
#include <QMenu>
#include <QMimeData>
#include <QScrollBar>
#include <QTextBrowser>
#include <QTextDocumentFragment>
#include <QToolButton>

namespace tracefin {
namespace {

QString withoutJoiners(QString text)
{
    return text.remove(kWordJoiner).replace(QChar::Nbsp, ' ');
}

/// A name that is copied from it can be searched for.
class PageBrowser final : public QTextBrowser {
protected:
    QMimeData* createMimeDataFromSelection() const override
    {
        auto* data = new QMimeData;
        data->setText(withoutJoiners(textCursor().selection().toPlainText()));
        return data;
    }
};

/// Those of the selected lanes, or else of all that are shown.
std::vector<std::pair<size_t, std::shared_ptr<const CounterSeries>>> selectedCounters(const Session& session)
{
    constexpr size_t kMostCounters = 12;
    const Workspace& workspace = session.workspace();
    std::vector<std::pair<size_t, std::shared_ptr<const CounterSeries>>> counters;
    for (const ShownLane& shown : session.lanes()) {
        for (const auto& series : shown.lane.counters) {
            if (workspace.selectedRange && counters.size() < kMostCounters &&
                (workspace.selectedLanes.empty() ||
                 std::ranges::count(workspace.selectedLanes, workspace.topOf(shown.key)) > 0))
                counters.emplace_back(shown.key.trace, series);
        }
    }
    return counters;
}

} // namespace

Inspector::Inspector(Session& session, QWidget* parent)
    : QWidget(parent),
      m_session(session),
      m_browser(new PageBrowser),
      m_position(new QLabel),
      m_stepper(makeStepper()),
      m_summing(session.job(tr("Summing up")))
{
    m_browser->setAccessibleName(tr("Inspector"));
    m_browser->setFrameShape(QFrame::NoFrame);
    m_browser->setOpenLinks(false);
    m_browser->document()->setDocumentMargin(7);
    m_browser->setContextMenuPolicy(Qt::CustomContextMenu);
    auto* buttons = new QHBoxLayout;
    buttons->setContentsMargins(6, 3, 6, 3);
    buttons->setSpacing(4);
    for (const auto& [text, signal] : {std::pair{tr("Copy report"), &Inspector::copyWanted},
                                       {tr("Export report…"), &Inspector::exportWanted}}) {
        auto* button = new QToolButton;
        button->setText(text);
        button->setAccessibleName(text);
        button->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
        connect(button, &QToolButton::clicked, this, signal);
        buttons->addWidget(button);
    }
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_stepper);
    layout->addWidget(m_browser);
    layout->addLayout(buttons);

    connect(m_browser, &QTextBrowser::anchorClicked, this, [this](const QUrl& link) {
        // It rewrites the page, and with that the list of actions.
        const auto action = m_actions.at(link.path().toUInt());
        action();
    });
    connect(m_browser, &QWidget::customContextMenuRequested, this, [this](const QPoint& point) {
        showFieldMenu(m_fields[m_browser->anchorAt(point)], m_browser->mapToGlobal(point));
    });
    connect(&session, &Session::tracesChanged, this, [this] {
        m_overview = {};
        // The page of a live trace stays until the next is ready, but its links are about the last snapshot.
        if (m_session.carrying())
            std::ranges::fill(m_actions, [] {});
        else
            refresh();
    });
    connect(&session, &Session::findingsChanged, this, &Inspector::sumUp);
    for (const auto signal : {&Session::focusChanged, &Session::explanationChanged})
        connect(&session, signal, this, &Inspector::refresh);
}

QWidget* Inspector::makeStepper()
{
    auto* stepper = new QWidget;
    auto* row = new QHBoxLayout(stepper);
    row->setContentsMargins(8, 0, 2, 0);
    row->setSpacing(0);
    m_position->setAccessibleName(tr("Position in the list"));
    m_position->setTextFormat(Qt::PlainText);
    m_position->setFont(smallFont());
    m_position->setMinimumWidth(1);
    row->addWidget(m_position, 1);
    m_steps = {iconButton(Icon::Up, tr("Previous in the list ([)"), [this] { m_session.stepInstance(-1); }),
               iconButton(Icon::Down, tr("Next in the list (])"), [this] { m_session.stepInstance(1); })};
    for (QToolButton* button : m_steps)
        row->addWidget(button);
    return stepper;
}

QString Inspector::text() const
{
    return withoutJoiners(m_browser->toPlainText());
}

/// It waits for the findings, which come first.
void Inspector::sumUp()
{
    m_summing.cancel();
    m_overview = {};
    if (!m_session.findings())
        return;
    std::vector<Scope> scopes;
    scopes.reserve(m_session.traces().size());
    for (size_t trace = 0; trace < m_session.traces().size(); ++trace)
        scopes.push_back(m_session.scope(trace));
    m_summing.run(
        [traces = m_session.traces(), scopes, counters = selectedCounters(m_session)](Progress& progress) {
            Overview overview;
            for (const auto& [trace, series] : counters) {
                const TimeRange whole = traces[trace].document->trace().range();
                if (const auto statistics =
                        statisticsOf(*series, scopes[trace].range.clippedTo({whole.start, whole.end + 1ns})))
                    overview.counters.push_back({series, *statistics});
            }
            for (size_t trace = 0; trace < traces.size(); ++trace)
                overview.digests.push_back(digestOf(*traces[trace].document, scopes[trace], progress));
            return overview;
        },
        [this, isNewer = m_session.carrying() != nullptr](Overview overview) {
            m_overview = std::move(overview);
            const int scrolled = m_browser->verticalScrollBar()->value();
            if (const Focus& focus = m_session.focus(); isNewer || (!focus.span && !focus.event))
                refresh();
            if (isNewer)
                m_browser->verticalScrollBar()->setValue(scrolled);
        });
}

void Inspector::refresh()
{
    const Selected& selected = m_session.selected();
    const auto& explanation = selected.explanation;
    const Focus& focus = selected.focus;
    const bool hasDetails = focus.span || focus.event;
    Page page(m_session);
    const auto addDetails = [&] {
        writeDetails(page, [this](const std::string& field) {
            showFieldMenu(field, m_browser->mapToGlobal(m_browser->cursorRect().bottomLeft()));
        });
    };
    // What the user has clicked on comes first, unless it is the very wait that the card is about.
    const bool isWait = explanation && focus.span && focus.span->span.range() == explanation->place.range;
    const bool leadsWithDetails =
        (focus.isPicked && !isWait) || (focus.span && explanation && explanation->cause == "none");
    const bool leadsWithCounters = !m_session.workspace().selectedLanes.empty();
    if (!hasDetails && leadsWithCounters)
        writeCounters(page, m_overview);
    if (leadsWithDetails)
        addDetails();
    if (explanation) {
        if (!page.html.isEmpty())
            page.html += "<p style='margin:0; font-size:4pt'>&nbsp;</p>";
        writeAnswer(page, *explanation);
    }
    if (!leadsWithDetails)
        addDetails();
    if (!hasDetails && !explanation && !m_session.isEmpty())
        writeSummary(page, m_overview);
    if (!hasDetails && !leadsWithCounters)
        writeCounters(page, m_overview);
    m_actions = std::move(page.actions);
    m_fields = std::move(page.fields);
    // A click on a line of evidence must not scroll that line away.
    const auto answered = explanation && !leadsWithDetails ? std::optional(explanation->place) : std::nullopt;
    const bool isSameAnswer = answered && answered == m_answered;
    const int scrolled = m_browser->verticalScrollBar()->value();
    m_browser->setHtml(page.html);
    m_answered = answered;
    if (isSameAnswer)
        m_browser->verticalScrollBar()->setValue(scrolled);

    const InstanceList* list = selected.visited ? selected.instances.get() : nullptr;
    m_stepper->setVisible(list && list->count > 1);
    if (list) {
        m_position->setText(tr("%1 of %2 %3")
                                .arg(shown(withCommas(static_cast<int64_t>(selected.instance) + 1)),
                                     shown(withCommas(list->count)), shown(list->noun)));
        m_steps[0]->setEnabled(selected.instance > 0);
        m_steps[1]->setEnabled(selected.instance + 1 < list->places.size());
    }
}

void Inspector::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange && !m_session.isEmpty())
        refresh();
    QWidget::changeEvent(event);
}

void Inspector::showFieldMenu(const std::string& field, const QPoint& point)
{
    QMenu* menu = newContextMenu(this, m_session);
    if (const auto& event = m_session.focus().event)
        addEventActions(*menu, m_session, *event, field);
    menu->addSeparator();
    menu->addAction(tr("Copy This Text"), [this] {
        m_browser->textCursor().hasSelection() ? m_browser->copy()
                                               : QApplication::clipboard()->setText(text());
    });
    menu->popup(point);
}

} // namespace tracefin
