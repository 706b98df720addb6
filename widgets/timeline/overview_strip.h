#pragma once

#include "widgets/session/session.h"

#include <QWidget>

namespace tracefin {

class Timeline;

/// The whole trace above the timeline: load, findings, lost events, search hits, and the part that is in
/// view.
class OverviewStrip : public QWidget {
    Q_OBJECT

public:
    OverviewStrip(Session& session, const Timeline& timeline, QWidget* parent = nullptr);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;

private:
    QRect plot() const;
    double x(Timestamp time) const;
    Timestamp time(double x) const;
    void paintMarks(QPainter& painter) const;

    Session& m_session;
    const Timeline& m_timeline;
    std::vector<float> m_load;
    std::vector<int64_t> m_hits;
    Background m_measuringLoad;
    Background m_countingHits;
    /// While the view is dragged: where in it the pointer holds it. Otherwise a drag chooses a new view.
    std::optional<Duration> m_grip;
    double m_pressedX = 0;
};

} // namespace tracefin
