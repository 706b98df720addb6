#pragma once

#include "widgets/session/session.h"
#include "widgets/timeline/layout.h"

#include <QAbstractScrollArea>
#include <QTimer>

namespace tracefin {

/// The ruler and the lanes. timeline.cpp draws; timeline_input.cpp takes the mouse and the keys, and
/// timeline_menu.cpp has the context menu.
class Timeline : public QAbstractScrollArea {
    Q_OBJECT

public:
    explicit Timeline(Session& session, QWidget* parent = nullptr);

    const TimelineLayout& laneLayout() const { return m_layout; }
    /// A factor below 1 zooms in: at the pointer if that is over the lanes, else at marker A or the middle.
    void zoomBy(double factor);
    /// In widths of the view.
    void panBy(double widths);
    QSize sizeHint() const override { return {800, 400}; }

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void changeEvent(QEvent* event) override;
    void scrollContentsBy(int dx, int dy) override;

    bool viewportEvent(QEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    enum class Drag : uint8_t { None, Pan, Range, MoveLane, ResizeLane, MarkerA, MarkerB };
    struct Hit {
        const LaneBox* box = nullptr;
        std::optional<PickedSpan> span;
        std::optional<EventRef> event;
    };

    void relayout();
    void scrollTo(const LaneKey& lane);
    void paintOverlays(QPainter& painter) const;
    void paintCounterValues(QPainter& painter) const;

    Hit hitAt(QPointF point) const;
    QString tooltipAt(QPointF point) const;
    const LaneBox* edgeAt(QPointF point) const;
    void zoomAt(double x, double factor);
    Drag dragFrom(QPointF point) const;
    void click(QPointF point, Qt::KeyboardModifiers modifiers);
    void clickName(const LaneBox& box, QPointF point, Qt::KeyboardModifiers modifiers);
    /// The top lanes from one height to another that are of the same kind as the first.
    std::vector<LaneKey> lanesBetween(double from, double to) const;
    void dragMarker(size_t marker, double x);
    void hover();
    void finishDrag(QPointF point);
    void addLaneActions(QMenu& menu, const ShownLane& lane);
    void addCounterActions(QMenu& menu, const ShownLane& lane);
    void restyle(const LaneKey& lane, const std::function<void(LaneStyle&)>& change,
                 const char* gesture = nullptr);
    void moveCursorLane(int direction);

    Session& m_session;
    TimelineLayout m_layout;
    /// The lanes, kept so that markers and the pointer can move without drawing them again.
    QImage m_picture;
    bool m_isStale = true;

    Drag m_drag = Drag::None;
    bool m_hasMoved = false;
    QPointF m_pressedAt;
    std::optional<QPointF> m_pointer;
    Timestamp m_pressedTime;
    /// The lane that was last clicked, which the keyboard works on.
    std::optional<LaneKey> m_currentLane;
    std::optional<LaneKey> m_hovered;
    /// A pointer that only passes over should not make the lanes flicker.
    QTimer m_hoverDelay;
};

} // namespace tracefin
