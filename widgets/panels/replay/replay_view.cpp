#include "widgets/panels/replay/replay_view.h"

#include "model/calls/call_text.h"
#include "model/calls/callee_list.h"
#include "model/document/document.h"
#include "widgets/calls/relatives_view.h"
#include "widgets/common/theme.h"
#include "widgets/session/session.h"

#include <QScopedValueRollback>

namespace tracefin {
namespace {

constexpr size_t kPageSize = 500;
constexpr int kMoreRow = QTreeWidgetItem::UserType;
constexpr int kEarlierRow = kMoreRow + 1;

} // namespace

/// What background work needs to stay alive.
struct ReplayView::Context {
    std::shared_ptr<const Document> document;
    std::shared_ptr<const Calls> calls;
    CallRules rules;
    TimeRange range;
};

struct ReplayView::Page {
    std::shared_ptr<CalleeList> list;
    std::vector<std::pair<CalleeList::Entry, std::string>> rows;
};

/// A call, or without one a thread.
struct ReplayView::Item : QTreeWidgetItem {
    Item(const ThreadCalls& owner, std::optional<Call> own) : thread(owner), call(own) {}

    const ThreadCalls& thread;
    std::optional<Call> call;
    /// While there are more callees to come.
    std::shared_ptr<CalleeList> list;
    std::unique_ptr<Background> fetching;
};

ReplayView::ReplayView(Session& session) : m_session(session)
{
    setAccessibleName(tr("Replay"));
    setUpCallList(*this, {tr("Call"), tr("Duration"), tr("Start")});
    setExpandsOnDoubleClick(false);
    connect(this, &QTreeWidget::itemExpanded, this, [this](QTreeWidgetItem* item) {
        if (auto& parent = static_cast<Item&>(*item); !parent.fetching)
            fetch(parent);
    });
    connect(this, &QTreeWidget::currentItemChanged, this,
            [this](QTreeWidgetItem* item) { choose(item, false); });
    connect(this, &QTreeWidget::itemActivated, this, [this](QTreeWidgetItem* item) { choose(item, true); });
    connect(this, &QWidget::customContextMenuRequested, this, [this](const QPoint& position) {
        if (const auto* item = dynamic_cast<Item*>(itemAt(position));
            item && item->call && !item->call->isAnnotation())
            Q_EMIT menuWanted(item->call->function(), viewport()->mapToGlobal(position));
    });
}

void ReplayView::setCalls(std::shared_ptr<const Document> document, std::shared_ptr<const Calls> calls,
                          const CallQuery& query, const Wanted& wanted)
{
    constexpr int kRowsAtFirst = 100;
    constexpr int kThreadsAtFirst = 4;
    const QSignalBlocker quiet(selectionModel());
    clear();
    m_context.reset();
    if (!calls)
        return;
    const CallRules rules(calls->functions, query.view.filter);
    TimeRange range = query.scope.range;
    m_wanted =
        wanted && query.scope.has(wanted->first) && range.contains(wanted->second.start) ? wanted : Wanted();
    if (m_wanted) {
        range.start = m_wanted->second.start;
        (new QTreeWidgetItem(this, {tr("Earlier calls…")}, kEarlierRow))
            ->setForeground(0, Theme::current().accent);
    }
    m_context = std::make_shared<const Context>(Context{std::move(document), std::move(calls), rules, range});
    m_unfoldingBudget = m_wanted ? 0 : kRowsAtFirst;
    for (const ThreadCalls& thread : m_context->calls->threads) {
        if (!query.scope.has(thread.thread) || !thread.range().overlaps(range))
            continue;
        auto* item = new Item(thread, std::nullopt);
        item->setText(0, shown(m_context->document->threads()[thread.thread].label()));
        item->setChildIndicatorPolicy(QTreeWidgetItem::ShowIndicator);
        addTopLevelItem(item);
        item->setExpanded(m_wanted ? thread.thread == m_wanted->first
                                   : topLevelItemCount() <= kThreadsAtFirst);
    }
}

bool ReplayView::select(ThreadId thread, const Span& call)
{
    for (QTreeWidgetItemIterator each(this); *each; ++each) {
        if (auto* item = dynamic_cast<Item*>(*each);
            item && item->call && item->call->span == call && item->thread.thread == thread) {
            const QScopedValueRollback following(m_isFollowing, true);
            if (item != currentItem()) {
                setCurrentItem(item);
                scrollToItem(item, PositionAtCenter);
            }
            return true;
        }
    }
    return false;
}

void ReplayView::fetch(Item& parent)
{
    if (!parent.fetching)
        parent.fetching =
            std::make_unique<Background>(tr("Reading calls"), m_session.errorHandler(tr("Reading calls")));
    if (parent.fetching->isBusy())
        return;
    parent.fetching->run(
        [context = m_context, &thread = parent.thread, caller = parent.call,
         list = parent.list](Progress& progress) {
            Page page{list ? list
                           : std::make_shared<CalleeList>(thread, context->rules, context->range, caller)};
            const CallText text(context->document->trace(), *context->calls, thread);
            for (const CalleeList::Entry& entry : page.list->next(kPageSize, progress))
                page.rows.emplace_back(entry, text.summary(entry.call));
            return page;
        },
        [this, &parent](const Page& page) { addPage(parent, page); });
}

void ReplayView::addPage(Item& parent, const Page& page)
{
    // The row that asked for more makes way.
    const bool hadMore = parent.list != nullptr;
    const int firstNew = parent.childCount() - (hadMore ? 1 : 0);
    QList<QTreeWidgetItem*> items;
    for (const auto& [entry, summary] : page.rows) {
        const Span& span = entry.call.span;
        auto* item = new Item(parent.thread, entry.call);
        const bool isEvent = entry.call.function() == FunctionId::Event;
        const std::string doubt(isEvent ? "" : doubtAbout(span));
        setCallRow(*item, summary,
                   {isEvent ? "" : (doubt.empty() ? "" : "≈ ") + formatDuration(span.duration),
                    formatSeconds(span.start)});
        item->setToolTip(1, shown(doubt));
        item->setChildIndicatorPolicy(entry.hasCallees ? QTreeWidgetItem::ShowIndicator
                                                       : QTreeWidgetItem::DontShowIndicator);
        if (entry.call.isAnnotation())
            item->setForeground(0, Theme::current().faintText);
        items.append(item);
    }
    parent.insertChildren(firstNew, items);
    parent.setChildIndicatorPolicy(QTreeWidgetItem::DontShowIndicatorWhenChildless);
    parent.list = page.list->hasMore() ? page.list : nullptr;
    if (hadMore && currentItem() == parent.child(parent.childCount() - 1))
        setCurrentItem(parent.child(firstNew));
    if (hadMore && !parent.list)
        delete parent.child(parent.childCount() - 1);
    if (!hadMore && parent.list)
        (new QTreeWidgetItem(&parent, {tr("More calls…")}, kMoreRow))
            ->setForeground(0, Theme::current().accent);

    // The list begins at the wanted call, so each of its callers is the first in its own list.
    if (m_wanted && !items.empty()) {
        items.front()->setExpanded(true);
        if (select(m_wanted->first, m_wanted->second))
            m_wanted.reset();
    }
    m_unfoldingBudget -= static_cast<int>(items.size());
    for (QTreeWidgetItem* item : items) {
        if (item->childIndicatorPolicy() == QTreeWidgetItem::ShowIndicator && m_unfoldingBudget > 0) {
            --m_unfoldingBudget;
            item->setExpanded(true);
        }
    }
}

void ReplayView::choose(QTreeWidgetItem* item, bool wasActivated)
{
    if (m_isFollowing)
        return;
    if (item && item->type() == kEarlierRow)
        Q_EMIT startWanted();
    else if (item && item->type() == kMoreRow)
        fetch(static_cast<Item&>(*item->parent()));
    else if (const auto* row = static_cast<Item*>(item); row && row->call)
        Q_EMIT callChosen({row->call->span.range(), row->thread.thread}, wasActivated);
}

} // namespace tracefin
