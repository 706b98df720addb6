#pragma once

#include <QTreeWidget>

namespace tracefin {

/// A kernel's events by system, to tick.
class EventTree : public QTreeWidget {
public:
    EventTree();

    /// Each is `system:event`. Those that were ticked stay so.
    void offer(const QStringList& events);
    /// Leaves in sight the events that hold the text. Ticking a system then ticks only those.
    void search(const QString& text);
    /// As arguments of -e: a system stands for all its events.
    QStringList chosen() const;

private:
    QString m_search;
};

} // namespace tracefin
