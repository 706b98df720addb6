// The ruler, and what is drawn over the lanes.

#include "widgets/timeline/painting.h"

#include "widgets/common/theme.h"

#include <QObject>
#include <QPainterPath>

namespace tracefin {
namespace {

constexpr double kLeastTickDistance = 95;

/// The smallest of 1, 2, 5, 10, 20 and so on nanoseconds that is at least `least`.
Duration roundStep(double least)
{
    for (int64_t decade = 1;; decade *= 10) {
        for (const int64_t step : {decade, 2 * decade, 5 * decade}) {
            if (static_cast<double>(step) >= least || decade == 1'000'000'000'000'000'000)
                return Duration(step);
        }
    }
}

Duration floorTo(Duration time, Duration step)
{
    return time - (time % step + step) % step;
}

/// The largest of s, ms, µs and ns that is no longer than `length`, with its number of decimals in seconds.
struct Unit {
    Duration length;
    const char* name;
    int decimals;
};
Unit unitFor(Duration length)
{
    return length >= 1s    ? Unit{1s, "s", 0}
           : length >= 1ms ? Unit{1ms, "ms", 3}
           : length >= 1us ? Unit{1us, "µs", 6}
                           : Unit{1ns, "ns", 9};
}

void paintFlag(QPainter& painter, double x, const TimelineLayout& layout, const QString& text,
               const QColor& colour, bool pointsLeft)
{
    const QString label = painter.fontMetrics().elidedText(text, Qt::ElideRight, 160);
    QRectF flag(x, layout.ruler.bottom() - painter.fontMetrics().height(),
                painter.fontMetrics().horizontalAdvance(label) + 8, painter.fontMetrics().height() + 1);
    if (pointsLeft ? x - flag.width() > layout.plot.left() : flag.right() > layout.plot.right())
        flag.moveRight(x + 1);
    painter.fillRect(flag, colour);
    painter.fillRect(QRectF(x, flag.top(), 1, layout.plot.bottom() + 1 - flag.top()), colour);
    painter.setPen(textOn(colour));
    painter.drawText(flag, Qt::AlignCenter, label);
}

} // namespace

Timestamp originOf(const Workspace& workspace)
{
    if (workspace.timeMode == TimeMode::FromMarkerA && workspace.markers[0])
        return *workspace.markers[0];
    return workspace.timeMode == TimeMode::FromStart || workspace.timeMode == TimeMode::FromMarkerA
               ? workspace.range().start
               : Timestamp{};
}

// The digits that all ticks share stand once, at the left; each tick has the rest: "4.345 s" and "+760 µs".
std::vector<double> paintRuler(Canvas& canvas, const Workspace& workspace, const TimelineLayout& layout)
{
    const Theme& theme = Theme::current();
    QPainter& painter = canvas.painter();
    canvas.fill(layout.ruler, theme.stripe);
    canvas.fill({0, layout.ruler.bottom(), layout.ruler.width(), 1}, theme.grid);
    painter.setFont(smallFont());

    const Timestamp origin = originOf(workspace);
    const TimeRange view = layout.viewport.range;
    const Duration step = roundStep(kLeastTickDistance * layout.viewport.nanosPerPixel());
    const Unit unit = unitFor(step < 10ms ? 5 * step : 1s);
    const Unit shared = unitFor(1000 * unit.length);
    const Duration first = view.start - origin;
    const bool isNearOrigin = std::chrono::abs(first) < 1000 * unit.length;
    const Duration base = isNearOrigin ? 0ns : floorTo(first, unit.length == 1s ? 100s : shared.length);

    const bool fromA = workspace.timeMode == TimeMode::FromMarkerA && workspace.markers[0];
    const QString from = origin == Timestamp{} && !fromA ? "" : fromA ? "A " : QObject::tr("start ");
    painter.setPen(theme.text);
    painter.drawText(QRect(0, 0, layout.plot.left() - 6, layout.ruler.height() / 2 + 2),
                     Qt::AlignRight | Qt::AlignVCenter,
                     from + (base == 0ns ? ""
                                         : (from.isEmpty() || base < 0ns ? "" : "+") +
                                               shown(formatSeconds(base, shared.decimals)) + " s"));
    painter.setPen(theme.faintText);
    std::vector<double> ticks;
    for (Duration tick = floorTo(first, step); tick <= view.end - origin; tick += step) {
        const double x = std::floor(layout.x(origin + tick));
        for (int part = 1; part < 5 && step >= 5ns; ++part) {
            if (const double minor = std::floor(layout.x(origin + tick + step / 5 * part));
                minor >= layout.plot.left())
                canvas.fill(minor, layout.ruler.bottom() - 3, minor + 1, layout.ruler.bottom(),
                            mixed(theme.faintText, theme.stripe, 0.5F).rgb());
        }
        if (x < layout.plot.left())
            continue;
        ticks.push_back(x);
        canvas.fill(x, 4, x + 1, layout.ruler.bottom(), mixed(theme.faintText, theme.stripe, 0.4F).rgb());
        // Past the next value of the shared digits, "+1.1 ms" reads better than "+1100 µs".
        const Unit& own = std::chrono::abs(tick - base) < shared.length ? unit : shared;
        const QString label = QString("%1%2 %3")
                                  .arg(base != 0ns && tick >= base ? "+" : "")
                                  .arg(share(tick - base, own.length), 0, 'g', 12)
                                  .arg(own.name);
        if (x + 4 + painter.fontMetrics().horizontalAdvance(label) < layout.plot.right())
            painter.drawText(QRectF(x + 4, 0, 200, layout.ruler.height() / 2.0 + 2), Qt::AlignVCenter, label);
    }
    return ticks;
}

void paintMarks(QPainter& painter, const Workspace& workspace, const TimelineLayout& layout)
{
    const Theme& theme = Theme::current();
    const auto isInView = [&](Timestamp time) {
        return time >= layout.viewport.range.start && time <= layout.viewport.range.end;
    };
    const auto xOf = [&](Timestamp time) {
        return std::min<double>(std::floor(layout.x(time)), layout.plot.right());
    };
    painter.setFont(smallFont());
    if (const auto& range = workspace.selectedRange; range && range->overlaps(layout.viewport.range)) {
        QColor wash = theme.accent;
        wash.setAlpha(36);
        painter.fillRect(QRectF(QPointF(std::max<double>(xOf(range->start), layout.plot.left()), 0),
                                QPointF(xOf(range->end), layout.plot.bottom() + 1)),
                         wash);
    }
    for (const Bookmark& bookmark : workspace.bookmarks) {
        if (isInView(bookmark.time))
            paintFlag(painter, xOf(bookmark.time), layout, "⚑ " + shown(bookmark.note),
                      theme.colour({Ink::Runnable}), false);
    }
    const auto& markers = workspace.markers;
    for (size_t index = 0; index < markers.size(); ++index) {
        if (markers[index] && isInView(*markers[index]))
            paintFlag(painter, xOf(*markers[index]), layout, index == 0 ? "A" : "B", theme.markers[index],
                      markers[1 - index] > markers[index]);
    }
}

void paintLinks(QPainter& painter, const Workspace& workspace, const TimelineLayout& layout, size_t trace,
                const std::vector<Link>& links)
{
    const Theme& theme = Theme::current();
    painter.save();
    painter.setClipRect(layout.plot);
    painter.setRenderHint(QPainter::Antialiasing);
    for (const Link& link : links) {
        const LaneBox* fromBox = layout.boxOf(trace, link.from);
        const LaneBox* toBox = layout.boxOf(trace, link.to);
        if (!fromBox || !toBox)
            continue;
        const auto pointOf = [&](const Place& place, const LaneBox& box) {
            return QPointF(layout.x(place.range.start + workspace.traces()[trace].offset),
                           (box.row(0).first + box.row(0).second) / 2);
        };
        const QPointF from = pointOf(link.from, *fromBox);
        const QPointF to = pointOf(link.to, *toBox);
        // The curve swings out to the left, so that it shows even beside a marker's line.
        QPainterPath path(from);
        path.cubicTo(from + QPointF(-16, (to.y() - from.y()) / 3),
                     to - QPointF(26, from.y() == to.y() ? 10 : 0), to - QPointF(5, 0));
        painter.strokePath(path, QPen(theme.base, 3.5));
        painter.strokePath(path, QPen(theme.text, 1.4));
        painter.setPen(QPen(theme.base, 0.8));
        painter.setBrush(theme.text);
        painter.drawEllipse(from, 3, 3);
        painter.drawPolygon(QPolygonF({to, to + QPointF(-8, -4), to + QPointF(-8, 4)}));
    }
    painter.restore();
}

} // namespace tracefin
