#pragma once

#include <QTreeWidget>

namespace tracefin {

/// A kernel's events by system, to tick.
class EventTree : public QTreeWidget {
    Q_OBJECT

public:
    EventTree();

    /// Each is `system:event`.
    void offer(const QStringList& events);
    /// Leaves in sight the events that hold the text. Ticking a system then ticks only those.
    void search(const QString& text);
    QSet<QString> ticked() const;
    void setTicked(const QSet<QString>& events);

Q_SIGNALS:
    /// Once for each click or key, however many events that ticks.
    void ticksChanged();

protected:
    bool edit(const QModelIndex& index, EditTrigger trigger, QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    QString m_search;
};

} // namespace tracefin
