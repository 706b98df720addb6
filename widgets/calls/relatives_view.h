#pragma once

#include "model/calls/call_tree.h"
#include "widgets/common/background.h"

#include <QTreeWidget>

namespace tracefin {

class Session;

/// The callers and the callees of one function. A double-click on either moves on to it.
class RelativesView : public QTreeWidget {
    Q_OBJECT

public:
    explicit RelativesView(Session& session);

    /// Top-down.
    void setTree(std::shared_ptr<const CallTree> tree);
    void setFunction(FunctionId function);

Q_SIGNALS:
    void menuWanted(tracefin::FunctionId function, const QPoint& globalPosition);

private:
    void refresh();

    std::shared_ptr<const CallTree> m_tree;
    FunctionId m_function = FunctionId::Unknown;
    Background m_gathering;
};

/// A list whose first column takes the room that the others, which hold numbers, leave.
void setUpCallList(QTreeWidget& list, const QStringList& headings);
/// Aligns the numbers, and keeps a name that is cut short readable in a tooltip.
void setCallRow(QTreeWidgetItem& item, std::string_view name, const std::vector<std::string>& numbers);

} // namespace tracefin
