#include "app/window/panes.h"

#include "widgets/bars/bars.h"
#include "widgets/common/icons.h"
#include "widgets/common/theme.h"
#include "widgets/docks/findings_list.h"
#include "widgets/docks/track_list.h"
#include "widgets/inspector/inspector.h"
#include "widgets/tables/panel_tabs.h"
#include "widgets/timeline/overview_strip.h"
#include "widgets/timeline/timeline.h"

#include <QApplication>
#include <QBoxLayout>
#include <QDockWidget>
#include <QMainWindow>
#include <QToolButton>

namespace tracefin {
namespace {

QWidget* stacked(QWidget* bar, QWidget* body)
{
    auto* box = new QWidget;
    auto* layout = new QVBoxLayout(box);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(bar);
    layout->addWidget(body, 1);
    return box;
}

QWidget* titleLabel(const QString& title)
{
    auto* label = new QLabel(title);
    label->setFont(emboldened(smallFont()));
    label->setContentsMargins(7, 4, 4, 4);
    return label;
}

} // namespace

Panes::Panes(Session& session)
    : QSplitter(Qt::Vertical),
      m_session(session),
      m_lanePane(new QMainWindow),
      m_timeline(new Timeline(session)),
      m_tabs(new PanelTabs(session)),
      m_search(new SearchBar(session)),
      m_tabPane(stacked(m_search, m_tabs)),
      m_tracks(new TrackList(session)),
      m_inspector(new Inspector(session))
{
    m_lanePane->setWindowFlags(Qt::Widget);
    m_lanePane->setCentralWidget(stacked(new OverviewStrip(session, *m_timeline), m_timeline));
    m_lanePane->setMinimumHeight(150);
    buildDocks();
    addWidget(m_lanePane);
    addWidget(m_tabPane);
    setChildrenCollapsible(false);
    m_tabs->setCornerWidget(
        iconButton(Icon::Maximise, tr("Maximise the tab, or restore it (X)"), [this] { toggleTabs(); }));

    connect(this, &QSplitter::splitterMoved, this, [this](int position) {
        m_session.edit([&](Workspace& workspace) {
            workspace.lanesPercent = (100 * position + height() / 2) / height();
        });
    });
    connect(&session, &Session::tracesChanged, this, &Panes::fitHeights);
    // Rows must not move from under the pointer while the user works through them.
    connect(&session, &Session::lanesChanged, this, [this] {
        if (!m_tabPane->isAncestorOf(QApplication::focusWidget()))
            fitHeights();
    });
    connect(&session, &Session::findingsChanged, this, [this] {
        if (const auto& findings = m_session.findings())
            foldFindings(findings->empty());
    });
    connect(&session, &Session::tabWanted, m_tabPane, &QWidget::show);
}

void Panes::buildDocks()
{
    const auto addDock = [&](const char* name, const QString& title, Qt::DockWidgetArea area,
                             QWidget* content) {
        auto* dock = new QDockWidget(title, m_lanePane);
        dock->setObjectName(name);
        dock->setWidget(content);
        // The inspector says what it is by itself.
        dock->setTitleBarWidget(content == m_inspector ? new QWidget : titleLabel(title));
        m_lanePane->addDockWidget(area, dock);
        return dock;
    };
    m_findingsDock = addDock("findings", tr("Findings"), Qt::LeftDockWidgetArea, new FindingsList(m_session));
    addDock("tracks", tr("Tracks"), Qt::LeftDockWidgetArea, m_tracks);
    // Settings know the inspector by the name of the dock that it has replaced.
    addDock("why", tr("Inspector"), Qt::RightDockWidgetArea, m_inspector);
    m_usualLayout = m_lanePane->saveState();
}

QList<QDockWidget*> Panes::docks() const
{
    return m_lanePane->findChildren<QDockWidget*>();
}

void Panes::foldFindings(bool isFolded)
{
    if (isFolded == m_isFolded || (isFolded && m_findingsDock->isHidden()))
        return;
    m_isFolded = isFolded;
    m_findingsDock->setVisible(!isFolded);
}

QByteArray Panes::dockLayout()
{
    const bool wasFolded = m_isFolded;
    foldFindings(false);
    const bool isUsual = !m_hasOwnLayout && m_fitted == std::array{m_tracks->width(), m_inspector->width()} &&
                         std::ranges::none_of(docks(), [&](QDockWidget* dock) {
                             return dock->isHidden() || dock->isFloating() ||
                                    (m_lanePane->dockWidgetArea(dock) == Qt::LeftDockWidgetArea) ==
                                        (dock->widget() == m_inspector);
                         });
    QByteArray layout = isUsual ? QByteArray() : m_lanePane->saveState();
    foldFindings(wasFolded);
    return layout;
}

void Panes::restoreDockLayout(const QByteArray& layout)
{
    m_hasOwnLayout = !layout.isEmpty() && m_lanePane->restoreState(layout);
}

void Panes::resetLayout()
{
    m_lanePane->restoreState(m_usualLayout);
    m_hasOwnLayout = m_isFolded = false;
    m_fitted = {};
    m_lanePane->show();
    m_tabPane->show();
    m_session.edit([](Workspace& workspace) { workspace.lanesPercent.reset(); });
    foldFindings(m_session.findings() && m_session.findings()->empty());
    fitDocks();
    fitHeights();
}

void Panes::toggleLanes()
{
    maximise(m_lanePane);
}

void Panes::maximise(QWidget* pane)
{
    QWidget* other = pane == m_tabPane ? m_lanePane : m_tabPane;
    const bool wasMaximised = other->isHidden();
    pane->show();
    other->setVisible(wasMaximised);
    if (!wasMaximised)
        pane == m_tabPane ? m_tabs->focusPage() : m_timeline->setFocus();
    fitHeights();
}

void Panes::resizeEvent(QResizeEvent* event)
{
    const bool isUntouched =
        m_fitted == std::array{0, 0} || m_fitted == std::array{m_tracks->width(), m_inspector->width()};
    QSplitter::resizeEvent(event);
    if (isUntouched && !m_hasOwnLayout)
        fitDocks();
    fitHeights();
}

void Panes::fitDocks()
{
    // On a laptop's screen they leave the plot three fifths of the width, and on a larger one they grow.
    const int line = fontMetrics().height();
    const int spare = std::clamp(width() - 1280, 0, 800);
    m_lanePane->resizeDocks({static_cast<QDockWidget*>(m_tracks->parentWidget()),
                             static_cast<QDockWidget*>(m_inspector->parentWidget())},
                            {11 * line + 5 + spare / 8, 17 * line + 2 + spare / 5}, Qt::Horizontal);
    m_lanePane->layout()->activate();
    m_fitted = {m_tracks->width(), m_inspector->width()};
}

void Panes::fitHeights()
{
    if (m_session.isEmpty())
        return;
    const Workspace& workspace = m_session.workspace();
    const int line = fontMetrics().height();
    const int leading = m_tabs->leadingPercent();
    const int most = height() *
                     (leading > 0                       ? 100 - leading
                      : workspace.arrangement.isCompact ? 76
                                                        : 68) /
                     100;
    // The inspector needs some height too, and more for an answer.
    const bool hasTasks = std::ranges::any_of(
        m_session.documents(), [](const Document* each) { return each->explainer() != nullptr; });
    const int least = (workspace.findingLanes ? 40 : hasTasks ? 26 : 18) * line;
    const int natural =
        TimelineLayout(m_session.lanes(), workspace.arrangement, m_timeline->size(), 0).naturalHeight +
        2 * line + 6;
    const int wanted = workspace.lanesPercent ? height() * *workspace.lanesPercent / 100
                                              : std::min(std::max(natural, least), most);
    setSizes({wanted, height() - wanted - handleWidth()});
}

} // namespace tracefin
