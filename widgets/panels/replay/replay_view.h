#pragma once

#include "model/calls/call_tree.h"

#include <QTreeWidget>

namespace tracefin {

class Session;

/// Each thread's calls in order, with their arguments and results. A call's callees are read when it unfolds.
class ReplayView : public QTreeWidget {
    Q_OBJECT

public:
    explicit ReplayView(Session& session);

    using Wanted = std::optional<std::pair<ThreadId, Span>>;

    /// With `wanted` it begins at that call, unfolds its callers and selects it.
    void setCalls(std::shared_ptr<const Document> document, std::shared_ptr<const Calls> calls,
                  const CallQuery& query, const Wanted& wanted = {});
    /// False if the call has no row yet.
    bool select(ThreadId thread, const Span& call);

Q_SIGNALS:
    void callChosen(const tracefin::Place& place, bool wasActivated);
    /// The user asks for the calls before the wanted one.
    void startWanted();
    void menuWanted(tracefin::FunctionId function, const QPoint& globalPosition);

private:
    struct Context;
    struct Item;
    struct Page;

    void fetch(Item& parent);
    void addPage(Item& parent, const Page& page);
    void choose(QTreeWidgetItem* item, bool wasActivated);

    Session& m_session;
    std::shared_ptr<const Context> m_context;
    Wanted m_wanted;
    bool m_isFollowing = false;
    /// Calls unfold by themselves until the view has this many more rows.
    int m_unfoldingBudget = 0;
};

} // namespace tracefin
