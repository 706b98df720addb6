#pragma once

#include "model/view/workspace.h"
#include "widgets/common/background.h"

namespace tracefin {

/// The events that match an expression, found in the background from a point in time outwards.
/// The list grows as the scan goes on.
class Matches : public QObject {
    Q_OBJECT

public:
    Matches(const QString& activity, const Background::ErrorHandler& onError);

    /// One expression for each trace.
    void find(const std::vector<OpenTrace>& traces, const std::vector<Expression>& expressions,
              Timestamp focus);
    void clear();
    /// Takes a list that was filtered elsewhere.
    void set(EventList events);

    const EventList& events() const { return m_events; }
    /// False while the scan runs, and for good if the user has stopped it or it has failed.
    bool isComplete() const { return m_isComplete; }
    bool hasFailed() const { return m_hasFailed; }

Q_SIGNALS:
    void changed();

private:
    void adopt(EventList events, bool isComplete);

    EventList m_events;
    bool m_isComplete = true;
    bool m_hasFailed = false;
    Background m_background;
};

} // namespace tracefin
