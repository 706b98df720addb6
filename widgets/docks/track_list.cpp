#include "widgets/docks/track_list.h"

#include "model/base/text.h"
#include "widgets/common/theme.h"
#include "widgets/session/menus.h"

#include <QBoxLayout>
#include <QLineEdit>
#include <QMenu>
#include <QTreeWidget>

namespace tracefin {
namespace {

/// More would make typing lag. The search finds the others.
constexpr size_t kMostThreadsListed = 1000;
constexpr size_t kMostThreadsUnfolded = 200;

/// A recorder may list every thread of the machine, though most do nothing in the trace.
bool isOnlyListed(const Trace& trace, const Thread& thread)
{
    const auto task = trace.recording().tasks.find(thread.pid);
    return task != trace.recording().tasks.end() && task->second.listedAt &&
           !std::ranges::binary_search(trace.pids(), thread.pid);
}

bool matches(std::string_view text, const std::string& wanted)
{
    const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c | 0x20 : c; };
    return wanted.empty() || !std::ranges::search(text, wanted, {}, lower, lower).empty();
}

QTreeWidgetItem* makeGroup(const QString& title)
{
    auto* group = new QTreeWidgetItem({title});
    QFont bold;
    bold.setBold(true);
    group->setFont(0, bold);
    return group;
}

} // namespace

TrackList::TrackList(Session& session, QWidget* parent)
    : QWidget(parent), m_session(session), m_search(new QLineEdit), m_tree(new QTreeWidget)
{
    m_search->setPlaceholderText(tr("Find a task or a track"));
    m_search->setAccessibleName(m_search->placeholderText());
    m_search->setClearButtonEnabled(true);
    m_tree->setAccessibleName(tr("Tracks"));
    m_tree->setHeaderHidden(true);
    m_tree->setFrameShape(QFrame::NoFrame);
    m_tree->setUniformRowHeights(true);
    m_tree->setIndentation(12);
    // The style's own empty box cannot be seen on a dark background.
    m_tree->setStyleSheet(
        "QTreeView::indicator:unchecked { border: 1px solid #8a929c; width: 11px; height: 11px }");
    m_tree->setContextMenuPolicy(Qt::CustomContextMenu);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(2);
    layout->addWidget(m_search);
    layout->addWidget(m_tree);

    connect(m_search, &QLineEdit::textChanged, this, &TrackList::rebuild);
    connect(m_search, &QLineEdit::returnPressed, this, [this] {
        if (!m_items.empty())
            m_items.front().first->setCheckState(0, Qt::Checked);
    });
    connect(m_tree, &QTreeWidget::itemChanged, this, &TrackList::toggle);
    connect(m_tree, &QWidget::customContextMenuRequested, this, [this](const QPoint& point) {
        const auto found =
            std::ranges::find(m_items, m_tree->itemAt(point), &std::pair<QTreeWidgetItem*, LaneKey>::first);
        if (found == m_items.end() || !found->second.thread)
            return;
        auto* menu = new QMenu(this);
        menu->setAttribute(Qt::WA_DeleteOnClose);
        connect(&m_session, &Session::tracesChanged, menu, &QMenu::close);
        addTaskActions(*menu, m_session, found->second.trace, *found->second.thread);
        menu->popup(m_tree->viewport()->mapToGlobal(point));
    });
    connect(&session, &Session::tracesChanged, this, &TrackList::rebuild);
    connect(&session, &Session::lanesChanged, this, &TrackList::syncChecks);
}

void TrackList::startSearch()
{
    m_search->setFocus();
    m_search->selectAll();
}

void TrackList::rebuild()
{
    const QSignalBlocker quiet(m_tree);
    m_items.clear();
    m_tree->clear();
    for (size_t trace = 0; trace < m_session.traces().size(); ++trace) {
        const QString prefix = m_session.traces().size() > 1 ? QString("%1: ").arg(trace + 1) : QString();
        addLanes(trace, prefix);
        addThreads(trace, prefix);
    }
    syncChecks();
}

QTreeWidgetItem* TrackList::addItem(QTreeWidgetItem* parent, const QString& text, const LaneKey& key)
{
    auto* item = new QTreeWidgetItem(parent, {text});
    item->setCheckState(0, Qt::Unchecked);
    m_items.emplace_back(item, key);
    return item;
}

void TrackList::addLanes(size_t trace, const QString& prefix)
{
    const std::string wanted = m_search->text().trimmed().toStdString();
    std::map<std::string, QTreeWidgetItem*> groups;
    std::map<std::string, QTreeWidgetItem*> parents;
    for (const Lane& lane : m_session.workspace().lanesOf(trace)) {
        const std::string& fullName =
            lane.counters.empty() || lane.parent.empty() ? lane.title : lane.counters.front()->name;
        if (!parents.contains(lane.parent) && !matches(fullName, wanted))
            continue;
        if (!parents.contains(lane.parent) && !groups.contains(lane.group)) {
            m_tree->addTopLevelItem(groups[lane.group] = makeGroup(
                                        prefix + (lane.group.empty() ? tr("Other") : shown(lane.group))));
            groups[lane.group]->setExpanded(!wanted.empty() || !lane.cpu);
        }
        const bool isChild = parents.contains(lane.parent);
        QTreeWidgetItem* item = addItem(isChild ? parents[lane.parent] : groups[lane.group],
                                        shown(isChild ? lane.title : fullName), {trace, lane.id});
        parents[lane.id] = item;
    }
}

void TrackList::addThreads(size_t trace, const QString& prefix)
{
    const Document& document = *m_session.traces()[trace].document;
    const ThreadTable& threads = document.threads();
    const std::string wanted = m_search->text().trimmed().toStdString();
    const bool hasDigits = std::ranges::any_of(wanted, isDigit);
    std::vector<ThreadId> ids = threads.ids();
    std::erase_if(ids, [&](ThreadId id) {
        if (threads[id].idleOf)
            return true;
        if (wanted.empty())
            return isOnlyListed(document.trace(), threads[id]);
        return !(hasDigits ? matches(threads[id].label(), wanted) : matches(threads[id].name(), wanted));
    });
    if (ids.empty())
        return;
    QTreeWidgetItem* group = makeGroup(prefix + tr("Tasks (%1)").arg(shown(withCommas(std::ssize(ids)))));
    const size_t unlisted = ids.size() - std::min(ids.size(), kMostThreadsListed);
    ids.resize(ids.size() - unlisted);
    const auto leaderOf = [&](ThreadId id) {
        return threads[id].process ? threads.find(*threads[id].process, threads[id].life.start).value_or(id)
                                   : id;
    };
    std::ranges::sort(ids, {}, [&](ThreadId id) {
        return std::tuple(threads[leaderOf(id)].name(), threads[leaderOf(id)].pid, leaderOf(id),
                          id != leaderOf(id), threads[id].pid);
    });

    std::pair<std::optional<ThreadId>, QTreeWidgetItem*> leader;
    for (const ThreadId id : ids) {
        const bool isMember = leader.first == leaderOf(id) && leader.first != id;
        QTreeWidgetItem* item =
            addItem(isMember ? leader.second : group, shown(threads[id].label()), LaneKey::of(trace, id));
        if (!isMember)
            leader = {id, item};
    }
    if (unlisted > 0)
        (new QTreeWidgetItem(
             group,
             {tr("and %1 more: search for them").arg(shown(withCommas(static_cast<int64_t>(unlisted))))}))
            ->setDisabled(true);
    m_tree->addTopLevelItem(group);
    group->setExpanded(true);
    for (int index = 0; index < group->childCount() && ids.size() <= kMostThreadsUnfolded; ++index)
        group->child(index)->setExpanded(true);
}

void TrackList::syncChecks()
{
    const QSignalBlocker quiet(m_tree);
    for (const auto& [item, key] : m_items)
        item->setCheckState(0, m_session.workspace().isShown(key) ? Qt::Checked : Qt::Unchecked);
}

void TrackList::toggle(QTreeWidgetItem* item)
{
    const auto found = std::ranges::find(m_items, item, &std::pair<QTreeWidgetItem*, LaneKey>::first);
    if (found == m_items.end())
        return;
    const LaneKey key = found->second;
    const bool isWanted = item->checkState(0) == Qt::Checked;
    m_session.edit([&](Workspace& workspace) { isWanted ? workspace.show(key) : workspace.hide(key); });
    if (isWanted)
        Q_EMIT m_session.laneWanted(key);
}

} // namespace tracefin
