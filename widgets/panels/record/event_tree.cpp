#include "widgets/panels/record/event_tree.h"

#include "widgets/common/theme.h"

#include <QPainter>

namespace tracefin {
namespace {

class System final : public QTreeWidgetItem {
public:
    System(QTreeWidget* tree, const QString& name) : QTreeWidgetItem(tree, {name})
    {
        setFlags(flags() | Qt::ItemIsAutoTristate);
    }

    void setData(int column, int role, const QVariant& value) override
    {
        if (role != Qt::CheckStateRole)
            return QTreeWidgetItem::setData(column, role, value);
        bool isAnyOff = false;
        for (int index = 0; index < childCount(); ++index)
            isAnyOff |= !child(index)->isHidden() && child(index)->checkState(0) != Qt::Checked;
        for (int index = 0; index < childCount(); ++index) {
            if (!child(index)->isHidden())
                child(index)->setCheckState(0, isAnyOff ? Qt::Checked : Qt::Unchecked);
        }
    }
};

QString fullName(const QTreeWidgetItem& event)
{
    return event.parent()->text(0) + ':' + event.text(0);
}

} // namespace

EventTree::EventTree()
{
    setHeaderHidden(true);
    setUniformRowHeights(true);
}

void EventTree::offer(const QStringList& events)
{
    clear();
    std::map<QString, System*> systems;
    for (const QString& event : events) {
        const QString name = event.section(':', 0, 0);
        System*& system = systems[name];
        system = system ? system : new System(this, name);
        (new QTreeWidgetItem(system, {event.section(':', 1)}))->setCheckState(0, Qt::Unchecked);
    }
    sortItems(0, Qt::AscendingOrder);
    search(m_search);
}

void EventTree::search(const QString& text)
{
    m_search = text.trimmed();
    for (int index = 0; index < topLevelItemCount(); ++index) {
        QTreeWidgetItem* system = topLevelItem(index);
        bool isAnyShown = false;
        for (int row = 0; row < system->childCount(); ++row) {
            const bool matches = fullName(*system->child(row)).contains(m_search, Qt::CaseInsensitive);
            system->child(row)->setHidden(!matches);
            isAnyShown |= matches;
        }
        system->setHidden(!isAnyShown);
        system->setExpanded(isAnyShown && !m_search.isEmpty());
    }
}

QSet<QString> EventTree::ticked() const
{
    QSet<QString> events;
    for (int index = 0; index < topLevelItemCount(); ++index) {
        const QTreeWidgetItem* system = topLevelItem(index);
        for (int row = 0; row < system->childCount(); ++row) {
            if (system->child(row)->checkState(0) == Qt::Checked)
                events << fullName(*system->child(row));
        }
    }
    return events;
}

void EventTree::setTicked(const QSet<QString>& events)
{
    for (QTreeWidgetItemIterator item(this, QTreeWidgetItemIterator::NoChildren); *item; ++item)
        (*item)->setCheckState(0, events.contains(fullName(**item)) ? Qt::Checked : Qt::Unchecked);
}

bool EventTree::edit(const QModelIndex& index, EditTrigger trigger, QEvent* event)
{
    const QSet<QString> before = ticked();
    const bool isTaken = QTreeWidget::edit(index, trigger, event);
    if (isTaken && ticked() != before)
        Q_EMIT ticksChanged();
    return isTaken;
}

void EventTree::paintEvent(QPaintEvent* event)
{
    QTreeWidget::paintEvent(event);
    if (itemAt(1, 1))
        return;
    QPainter painter(viewport());
    painter.setPen(Theme::current().faintText);
    painter.drawText(viewport()->rect().adjusted(20, 0, -20, 0), Qt::AlignCenter | Qt::TextWordWrap,
                     topLevelItemCount() > 0
                         ? tr("No event of this kernel has that in its name.")
                         : tr("List Events asks the kernel for its events, to tick here."));
}

} // namespace tracefin
