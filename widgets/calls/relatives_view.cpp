#include "widgets/calls/relatives_view.h"

#include "model/base/text.h"
#include "model/calls/tree_views.h"
#include "widgets/common/theme.h"
#include "widgets/session/session.h"

#include <QHeaderView>

namespace tracefin {
namespace {

void addGroup(QTreeWidget& view, const QString& title, const Relatives::List& relatives, const CallTree& tree)
{
    constexpr size_t kMostListed = 500;
    auto* group = new QTreeWidgetItem(&view, {title});
    group->setFlags(Qt::ItemIsEnabled);
    group->setFirstColumnSpanned(true);
    group->setForeground(0, Theme::current().faintText);
    for (const auto& [function, amount] :
         std::span(relatives).first(std::min(relatives.size(), kMostListed))) {
        auto* item = new QTreeWidgetItem(group);
        item->setData(0, Qt::UserRole, raw(function));
        setCallRow(
            *item, tree.calls->functions[function].name,
            {withCommas(amount.count), tree.weighsTime() ? formatDuration(Duration(amount.weight)) : ""});
    }
    group->setExpanded(true);
}

FunctionId functionOf(const QTreeWidgetItem* item)
{
    return FunctionId{item ? item->data(0, Qt::UserRole).toUInt() : 0};
}

} // namespace

void setUpCallList(QTreeWidget& list, const QStringList& headings)
{
    list.setHeaderLabels(headings);
    list.setFrameShape(QFrame::NoFrame);
    list.setUniformRowHeights(true);
    list.setIndentation(14);
    list.setContextMenuPolicy(Qt::CustomContextMenu);
    list.header()->setStretchLastSection(false);
    list.header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    list.header()->setSectionResizeMode(0, QHeaderView::Stretch);
    list.header()->setResizeContentsPrecision(0);
    for (int column = 1; column < headings.size(); ++column)
        list.headerItem()->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
}

void setCallRow(QTreeWidgetItem& item, std::string_view name, const std::vector<std::string>& numbers)
{
    item.setText(0, shown(name));
    item.setToolTip(0, "<p>" + escaped(name) + "</p>");
    for (int column = 1; const std::string& number : numbers) {
        item.setText(column, shown(number));
        item.setTextAlignment(column++, Qt::AlignRight | Qt::AlignVCenter);
    }
}

RelativesView::RelativesView(Session& session) : m_gathering(session.job(tr("Finding callers")))
{
    setAccessibleName(tr("Callers and callees"));
    setUpCallList(*this, {tr("Function"), tr("Calls"), tr("Time")});
    setRootIsDecorated(false);
    connect(this, &QTreeWidget::itemActivated, this, [this](const QTreeWidgetItem* item) {
        if (item->parent())
            QMetaObject::invokeMethod(
                this, [this, function = functionOf(item)] { setFunction(function); }, Qt::QueuedConnection);
    });
    connect(this, &QWidget::customContextMenuRequested, this, [this](const QPoint& position) {
        Q_EMIT menuWanted(functionOf(itemAt(position)), viewport()->mapToGlobal(position));
    });
    refresh();
}

void RelativesView::setTree(std::shared_ptr<const CallTree> tree)
{
    if (m_tree && (!tree || tree->calls != m_tree->calls))
        m_function = FunctionId::Unknown;
    m_tree = std::move(tree);
    refresh();
}

void RelativesView::setFunction(FunctionId function)
{
    m_function = function;
    refresh();
}

void RelativesView::refresh()
{
    if (!m_tree || m_function == FunctionId::Unknown || slot(m_function) >= m_tree->calls->functions.size()) {
        m_gathering.cancel();
        clear();
        headerItem()->setText(0, tr("Function"));
        addGroup(*this, tr("Click a function to see its callers."), {}, CallTree());
        return;
    }
    m_gathering.run(
        [tree = m_tree, function = m_function](Progress&) { return relativesOf(*tree, function); },
        [this](const Relatives& relatives) {
            clear();
            setHeaderLabels({shown(m_tree->calls->functions[m_function].name),
                             m_tree->samples ? tr("Samples") : tr("Calls")});
            setColumnHidden(2, !m_tree->weighsTime());
            addGroup(*this, relatives.callers.empty() ? tr("No callers") : tr("Called by"), relatives.callers,
                     *m_tree);
            addGroup(*this, relatives.callees.empty() ? tr("No callees") : tr("Calls"), relatives.callees,
                     *m_tree);
        });
}

} // namespace tracefin
