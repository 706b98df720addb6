#include "widgets/timeline/timeline.h"

#include "model/query/event_details.h"
#include "widgets/common/theme.h"
#include "widgets/timeline/painting.h"

#include <QScrollBar>
#include <QToolTip>
#include <QWheelEvent>

namespace tracefin {
namespace {

constexpr double kSnapPixels = 6;
constexpr double kSlackPixels = 2;
constexpr double kZoomPerNotch = 0.75;
constexpr double kPanPerNotch = 0.1;
constexpr int kNotch = 120;

QString tooltipOf(const Details& details, const QString& lead)
{
    constexpr size_t kMostFacts = 10;
    QString html = "<nobr><b>" + escaped(details.title) + "</b></nobr><br>" + lead + "<table>";
    for (size_t index = 0; index < std::min(details.facts.size(), kMostFacts); ++index)
        html += "<tr><td><nobr>" + escaped(details.facts[index].name) + "&nbsp;&nbsp;</nobr></td><td><nobr>" +
                escaped(details.facts[index].value.substr(0, 100)) + "</nobr></td></tr>";
    return html + "</table>";
}

} // namespace

void Timeline::zoomAt(double x, double factor)
{
    const TimeRange view = m_session.zoom();
    // A step must change something, even when the view is a few nanoseconds wide.
    const Duration length = factor > 1 ? std::max(scaled(view.length(), factor), view.length() + 1ns)
                                       : scaled(view.length(), factor);
    const Duration bounded = m_session.workspace().boundedZoom({view.start, view.start + length}).length();
    const double along = std::clamp((x - m_layout.plot.left()) / m_layout.plot.width(), 0.0, 1.0);
    const Timestamp start =
        view.start + Duration(std::llround(along * static_cast<double>(nanos(view.length() - bounded))));
    m_session.setZoom({start, start + bounded}, "zoom");
}

void Timeline::zoomBy(double factor)
{
    const auto marker = m_session.workspace().markers[0];
    const bool isPointing = m_pointer && m_pointer->x() >= m_layout.plot.left();
    zoomAt(isPointing                                     ? m_pointer->x()
           : marker && m_session.zoom().contains(*marker) ? m_layout.x(*marker)
                                                          : QRectF(m_layout.plot).center().x(),
           factor);
}

void Timeline::panBy(double widths)
{
    const Duration distance = scaled(m_session.zoom().length(), widths);
    m_session.setZoom(m_session.zoom().shifted(distance != 0ns ? distance : Duration(widths < 0 ? -1 : 1)),
                      "pan");
}

Timeline::Hit Timeline::hitAt(QPointF point) const
{
    Hit hit{m_layout.boxAt(point.y())};
    if (!hit.box || point.x() < m_layout.plot.left())
        return hit;
    const Lane& lane = hit.box->shown->lane;
    const size_t trace = hit.box->shown->key.trace;
    const Timestamp time = m_layout.time(point.x()) - m_session.traces()[trace].offset;
    const auto pixels = [&](double count) { return scaled(1ns, count * m_layout.viewport.nanosPerPixel()); };
    if (lane.cpu || lane.thread)
        hit.event = pickEvent(m_session.rows().events(), trace, lane.thread ? std::nullopt : lane.cpu,
                              lane.thread, time, pixels(kSnapPixels));
    if (hit.box->isInTicks(point.y()))
        return hit;
    const auto [shallowest, deepest] = hit.box->depthsAt(point.y());
    hit.span = pickSpan(lane, shallowest, deepest, time, pixels(kSlackPixels));
    if (const auto rest =
            hit.span ? std::nullopt
                     : baselineAt(lane, time, m_session.traces()[trace].document->trace().range().end))
        hit.span = {*rest, lane.baselineLegend};
    return hit;
}

QString Timeline::tooltipAt(QPointF point) const
{
    const Hit hit = hitAt(point);
    if (hit.box && hit.box->pin.contains(point.toPoint()))
        return hit.box->shown->style.pinned ? tr("Unpin") : tr("Pin, to keep it after this finding");
    if (hit.span)
        return tooltipOf(hit.span->legend->details(hit.span->span),
                         shown(formatDuration(hit.span->span.duration)));
    if (const EventList& events = m_session.rows().events(); hit.event)
        return tooltipOf(detailsOf(events.documentOf(*hit.event), *events.read(*hit.event)),
                         shown(formatSeconds(events.timeOf(*hit.event))) + " s");
    if (hit.box && point.x() < m_layout.plot.left())
        return "<nobr>" + escaped(hit.box->shown->lane.title) + "</nobr><br><nobr>" +
               escaped(m_session.traces()[hit.box->shown->key.trace].name()) + "</nobr>";
    return {};
}

const LaneBox* Timeline::edgeAt(QPointF point) const
{
    const LaneBox* box = point.x() < m_layout.plot.left() ? m_layout.boxAt(point.y() - 2) : nullptr;
    return box && box->rect.height() > TimelineLayout::kLowestLane - 1 && !box->shown->isHeading &&
                   std::abs(point.y() - box->rect.bottom()) <= 2
               ? box
               : nullptr;
}

bool Timeline::viewportEvent(QEvent* event)
{
    if (event->type() == QEvent::ToolTip) {
        const auto* help = static_cast<QHelpEvent*>(event);
        QToolTip::showText(help->globalPos(), tooltipAt(help->pos()), viewport(),
                           QRect(help->pos() - QPoint(2, 2), QSize(5, 5)));
        return true;
    }
    if (event->type() == QEvent::Leave) {
        m_pointer.reset();
        hover();
        viewport()->update();
    }
    return QAbstractScrollArea::viewportEvent(event);
}

void Timeline::wheelEvent(QWheelEvent* event)
{
    const QPointF notches = QPointF(event->angleDelta()) / kNotch;
    if (event->position().x() < m_layout.plot.left())
        QAbstractScrollArea::wheelEvent(event);
    else if (event->modifiers() & Qt::ShiftModifier || std::abs(notches.x()) > std::abs(notches.y()))
        panBy(-kPanPerNotch * (notches.x() + notches.y()));
    else if (notches.y() != 0)
        zoomAt(event->position().x(), std::pow(kZoomPerNotch, notches.y()));
}

void Timeline::hover()
{
    const Hit hit = m_pointer && m_drag == Drag::None && !m_session.isEmpty() ? hitAt(*m_pointer) : Hit();
    const Look look = hit.span ? hit.span->legend->look(hit.span->span.label) : Look();
    const auto thread = look.ink == Ink::Task                              ? ThreadId{look.key}
                        : hit.box && m_pointer->x() < m_layout.plot.left() ? hit.box->shown->lane.thread
                                                                           : std::nullopt;
    const auto task = thread ? std::optional(LaneKey::of(hit.box->shown->key.trace, *thread)) : std::nullopt;
    if (std::exchange(m_hovered, task) != task)
        relayout();
}

Timeline::Drag Timeline::dragFrom(QPointF point) const
{
    for (const size_t marker : {size_t{1}, size_t{0}}) {
        if (const QRectF flag = flagOf(marker, m_session.workspace(), m_layout);
            !flag.isEmpty() && flag.adjusted(-2, -2, 2, 2).contains(point))
            return marker == 0 ? Drag::MarkerA : Drag::MarkerB;
    }
    return edgeAt(point) ? Drag::ResizeLane : point.x() < m_layout.plot.left() ? Drag::MoveLane : Drag::Range;
}

void Timeline::dragMarker(size_t marker, double x)
{
    const Timestamp time = m_layout.time(std::clamp<double>(x, m_layout.plot.left(), m_layout.plot.right()));
    m_session.edit(
        [&](Workspace& workspace) {
            auto& [a, b] = workspace.markers;
            const bool boundsRange =
                a && b && workspace.selectedRange == TimeRange{std::min(*a, *b), std::max(*a, *b)};
            workspace.markers[marker] = time;
            if (boundsRange && a != b)
                workspace.selectedRange = {std::min(*a, *b), std::max(*a, *b)};
        },
        "marker");
}

std::vector<LaneKey> Timeline::lanesBetween(double from, double to) const
{
    const LaneBox* first = m_layout.boxAt(from);
    const auto kindOf = [](const ShownLane& shown) {
        return std::pair(shown.key.thread.has_value(), shown.lane.cpu.has_value());
    };
    std::vector<LaneKey> lanes;
    for (const LaneBox& box : m_layout.boxes) {
        if (!first || box.visible.isEmpty() || box.shown->isHeading ||
            box.visible.bottom() + 1 <= std::min(from, to) || box.visible.top() > std::max(from, to) ||
            (kindOf(*box.shown) != kindOf(*first->shown) && !first->shown->isHeading))
            continue;
        if (const LaneKey top = m_session.workspace().topOf(box.shown->key);
            lanes.empty() || lanes.back() != top)
            lanes.push_back(top);
    }
    return lanes;
}

void Timeline::mousePressEvent(QMouseEvent* event)
{
    const QPointF point = event->position();
    const LaneBox* edge = edgeAt(point);
    // Shift extends the selection from the current lane, which therefore stays.
    if (const LaneBox* box = edge ? edge : m_layout.boxAt(point.y());
        (box || point.x() < m_layout.plot.left()) &&
        !(event->modifiers() & Qt::ShiftModifier && m_currentLane))
        m_currentLane = box ? std::optional(box->shown->key) : std::nullopt;
    m_pressedAt = point;
    m_pressedTime = m_layout.time(point.x());
    m_hasMoved = false;
    if (event->button() == Qt::MiddleButton)
        m_drag = Drag::Pan;
    else if (event->button() == Qt::LeftButton)
        m_drag = dragFrom(point);
    else if (event->button() == Qt::BackButton || event->button() == Qt::ForwardButton)
        m_session.step(event->button() == Qt::BackButton ? -1 : 1);
    if (m_drag == Drag::MarkerA || m_drag == Drag::MarkerB)
        m_pressedTime = *m_session.workspace().markers[m_drag == Drag::MarkerA ? 0 : 1];
}

void Timeline::mouseMoveEvent(QMouseEvent* event)
{
    const QPointF point = event->position();
    const QPointF before = std::exchange(m_pointer, point).value_or(point);
    m_hasMoved |= m_drag != Drag::None && (point - m_pressedAt).manhattanLength() >= 5;
    if (m_drag == Drag::Pan) {
        m_session.setZoom(m_session.zoom().shifted(m_pressedTime - m_layout.time(point.x())), "pan");
        verticalScrollBar()->setValue(verticalScrollBar()->value() +
                                      static_cast<int>(before.y() - point.y()));
    } else if (m_hasMoved && (m_drag == Drag::MarkerA || m_drag == Drag::MarkerB)) {
        dragMarker(m_drag == Drag::MarkerA ? 0 : 1, m_layout.x(m_pressedTime) + point.x() - m_pressedAt.x());
    } else if (const LaneBox* box = m_drag == Drag::ResizeLane && m_hasMoved && m_currentLane
                                        ? m_layout.boxOf(*m_currentLane)
                                        : nullptr) {
        const int height =
            std::max(static_cast<int>(point.y()) - box->rect.top(), TimelineLayout::kLowestLane);
        restyle(*m_currentLane, [&](LaneStyle& style) { style.height = height; }, "resize");
    }
    const Drag possible = m_drag == Drag::None && !m_session.isEmpty() ? dragFrom(point) : m_drag;
    viewport()->setCursor(possible == Drag::Pan                                    ? Qt::ClosedHandCursor
                          : possible == Drag::ResizeLane                           ? Qt::SplitVCursor
                          : possible == Drag::MarkerA || possible == Drag::MarkerB ? Qt::SizeHorCursor
                                                                                   : Qt::ArrowCursor);
    m_hoverDelay.start();
    viewport()->update();
}

void Timeline::mouseReleaseEvent(QMouseEvent* event)
{
    if (m_hasMoved)
        finishDrag(event->position());
    else if (m_drag == Drag::Range || m_drag == Drag::MoveLane || m_drag == Drag::ResizeLane)
        click(event->position(), event->modifiers());
    m_drag = Drag::None;
    m_hasMoved = false;
    viewport()->update();
}

void Timeline::finishDrag(QPointF point)
{
    const LaneBox* from = m_currentLane ? m_layout.boxOf(*m_currentLane) : nullptr;
    if (m_drag == Drag::Range) {
        const Timestamp released =
            m_layout.time(std::clamp<double>(point.x(), m_layout.plot.left(), m_layout.plot.right() + 1));
        const TimeRange range{std::min(m_pressedTime, released), std::max(m_pressedTime, released)};
        if (range.empty())
            return;
        // A drag within one lane, or from the ruler, means all of them.
        const std::vector<LaneKey> lanes = lanesBetween(m_pressedAt.y(), point.y());
        const LaneBox* only = lanes.size() == 1 ? m_layout.boxAt(m_pressedAt.y()) : nullptr;
        // A counter is no task or CPU, so selecting its lane limits nothing, and puts its figures first.
        const bool isCounter = only && !only->shown->isChild && !only->shown->lane.counters.empty();
        m_session.selectRange(range, lanes.size() > 1 || isCounter ? lanes : std::vector<LaneKey>(),
                              only ? only->shown : nullptr);
    } else if (m_drag == Drag::MoveLane && from) {
        const auto next = std::ranges::find_if(m_layout.boxes, [&](const LaneBox& box) {
            return !box.shown->isChild && box.rect.center().y() > point.y();
        });
        const auto before = next == m_layout.boxes.end() ? std::nullopt : std::optional(next->shown->key);
        m_session.edit([&](Workspace& workspace) { workspace.move(*m_currentLane, before); });
    }
}

void Timeline::clickName(const LaneBox& box, QPointF point, Qt::KeyboardModifiers modifiers)
{
    const ShownLane& shown = *box.shown;
    const LaneKey key = m_session.workspace().topOf(shown.key);
    const LaneBox* current = m_currentLane ? m_layout.boxOf(*m_currentLane) : nullptr;
    if (box.pin.contains(point.toPoint())) {
        m_session.edit(
            [key, isPinned = shown.style.pinned](Workspace& workspace) { workspace.pin(key, !isPinned); });
    } else if (modifiers & Qt::ShiftModifier && current) {
        m_session.edit([lanes = lanesBetween(current->visible.center().y(), point.y())](
                           Workspace& workspace) { workspace.selectedLanes = lanes; });
    } else if (modifiers & Qt::ControlModifier) {
        m_session.edit([&](Workspace& workspace) {
            for (const LaneKey& member : workspace.membersOf({key})) {
                if (std::erase(workspace.selectedLanes, member) == 0)
                    workspace.selectedLanes.push_back(member);
            }
        });
    } else if (shown.isHeading || (shown.hasChildren && point.x() < 16)) {
        restyle(key, [](LaneStyle& style) { style.folded = !style.folded; });
    }
}

void Timeline::click(QPointF point, Qt::KeyboardModifiers modifiers)
{
    const Hit hit = hitAt(point);
    const bool setsB = modifiers.testFlag(Qt::ShiftModifier);
    const bool isOnTitle = hit.box && hit.box->shown->isHeading && hit.box->shown->remark.empty();
    if (point.x() < m_layout.plot.left() || isOnTitle ||
        (hit.box && hit.box->pin.contains(point.toPoint()))) {
        if (hit.box)
            clickName(*hit.box, point, modifiers);
    } else if (hit.box && hit.span && !setsB) {
        m_session.selectSpan(LaneKey(hit.box->shown->key), *hit.span, hit.event);
    } else if (hit.event) {
        m_session.selectEvent(*hit.event, setsB ? 1 : 0);
    } else {
        m_session.selectTime(m_layout.time(point.x()), setsB ? 1 : 0);
    }
}

void Timeline::mouseDoubleClickEvent(QMouseEvent* event)
{
    const Hit hit = hitAt(event->position());
    if (hit.span) {
        const LaneKey lane = hit.box->shown->key;
        const TimeRange range = hit.span->span.range().shifted(m_session.traces()[lane.trace].offset);
        m_session.selectSpan(lane, *hit.span, hit.event);
        if (!range.empty())
            m_session.setZoom({range.start - range.length() / 4, range.end + range.length() / 4});
    } else if (hit.box && !hit.box->shown->isHeading && event->position().x() < m_layout.plot.left()) {
        restyle(LaneKey(hit.box->shown->key), [](LaneStyle& style) { style.folded = !style.folded; });
    }
}

void Timeline::restyle(const LaneKey& lane, const std::function<void(LaneStyle&)>& change,
                       const char* gesture)
{
    m_session.edit([&](Workspace& workspace) { change(workspace.arrangement.styles[lane]); }, gesture);
}

void Timeline::moveCursorLane(int direction)
{
    const LaneBox* current = m_currentLane ? m_layout.boxOf(*m_currentLane) : nullptr;
    const ptrdiff_t index = current ? current - m_layout.boxes.data() + direction : 0;
    if (index >= 0 && index < std::ssize(m_layout.boxes))
        scrollTo(LaneKey(m_layout.boxes[static_cast<size_t>(index)].shown->key));
}

void Timeline::keyPressEvent(QKeyEvent* event)
{
    const LaneBox* box = m_currentLane ? m_layout.boxOf(*m_currentLane) : nullptr;
    const int direction = event->key() == Qt::Key_Left || event->key() == Qt::Key_Up ? -1 : 1;
    const bool isVertical = event->key() == Qt::Key_Up || event->key() == Qt::Key_Down;
    if (event->key() == Qt::Key_Left || event->key() == Qt::Key_Right) {
        panBy(direction * kPanPerNotch);
    } else if (isVertical && box && event->modifiers() & Qt::ControlModifier) {
        m_session.edit([&](Workspace& workspace) {
            auto& order = workspace.arrangement.order;
            if (const auto self = std::ranges::find(order, *m_currentLane);
                self != order.end() && self != (direction < 0 ? order.begin() : order.end() - 1))
                std::iter_swap(self, self + direction);
        });
    } else if (isVertical) {
        moveCursorLane(direction);
    } else if (event->key() == Qt::Key_Space && box) {
        clickName(*box, {}, Qt::ControlModifier);
    } else if (event->key() == Qt::Key_Return && box && box->shown->isHeading) {
        clickName(*box, {}, {});
    } else if (event->key() == Qt::Key_Return && box) {
        const auto marker = m_session.workspace().markers[0];
        const double x =
            marker && m_session.zoom().contains(*marker) ? m_layout.x(*marker) : m_layout.plot.center().x();
        click({x, box->row(0).first + 1}, event->modifiers());
    } else {
        QAbstractScrollArea::keyPressEvent(event);
    }
}

} // namespace tracefin
