#include "widgets/timeline/timeline.h"

#include "model/query/event_details.h"
#include "widgets/common/theme.h"
#include "widgets/session/menus.h"

#include <QApplication>
#include <QMenu>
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
    return box && std::abs(point.y() - box->rect.bottom()) <= 2 ? box : nullptr;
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

void Timeline::mousePressEvent(QMouseEvent* event)
{
    const QPointF point = event->position();
    const LaneBox* edge = edgeAt(point);
    if (const LaneBox* box = edge ? edge : m_layout.boxAt(point.y()); box || point.x() < m_layout.plot.left())
        m_currentLane = box ? std::optional(box->shown->key) : std::nullopt;
    m_pressedAt = point;
    m_pressedTime = m_layout.time(point.x());
    m_hasMoved = false;
    if (event->button() == Qt::MiddleButton)
        m_drag = Drag::Pan;
    else if (event->button() == Qt::LeftButton)
        m_drag = edge ? Drag::ResizeLane : point.x() < m_layout.plot.left() ? Drag::MoveLane : Drag::Range;
    else if (event->button() == Qt::BackButton || event->button() == Qt::ForwardButton)
        m_session.step(event->button() == Qt::BackButton ? -1 : 1);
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
    } else if (const LaneBox* box =
                   m_drag == Drag::ResizeLane && m_currentLane ? m_layout.boxOf(*m_currentLane) : nullptr) {
        const int height =
            std::max(static_cast<int>(point.y()) - box->rect.top(), TimelineLayout::kLowestLane);
        restyle(*m_currentLane, [&](LaneStyle& style) { style.height = height; }, "resize");
    }
    viewport()->setCursor(m_drag == Drag::Pan                           ? Qt::ClosedHandCursor
                          : m_drag == Drag::ResizeLane || edgeAt(point) ? Qt::SplitVCursor
                                                                        : Qt::ArrowCursor);
    viewport()->update();
}

void Timeline::mouseReleaseEvent(QMouseEvent* event)
{
    if (m_hasMoved)
        finishDrag(event->position());
    else if (m_drag == Drag::Range || m_drag == Drag::MoveLane)
        click(event->position(), event->modifiers().testFlag(Qt::ShiftModifier));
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
        if (from) {
            const size_t trace = from->shown->key.trace;
            m_session.explain(trace, {range.shifted(-m_session.traces()[trace].offset),
                                      from->shown->lane.thread, from->shown->lane.cpu});
        }
        m_session.edit([&](Workspace& workspace) {
            workspace.selectedRange = range;
            workspace.markers = {range.start, range.end};
        });
    } else if (m_drag == Drag::MoveLane && from) {
        const auto next = std::ranges::find_if(m_layout.boxes, [&](const LaneBox& box) {
            return !box.shown->isChild && box.rect.center().y() > point.y();
        });
        const auto before = next == m_layout.boxes.end() ? std::nullopt : std::optional(next->shown->key);
        m_session.edit([&](Workspace& workspace) { workspace.move(*m_currentLane, before); });
    }
}

void Timeline::click(QPointF point, bool setsB)
{
    const Hit hit = hitAt(point);
    if (point.x() < m_layout.plot.left()) {
        if (hit.box && hit.box->shown->hasChildren && point.x() < 18)
            restyle(*m_currentLane, [](LaneStyle& style) { style.folded = !style.folded; });
        return;
    }
    const auto lane = hit.box ? std::optional(hit.box->shown->key) : std::nullopt;
    if (hit.event) {
        m_session.selectEvent(*hit.event, setsB ? 1 : 0);
    } else {
        const Timestamp time = m_layout.time(point.x());
        m_session.edit([&](Workspace& workspace) { workspace.markers[setsB ? 1 : 0] = time; });
        Q_EMIT m_session.timeWanted(time);
    }
    if (hit.span && !setsB)
        m_session.selectSpan(*lane, *hit.span, hit.event);
}

void Timeline::mouseDoubleClickEvent(QMouseEvent* event)
{
    const Hit hit = hitAt(event->position());
    if (hit.span) {
        const LaneKey lane = hit.box->shown->key;
        const TimeRange range = hit.span->span.range().shifted(m_session.traces()[lane.trace].offset);
        m_session.edit([&](Workspace& workspace) { workspace.markers = {range.start, range.end}; });
        m_session.selectSpan(lane, *hit.span, hit.event);
    } else if (hit.box && event->position().x() < m_layout.plot.left()) {
        restyle(LaneKey(hit.box->shown->key), [](LaneStyle& style) { style.folded = !style.folded; });
    }
}

void Timeline::restyle(const LaneKey& lane, const std::function<void(LaneStyle&)>& change,
                       const char* gesture)
{
    m_session.edit([&](Workspace& workspace) { change(workspace.arrangement.styles[lane]); }, gesture);
}

void Timeline::contextMenuEvent(QContextMenuEvent* event)
{
    const LaneBox* current = event->reason() == QContextMenuEvent::Keyboard && m_currentLane
                                 ? m_layout.boxOf(*m_currentLane)
                                 : nullptr;
    const Hit hit = current ? Hit{current} : hitAt(event->pos());
    if (!hit.box)
        return;
    const ShownLane& lane = *hit.box->shown;
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    const Look look = hit.span ? hit.span->legend->look(hit.span->span.label) : Look();
    const auto thread = look.ink == Ink::Task ? ThreadId{look.key} : lane.lane.thread;
    if (hit.event && !hit.span) {
        addEventActions(*menu, m_session, *hit.event);
    } else {
        if (thread)
            addTaskActions(*menu, m_session, lane.key.trace, *thread);
        if (lane.lane.cpu)
            addCpuActions(*menu, m_session, *lane.lane.cpu);
    }
    menu->addSeparator();
    addLaneActions(*menu, lane);
    connect(&m_session, &Session::tracesChanged, menu, &QMenu::close);
    menu->popup(event->globalPos());
}

void Timeline::addLaneActions(QMenu& menu, const ShownLane& lane)
{
    const auto add = [&](const QString& text, const std::function<void(LaneStyle&)>& change) {
        menu.addAction(text, [this, key = lane.key, change] { restyle(key, change); });
    };
    if (!lane.isChild)
        add(lane.style.pinned ? tr("Unpin Lane") : tr("Pin Lane to Top"),
            [](LaneStyle& style) { style.pinned = !style.pinned; });
    if (lane.hasChildren)
        add(lane.style.folded ? tr("Unfold Lane") : tr("Fold Lane"),
            [](LaneStyle& style) { style.folded = !style.folded; });
    add(tr("Make Lane Taller"), [height = m_layout.boxOf(lane.key)->rect.height()](LaneStyle& style) {
        style.height = std::min(2 * height, 4000);
    });
    if (lane.style.height > 0)
        add(tr("Reset Height"), [](LaneStyle& style) { style.height = 0; });
    const auto& lanes = m_session.lanes();
    const auto host = std::find_if(lanes.rbegin() + (&lanes.back() - &lane) + 1, lanes.rend(),
                                   [](const ShownLane& each) { return !each.lane.counters.empty(); });
    if (lane.lane.counters.size() == 1 && host != lanes.rend())
        add(tr("Share a Lane with %1").arg(menuText(host->lane.counters.front()->name)),
            [key = host->key](LaneStyle& style) { style.sharesWith = key; });
    if (lane.lane.counters.size() > 1) {
        menu.addAction(tr("Separate the Counters"), [this, key = lane.key] {
            m_session.edit([&](Workspace& workspace) {
                for (auto& [each, style] : workspace.arrangement.styles)
                    style.sharesWith = style.sharesWith == key ? std::nullopt : style.sharesWith;
            });
        });
    }
    menu.addAction(tr("Hide Lane"), [this, key = lane.key] {
        m_session.edit([&](Workspace& workspace) { workspace.hide(key); });
    });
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
    } else if (event->key() == Qt::Key_Return && box) {
        const auto marker = m_session.workspace().markers[0];
        const double x =
            marker && m_session.zoom().contains(*marker) ? m_layout.x(*marker) : m_layout.plot.center().x();
        click({x, box->row(0).first + 1}, event->modifiers().testFlag(Qt::ShiftModifier));
    } else {
        QAbstractScrollArea::keyPressEvent(event);
    }
}

} // namespace tracefin
