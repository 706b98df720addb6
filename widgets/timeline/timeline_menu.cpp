#include "widgets/timeline/timeline.h"

#include "model/calls/calls.h"
#include "model/view/finding_lanes.h"
#include "widgets/common/theme.h"
#include "widgets/session/menus.h"

#include <QContextMenuEvent>
#include <QMenu>

namespace tracefin {

void Timeline::contextMenuEvent(QContextMenuEvent* event)
{
    const LaneBox* current = event->reason() == QContextMenuEvent::Keyboard && m_currentLane
                                 ? m_layout.boxOf(*m_currentLane)
                                 : nullptr;
    const Hit hit = current ? Hit{current} : hitAt(event->pos());
    if (!hit.box)
        return;
    const ShownLane& lane = *hit.box->shown;
    QMenu* menu = newContextMenu(this, m_session);
    const Look look = hit.span ? hit.span->legend->look(hit.span->span.label) : Look();
    const auto thread = look.ink == Ink::Task ? ThreadId{look.key} : lane.lane.thread;
    if (hit.span && lane.key.id == kCallsLaneId)
        addCallActions(*menu, m_session, lane.key.trace, FunctionId{hit.span->span.label});
    if (hit.event && !hit.span) {
        addEventActions(*menu, m_session, *hit.event);
    } else {
        if (thread)
            addTaskActions(*menu, m_session, lane.key.trace, *thread);
        if (lane.lane.cpu)
            addCpuActions(*menu, m_session, *lane.lane.cpu);
    }
    menu->addSeparator();
    addLaneActions(*menu, lane);
    addCounterActions(*menu, lane);
    menu->popup(event->globalPos());
}

void Timeline::addLaneActions(QMenu& menu, const ShownLane& lane)
{
    const auto add = [&](const QString& text, const std::function<void(Workspace&)>& change) {
        menu.addAction(text, [this, change] { m_session.edit(change); });
    };
    const Workspace& workspace = m_session.workspace();
    const LaneKey key = lane.key;
    const bool isSelected = std::ranges::count(workspace.selectedLanes, workspace.topOf(key)) > 0;
    const std::vector<LaneKey> keys = isSelected ? workspace.selectedLanes : std::vector{key};
    const bool isOne = keys.size() == 1 && !lane.isHeading;
    if (key.id != kPathLaneId) {
        add(isOne ? tr("Only This Lane") : tr("Only These Lanes"),
            [keys, isSelected](Workspace& own) { isSelected ? own.showOnlySelected() : own.showOnly(keys); });
    }
    add(isOne ? tr("Hide Lane") : tr("Hide These Lanes"), [keys](Workspace& own) { own.hide(keys); });
    if (!lane.isChild && key.id != kPathLaneId) {
        add(lane.style.pinned ? tr("Unpin") : tr("Pin to the Top"),
            [keys, isPinned = lane.style.pinned](Workspace& own) {
                for (const LaneKey& each : keys)
                    own.pin(each, !isPinned);
            });
    }
    if (lane.hasChildren)
        add(lane.style.folded ? tr("Unfold") : tr("Fold"),
            [key](Workspace& own) { own.arrangement.styles[key].folded ^= true; });
    add(tr("Make Lane Taller"), [key, height = m_layout.boxOf(key)->rect.height()](Workspace& own) {
        own.arrangement.styles[key].height = std::min(2 * height, LaneStyle::kTallest);
    });
    if (const int height = m_layout.boxOf(key)->heightOfAllRows();
        height > m_layout.boxOf(key)->rect.height())
        add(tr("Show All Levels"), [key, height](Workspace& own) {
            own.arrangement.styles[key].height = std::min(height, LaneStyle::kTallest);
        });
    if (lane.style.height > 0)
        add(tr("Reset Height"), [key](Workspace& own) { own.arrangement.styles[key].height = 0; });
}

void Timeline::addCounterActions(QMenu& menu, const ShownLane& lane)
{
    const auto& lanes = m_session.lanes();
    const auto host = std::find_if(lanes.rbegin() + (&lanes.back() - &lane) + 1, lanes.rend(),
                                   [](const ShownLane& each) { return !each.lane.counters.empty(); });
    if (lane.lane.counters.size() == 1 && host != lanes.rend()) {
        menu.addAction(tr("Share a Lane with %1").arg(menuText(host->lane.counters.front()->name)),
                       [this, key = lane.key, other = host->key] {
                           restyle(key, [&](LaneStyle& style) { style.sharesWith = other; });
                       });
    }
    if (lane.lane.counters.size() > 1) {
        menu.addAction(tr("Separate the Counters"), [this, key = lane.key] {
            m_session.edit([&](Workspace& workspace) {
                for (auto& [each, style] : workspace.arrangement.styles)
                    style.sharesWith = style.sharesWith == key ? std::nullopt : style.sharesWith;
            });
        });
    }
}

} // namespace tracefin
