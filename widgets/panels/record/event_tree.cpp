#include "widgets/panels/record/event_tree.h"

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
    const QStringList ticked = chosen();
    const QSignalBlocker quiet(this);
    clear();
    std::map<QString, System*> systems;
    for (const QString& event : events) {
        const QString name = event.section(':', 0, 0);
        System*& system = systems[name];
        system = system ? system : new System(this, name);
        (new QTreeWidgetItem(system, {event.section(':', 1)}))
            ->setCheckState(0, ticked.contains(name) || ticked.contains(event) ? Qt::Checked : Qt::Unchecked);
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

QStringList EventTree::chosen() const
{
    QStringList names;
    for (int index = 0; index < topLevelItemCount(); ++index) {
        const QTreeWidgetItem* system = topLevelItem(index);
        QStringList events;
        for (int row = 0; row < system->childCount(); ++row) {
            if (system->child(row)->checkState(0) == Qt::Checked)
                events << fullName(*system->child(row));
        }
        names += events.size() == system->childCount() ? QStringList{system->text(0)} : events;
    }
    return names;
}

} // namespace tracefin
