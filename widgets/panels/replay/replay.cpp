// The tab "Calls": the replay, or the tree that `uftrace graph` prints.

#include "model/base/text.h"
#include "widgets/calls/call_panel.h"
#include "widgets/calls/relatives_view.h"
#include "widgets/panel.h"
#include "widgets/panels/replay/replay_view.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QStackedWidget>

namespace tracefin {
namespace {

class ReplayPanel final : public CallPanel {
public:
    explicit ReplayPanel(Session& session) : CallPanel(session), m_merging(session.job(tr("Merging calls")))
    {
        m_mode->setAccessibleName(tr("View"));
        m_mode->addItems({tr("In order"), tr("Merged")});
        bar().addWidget(m_mode);
        setUpCallList(*m_merged, {tr("Function"), tr("Calls"), tr("Total"), tr("Self")});
        m_views->addWidget(m_replay);
        m_views->addWidget(m_merged);
        setBody(m_views);

        connect(m_mode, &QComboBox::currentIndexChanged, this, &ReplayPanel::refresh);
        connect(m_replay, &ReplayView::menuWanted, this, &ReplayPanel::showMenu);
        connect(m_replay, &ReplayView::callChosen, this,
                [this, &session](const Place& place, bool wasActivated) {
                    wasActivated ? session.goTo(trace(), place) : session.stepTo(trace(), place);
                });
        connect(
            m_replay, &ReplayView::startWanted, this,
            [this] { m_replay->setCalls(document(), calls(), query()); }, Qt::QueuedConnection);
        connect(&session, &Session::focusChanged, this, &ReplayPanel::followSelection);
        connect(m_merged, &QTreeWidget::itemExpanded, this,
                [this](QTreeWidgetItem* item) { addCallees(*item); });
        connect(m_merged, &QWidget::customContextMenuRequested, this, [this](const QPoint& position) {
            if (const QTreeWidgetItem* item = m_merged->itemAt(position))
                showMenu(nodeOf(*item).function, m_merged->viewport()->mapToGlobal(position));
        });
    }

protected:
    void showEvent(QShowEvent* event) override
    {
        CallPanel::showEvent(event);
        followSelection();
    }

private:
    void followSelection()
    {
        const Focus& focus = session().focus();
        if (!calls() || !m_replay->isVisible() || focus.trace != trace() || !focus.span || !focus.lane ||
            !focus.lane->thread || focus.lane->id != kCallsLaneId)
            return;
        if (!m_replay->select(*focus.lane->thread, focus.span->span))
            m_replay->setCalls(document(), calls(), query(), {{*focus.lane->thread, focus.span->span}});
    }

    void refresh() override
    {
        // Samples have no order to replay.
        const bool isSampled = calls() && calls()->samplesOf(calls()->view().source);
        const bool merges = isSampled || m_mode->currentIndex() == 1;
        m_mode->setVisible(!isSampled);
        m_views->setCurrentIndex(merges ? 1 : 0);
        m_merging.cancel();
        m_merged->clear();
        if (!calls() || merges)
            m_replay->setCalls(nullptr, nullptr, {});
        else
            m_replay->setCalls(document(), calls(), query());
        if (calls() && merges) {
            m_merging.run([calls = calls(),
                           query = query()](Progress& progress) { return callTree(calls, query, progress); },
                          [this](CallTree tree) { showTree(std::move(tree)); });
        }
    }

    /// Unfolds the heaviest path.
    void showTree(CallTree tree)
    {
        constexpr int kDeepestAtFirst = 12;
        m_tree = std::move(tree);
        m_merged->headerItem()->setText(1, m_tree.samples ? tr("Samples") : tr("Calls"));
        QTreeWidgetItem* item = m_merged->invisibleRootItem();
        addCallees(*item);
        for (int depth = 0; depth < kDeepestAtFirst && item->childCount() > 0; ++depth) {
            item = item->child(0);
            item->setExpanded(true);
        }
    }

    const CallTree::Node& nodeOf(const QTreeWidgetItem& item) const
    {
        return m_tree.nodes[item.data(0, Qt::UserRole).toUInt()];
    }

    void addCallees(QTreeWidgetItem& parent)
    {
        if (parent.childCount() > 0)
            return;
        const CallTree::Measure measure =
            m_tree.weighsTime() ? CallTree::Measure::Weight : CallTree::Measure::Count;
        const auto callees = m_tree.children(nodeOf(parent));
        std::vector<std::reference_wrapper<const CallTree::Node>> heaviestFirst(callees.begin(),
                                                                                callees.end());
        std::ranges::stable_sort(heaviestFirst, std::greater(),
                                 [&](const CallTree::Node& node) { return node.total.in(measure); });
        QList<QTreeWidgetItem*> items;
        for (const CallTree::Node& node : heaviestFirst) {
            QTreeWidgetItem* item = items.emplace_back(new QTreeWidgetItem);
            item->setData(0, Qt::UserRole, m_tree.indexOf(node));
            item->setChildIndicatorPolicy(node.childCount > 0 ? QTreeWidgetItem::ShowIndicator
                                                              : QTreeWidgetItem::DontShowIndicator);
            setCallRow(*item, m_tree.function(node).name,
                       {withCommas(m_tree.samples ? node.total.count : node.self.count),
                        m_tree.describe(node.total.in(measure), measure),
                        m_tree.describe(node.self.in(measure), measure)});
        }
        parent.addChildren(items);
    }

    QComboBox* m_mode = new QComboBox;
    QStackedWidget* m_views = new QStackedWidget;
    ReplayView* m_replay = new ReplayView(session());
    QTreeWidget* m_merged = new QTreeWidget;
    CallTree m_tree;
    Background m_merging;
};

} // namespace

PanelType replayPanel()
{
    return {.title = ReplayPanel::tr("Calls"),
            .order = 51,
            .isRelevant = CallPanel::hasCalls,
            .create = [](Session& session) { return new ReplayPanel(session); }};
}

} // namespace tracefin
