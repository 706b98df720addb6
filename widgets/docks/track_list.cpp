#include "widgets/docks/track_list.h"

#include "model/base/text.h"
#include "widgets/common/icons.h"
#include "widgets/common/theme.h"
#include "widgets/session/menus.h"

#include <QActionGroup>
#include <QBoxLayout>
#include <QHeaderView>
#include <QLineEdit>
#include <QMenu>
#include <QScrollBar>
#include <QToolButton>
#include <QTreeWidget>

namespace tracefin {
namespace {

/// More would make the window lag. The search finds the others.
constexpr size_t kMostListed = 1000;
constexpr size_t kMostShownAtOnce = 5000;

/// How many of a node's lanes are shown, and how many it has.
std::pair<size_t, size_t> countShown(const TrackNode& node, const Workspace& workspace,
                                     const std::set<LaneKey>& tops)
{
    if (node.key)
        return {tops.contains(*node.key) || (!node.key->thread && workspace.topOf(*node.key) != *node.key &&
                                             workspace.isShown(*node.key)),
                1};
    std::pair<size_t, size_t> sum;
    for (const TrackNode& child : node.children) {
        const auto [shown, all] = countShown(child, workspace, tops);
        sum = {sum.first + shown, sum.second + all};
        if (sum.first > 0 && sum.first < sum.second)
            break;
    }
    return sum;
}

void carryKeys(std::vector<TrackNode>& nodes, const ThreadMap& map)
{
    for (TrackNode& node : nodes) {
        if (node.key && node.key->thread && !(node.key->thread = map(*node.key->thread)))
            node.key.reset();
        carryKeys(node.children, map);
    }
}

bool areAlike(const std::vector<TrackNode>& some, const std::vector<TrackNode>& others)
{
    return std::ranges::equal(some, others, [](const TrackNode& one, const TrackNode& other) {
        return one.title == other.title && one.key == other.key && one.running == other.running &&
               areAlike(one.children, other.children);
    });
}

/// Visits each item that has children, with the titles that lead to it.
void forEachParent(QTreeWidgetItem& parent, const QString& path,
                   const std::function<void(QTreeWidgetItem&, const QString&)>& visit)
{
    for (int index = 0; index < parent.childCount(); ++index) {
        if (QTreeWidgetItem& item = *parent.child(index);
            item.childIndicatorPolicy() == QTreeWidgetItem::ShowIndicator) {
            // A group's title ends in its number of members, which changes.
            const QString own = path + '\n' + item.text(0).section(" (", 0, 0);
            visit(item, own);
            forEachParent(item, own, visit);
        }
    }
}

} // namespace

TrackList::TrackList(Session& session, QWidget* parent)
    : QWidget(parent),
      m_session(session),
      m_search(new QLineEdit),
      m_tree(new QTreeWidget),
      m_listing(session.job(tr("Listing tracks")))
{
    m_search->setPlaceholderText(tr("Find a lane"));
    m_search->setAccessibleName(m_search->placeholderText());
    m_search->setToolTip(tr("Enter shows all that match"));
    m_search->setClearButtonEnabled(true);
    m_tree->setAccessibleName(tr("Tracks"));
    m_tree->setFont(smallFont());
    m_tree->setHeaderHidden(true);
    m_tree->setColumnCount(2);
    m_tree->header()->setStretchLastSection(false);
    m_tree->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    m_tree->header()->setSectionResizeMode(1, QHeaderView::ResizeToContents);
    m_tree->setFrameShape(QFrame::NoFrame);
    m_tree->setUniformRowHeights(true);
    m_tree->setIndentation(11);
    m_tree->setTextElideMode(Qt::ElideLeft);
    m_tree->setSelectionMode(QTreeWidget::ExtendedSelection);
    m_tree->setContextMenuPolicy(Qt::CustomContextMenu);
    QToolButton* more = iconButton(Icon::More, tr("Sort and arrange the lanes"));
    more->setMenu(makeMenu());
    auto* bar = new QHBoxLayout;
    bar->setContentsMargins(4, 0, 2, 3);
    bar->setSpacing(1);
    bar->addWidget(m_search);
    bar->addWidget(more);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(bar);
    layout->addWidget(m_tree);

    connect(m_search, &QLineEdit::textChanged, this, &TrackList::rebuild);
    connect(m_search, &QLineEdit::returnPressed, this, &TrackList::showMatches);
    connect(m_tree, &QTreeWidget::itemChanged, this, &TrackList::toggle);
    connect(m_tree, &QTreeWidget::itemExpanded, this, [this](QTreeWidgetItem* item) {
        if (item->childCount() == 0) {
            addItems(item, m_items.at(item)->children);
            syncChecks();
        }
    });
    connect(m_tree, &QWidget::customContextMenuRequested, this, &TrackList::showMenu);
    connect(&session, &Session::tracesChanged, this, [this] {
        if (const ThreadMap* map = m_session.carrying()) {
            carryKeys(m_nodes, *map);
        } else {
            m_items.clear();
            m_tree->clear();
            m_nodes.clear();
        }
        rebuild();
    });
    connect(&session, &Session::scopeChanged, this, [this] { m_sortsByTime ? rebuild() : void(); });
    connect(&session, &Session::lanesChanged, this, &TrackList::syncChecks);
    connect(&session, &Session::inputsCleared, m_search, &QLineEdit::clear);
}

QMenu* TrackList::makeMenu()
{
    auto* menu = new QMenu(this);
    auto* orders = new QActionGroup(menu);
    for (const bool byTime : {false, true}) {
        QAction* action = orders->addAction(
            menu->addAction(byTime ? tr("Sort by CPU Time") : tr("Sort by Name"), [this, byTime] {
                m_sortsByTime = byTime;
                rebuild();
            }));
        action->setCheckable(true);
        action->setChecked(!byTime);
    }
    menu->addSeparator();
    menu->addAction(tr("Show All Matches\tEnter"), this, &TrackList::showMatches);
    addBulkLaneActions(*menu, m_session);
    return menu;
}

void TrackList::startSearch()
{
    m_search->setFocus();
    m_search->selectAll();
}

bool TrackList::endSearch()
{
    const bool hadText = !m_search->text().isEmpty();
    m_search->clear();
    return hadText;
}

void TrackList::rebuild()
{
    m_listing.run(
        [workspace = m_session.workspace(), search = m_search->text().trimmed().toStdString(),
         byTime = m_sortsByTime](Progress&) {
            std::vector<TrackNode> nodes;
            for (size_t trace = 0; trace < workspace.traces().size(); ++trace) {
                const auto explainer = byTime ? workspace.traces()[trace].document->explainer() : nullptr;
                std::ranges::move(trackTree(workspace, trace, search,
                                            explainer ? explainer->loads({workspace.scope(trace).range})
                                                      : std::vector<ThreadLoad>()),
                                  std::back_inserter(nodes));
            }
            return nodes;
        },
        [this, isNewer = m_session.carrying() != nullptr](std::vector<TrackNode> nodes) {
            m_listing.cancel();
            if (!isNewer)
                fill(std::move(nodes));
            else if (!areAlike(nodes, m_nodes))
                refill(std::move(nodes));
            syncChecks();
            if (std::exchange(m_showsMatches, false))
                showMatches();
        });
}

void TrackList::fill(std::vector<TrackNode> nodes)
{
    m_items.clear();
    m_tree->clear();
    m_nodes = std::move(nodes);
    m_tree->setColumnHidden(1, !m_sortsByTime);
    addItems(m_tree->invisibleRootItem(), m_nodes);
}

void TrackList::refill(std::vector<TrackNode> nodes)
{
    std::map<QString, bool> areUnfolded;
    forEachParent(*m_tree->invisibleRootItem(), {},
                  [&](QTreeWidgetItem& item, const QString& path) { areUnfolded[path] = item.isExpanded(); });
    const int scrolled = m_tree->verticalScrollBar()->value();
    fill(std::move(nodes));
    forEachParent(*m_tree->invisibleRootItem(), {}, [&](QTreeWidgetItem& item, const QString& path) {
        if (areUnfolded.contains(path))
            item.setExpanded(areUnfolded[path]);
    });
    m_tree->doItemsLayout();
    m_tree->verticalScrollBar()->setValue(scrolled);
}

void TrackList::addItems(QTreeWidgetItem* parent, const std::vector<TrackNode>& nodes)
{
    const QSignalBlocker quiet(m_tree);
    for (const TrackNode& node : std::span(nodes).first(std::min(nodes.size(), kMostListed))) {
        auto* item = new QTreeWidgetItem(parent, {shown(node.title)});
        m_items[item] = &node;
        item->setCheckState(0, Qt::Unchecked);
        item->setToolTip(0, "<nobr>" + escaped(node.title) + "</nobr>");
        if (node.running > 0ns) {
            const double time = share(node.running, 1ms);
            item->setText(1, time < 1000 ? tr("%1 ms").arg(time, 0, 'f', time < 10 ? 1 : 0)
                                         : tr("%1 s").arg(time / 1000, 0, 'f', 1));
            item->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
        }
        if (parent == m_tree->invisibleRootItem())
            item->setFont(0, emboldened(m_tree->font()));
        if (!node.children.empty())
            item->setChildIndicatorPolicy(QTreeWidgetItem::ShowIndicator);
        if (node.startsUnfolded && m_items.size() < 2 * kMostListed) {
            addItems(item, node.children);
            item->setExpanded(true);
        }
    }
    if (nodes.size() > kMostListed)
        (new QTreeWidgetItem(parent,
                             {tr("and %1 more: search")
                                  .arg(shown(withCommas(static_cast<int64_t>(nodes.size() - kMostListed))))}))
            ->setDisabled(true);
}

void TrackList::syncChecks()
{
    const QSignalBlocker quiet(m_tree);
    const Workspace& workspace = m_session.workspace();
    const std::set<LaneKey> tops(workspace.arrangement.order.begin(), workspace.arrangement.order.end());
    for (const auto& [item, node] : m_items) {
        const auto [shown, all] = countShown(*node, workspace, tops);
        item->setCheckState(0, shown == 0     ? Qt::Unchecked
                               : shown == all ? Qt::Checked
                                              : Qt::PartiallyChecked);
    }
}

std::vector<LaneKey> TrackList::lanesOf(QTreeWidgetItem* item) const
{
    std::vector<LaneKey> lanes;
    for (QTreeWidgetItem* each : item->isSelected() ? m_tree->selectedItems() : QList{item}) {
        if (m_items.contains(each))
            std::ranges::move(m_items.at(each)->lanes(), std::back_inserter(lanes));
    }
    return lanes;
}

void TrackList::showLanes(std::vector<LaneKey> lanes, bool hidesOthers)
{
    if (lanes.size() > kMostShownAtOnce) {
        Q_EMIT m_session.noticed(
            tr("Only the first %1 of these %2 lanes were added.")
                .arg(shown(withCommas(kMostShownAtOnce)), shown(withCommas(std::ssize(lanes)))));
        lanes.resize(kMostShownAtOnce);
    }
    if (lanes.empty())
        return;
    m_session.edit(
        [&](Workspace& workspace) { hidesOthers ? workspace.showOnly(lanes) : workspace.show(lanes); });
    m_session.showLane(lanes.front());
}

void TrackList::showMatches()
{
    m_showsMatches = m_listing.isBusy();
    if (!m_showsMatches && !m_search->text().trimmed().isEmpty())
        showLanes(TrackNode{.children = m_nodes}.lanes());
}

void TrackList::toggle(QTreeWidgetItem* item)
{
    const std::vector<LaneKey> lanes = lanesOf(item);
    if (item->checkState(0) == Qt::Checked)
        showLanes(lanes);
    else
        m_session.edit([&](Workspace& workspace) { workspace.hide(lanes); });
}

void TrackList::showMenu(const QPoint& point)
{
    QTreeWidgetItem* item = m_tree->itemAt(point);
    if (!m_items.contains(item))
        return;
    QMenu* menu = newContextMenu(this, m_session);
    const std::vector<LaneKey> lanes = lanesOf(item);
    if (lanes.size() == 1 && lanes.front().thread)
        addTaskActions(*menu, m_session, lanes.front().trace, *lanes.front().thread);
    const bool isOne = lanes.size() == 1;
    menu->addAction(isOne ? tr("Only This Lane") : tr("Only These Lanes"),
                    [this, lanes] { showLanes(lanes, true); });
    if (!isOne)
        menu->addAction(tr("Show These Lanes"), [this, lanes] { showLanes(lanes); });
    menu->addAction(isOne ? tr("Hide Lane") : tr("Hide These Lanes"),
                    [this, lanes] { m_session.edit([&](Workspace& workspace) { workspace.hide(lanes); }); });
    menu->popup(m_tree->viewport()->mapToGlobal(point));
}

} // namespace tracefin
