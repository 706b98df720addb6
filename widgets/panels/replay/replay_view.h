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

    void setCalls(std::shared_ptr<const Document> document, std::shared_ptr<const Calls> calls,
                  const CallQuery& query);

Q_SIGNALS:
    void callChosen(const tracefin::Place& place, bool wasActivated);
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
    /// Calls unfold by themselves until the view has this many more rows.
    int m_unfoldingBudget = 0;
};

} // namespace tracefin
