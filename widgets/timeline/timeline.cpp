#include "widgets/timeline/timeline.h"

#include "model/view/finding_lanes.h"
#include "widgets/common/theme.h"
#include "widgets/timeline/painting.h"

#include <QEvent>
#include <QScrollBar>

namespace tracefin {
namespace {

void paintBubble(QPainter& painter, QPointF anchor, const QString& text, const QRect& bounds)
{
    const Theme& theme = Theme::current();
    QRectF bubble(anchor, QSizeF(painter.fontMetrics().size(0, text)) + QSizeF(8, 2));
    bubble.moveLeft(
        std::max<double>(std::min(bubble.left(), bounds.right() - bubble.width()), bounds.left()));
    painter.fillRect(bubble, theme.text);
    painter.setPen(theme.base);
    painter.drawText(bubble, Qt::AlignCenter, text);
}

} // namespace

Timeline::Timeline(Session& session, QWidget* parent) : QAbstractScrollArea(parent), m_session(session)
{
    setAccessibleName(tr("Timeline"));
    setFrameShape(NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setMinimumHeight(120);
    viewport()->setMouseTracking(true);
    viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
    verticalScrollBar()->setSingleStep(24);
    verticalScrollBar()->setAccessibleName(tr("Lanes"));

    for (const auto signal : {&Session::tracesChanged, &Session::zoomChanged, &Session::lanesChanged,
                              &Session::scopeChanged, &Session::marksChanged})
        connect(&session, signal, this, &Timeline::relayout);
    connect(&session.rows(), &Matches::changed, this, &Timeline::relayout);
    for (const auto signal : {&Session::focusChanged, &Session::explanationChanged})
        connect(&session, signal, viewport(), qOverload<>(&QWidget::update));
    m_hoverDelay.setSingleShot(true);
    m_hoverDelay.setInterval(150);
    connect(&m_hoverDelay, &QTimer::timeout, this, &Timeline::hover);
    connect(&session, &Session::tracesChanged, this, [this] { m_hovered.reset(); });
    connect(&session, &Session::laneWanted, this, &Timeline::scrollTo);
}

void Timeline::relayout()
{
    m_layout = TimelineLayout(m_session.lanes(), m_session.workspace().arrangement, viewport()->size(),
                              verticalScrollBar()->value());
    const int room = std::max(viewport()->height() - m_layout.scrollTop, 1);
    const int range = std::max(m_layout.scrollHeight - room, 0);
    m_isStale = true;
    viewport()->update();
    verticalScrollBar()->setPageStep(room);
    verticalScrollBar()->setRange(0, range);
}

void Timeline::scrollTo(const LaneKey& lane)
{
    const LaneBox* box = m_layout.boxOf(lane);
    m_currentLane = lane;
    // The finding's group is shown from its heading on.
    if (box && box->shown->isOfFinding)
        verticalScrollBar()->setValue(0);
    box = m_layout.boxOf(lane);
    if (box && box->visible != box->rect && !box->shown->style.pinned)
        verticalScrollBar()->setValue(verticalScrollBar()->value() + box->rect.top() -
                                      (m_layout.scrollTop + viewport()->height()) / 2);
    viewport()->update();
}

void Timeline::resizeEvent(QResizeEvent* /*event*/)
{
    relayout();
}

void Timeline::scrollContentsBy(int /*dx*/, int /*dy*/)
{
    relayout();
}

void Timeline::changeEvent(QEvent* event)
{
    m_isStale |= event->type() == QEvent::PaletteChange;
    QAbstractScrollArea::changeEvent(event);
}

void Timeline::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(viewport());
    if (m_session.isEmpty())
        return painter.fillRect(rect(), Theme::current().base);
    if (const QSize size = viewport()->size() * devicePixelRatioF(); m_picture.size() != size) {
        m_picture = QImage(size, QImage::Format_RGB32);
        m_picture.setDevicePixelRatio(devicePixelRatioF());
        m_isStale = true;
    }
    if (std::exchange(m_isStale, false)) {
        Scene scene{m_session.workspace(), m_layout, m_session.rows().events(), {}, m_hovered};
        for (size_t trace = 0; trace < m_session.traces().size(); ++trace)
            scene.scopes.push_back(m_session.scope(trace));
        QPainter picturePainter(&m_picture);
        Canvas canvas(picturePainter);
        paintLanes(canvas, scene);
    }
    painter.drawImage(0, 0, m_picture);
    paintOverlays(painter);
}

void Timeline::paintOverlays(QPainter& painter) const
{
    const Theme& theme = Theme::current();
    const Workspace& workspace = m_session.workspace();
    const Focus& focus = m_session.focus();
    if (m_layout.boxes.empty()) {
        painter.setPen(theme.faintText);
        painter.drawText(m_layout.plot, Qt::AlignCenter,
                         m_session.rows().events().size() == 0
                             ? tr("This trace has no events.")
                             : tr("No lane is shown. Tick some under Tracks, or use View › Lanes › Reset."));
    }
    if (const LaneBox* box = m_currentLane && hasFocus() ? m_layout.boxOf(*m_currentLane) : nullptr)
        painter.fillRect(QRect(m_layout.plot.left() - 3, box->visible.top(), 2, box->visible.height()),
                         theme.accent);
    const auto& finding = workspace.findingLanes;
    const bool isWait =
        focus.span && finding && finding->wait && finding->wait->range == focus.span->span.range();
    if (const LaneBox* box = focus.lane && focus.span && !isWait ? m_layout.boxOf(*focus.lane) : nullptr) {
        const TimeRange range = focus.span->span.range().shifted(workspace.traces()[focus.trace].offset);
        const auto [top, bottom] = box->row(focus.span->depth);
        painter.setClipRect(box->visible & m_layout.plot);
        painter.setPen(QPen(theme.text, 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
        painter.drawRect(QRectF(QPointF(std::round(m_layout.x(range.start)), top),
                                QPointF(std::round(m_layout.x(range.end)), bottom)));
        painter.setClipping(false);
    }
    paintMarks(painter, workspace, m_layout);
    const auto& explanation = m_session.explanation();
    paintLinks(painter, workspace, m_layout, focus.trace,
               explanation && explanation->chain.size() > 1   ? explanation->chain
               : !focus.details.links.empty() || !explanation ? focus.details.links
                                                              : explanation->chain);
    constexpr size_t kMostArrows = 32;
    if (const auto& woken = m_session.selected().woken; woken.size() <= kMostArrows)
        paintLinks(painter, workspace, m_layout, focus.trace, woken);

    if (!m_pointer)
        return;
    if (m_drag == Drag::Range && m_hasMoved) {
        QColor wash = theme.accent;
        wash.setAlpha(50);
        QRectF band =
            QRectF(QPointF(m_layout.x(m_pressedTime), 0), QPointF(m_pointer->x(), height())).normalized();
        if (const auto lanes = lanesBetween(m_pressedAt.y(), m_pointer->y()); lanes.size() > 1) {
            band.setTop(m_layout.boxOf(lanes.front())->rect.top());
            band.setBottom(m_layout.boxOf(lanes.back())->rect.bottom());
        }
        painter.fillRect(band & QRectF(m_layout.plot.left(), 0, m_layout.plot.width(), height()), wash);
        paintBubble(painter, {band.center().x() - 30, 4},
                    shown(formatDuration(std::chrono::abs(m_layout.time(m_pointer->x()) - m_pressedTime))),
                    m_layout.plot);
    } else if (const LaneBox* box =
                   m_drag == Drag::MoveLane && m_hasMoved ? m_layout.boxAt(m_pointer->y()) : nullptr) {
        painter.fillRect(QRect(0,
                               m_pointer->y() < box->rect.center().y() ? box->rect.top() : box->rect.bottom(),
                               width(), 2),
                         theme.accent);
    } else if (m_pointer->x() >= m_layout.plot.left()) {
        paintCounterValues(painter);
    }
}

void Timeline::paintCounterValues(QPainter& painter) const
{
    for (const LaneBox& box : m_layout.boxes) {
        QStringList values;
        for (const auto& series :
             box.visible == box.rect ? box.shown->lane.counters : decltype(box.shown->lane.counters)()) {
            if (const auto value = series->valueAt(m_layout.time(m_pointer->x()) -
                                                   m_session.traces()[box.shown->key.trace].offset))
                values << shown(series->format(*value));
        }
        if (!values.isEmpty())
            paintBubble(painter, {m_pointer->x() + 8, box.rect.top() + 3.0}, values.join("  "),
                        m_layout.plot);
    }
}

} // namespace tracefin
