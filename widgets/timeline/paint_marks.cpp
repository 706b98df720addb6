// What is drawn over the ruler and the lanes: the wait, the selection, notes, markers and arrows.

#include "widgets/timeline/painting.h"

#include "model/view/finding_lanes.h"
#include "widgets/common/theme.h"

#include <QPainterPath>

namespace tracefin {
namespace {

constexpr int kWidestFlag = 160;

/// In the ruler's lower half, beside the line at `x`.
QRectF flagAt(double x, const TimelineLayout& layout, const QString& text, bool pointsLeft)
{
    const QFontMetrics metrics(smallFont());
    QRectF flag(x, layout.ruler.bottom() - metrics.height(), metrics.horizontalAdvance(text) + 8,
                metrics.height() + 1);
    if (pointsLeft ? x - flag.width() > layout.plot.left() : flag.right() > layout.plot.right())
        flag.moveRight(x + 1);
    return flag;
}

void paintFlag(QPainter& painter, const QRectF& flag, double x, const TimelineLayout& layout,
               const QString& text, const QColor& colour)
{
    painter.fillRect(flag, colour);
    painter.fillRect(QRectF(x, flag.top(), 1, layout.plot.bottom() + 1 - flag.top()), colour);
    painter.setPen(textOn(colour));
    painter.drawText(flag, Qt::AlignCenter, text);
}

double columnOf(Timestamp time, const TimelineLayout& layout)
{
    return std::clamp<double>(std::floor(layout.x(time)), layout.plot.left(), layout.plot.right());
}

bool isInView(Timestamp time, const TimelineLayout& layout)
{
    return time >= layout.viewport.range.start && time <= layout.viewport.range.end;
}

void paintWait(QPainter& painter, const Workspace& workspace, const TimelineLayout& layout)
{
    const FindingLanes* finding = workspace.findingLanes.get();
    const LaneBox* box = finding && finding->wait
                             ? layout.boxOf(LaneKey::of(finding->trace, *finding->wait->thread))
                             : nullptr;
    if (!box || box->visible.isEmpty())
        return;
    const TimeRange range = finding->wait->range.shifted(workspace.traces()[finding->trace].offset);
    if (!range.overlaps(layout.viewport.range))
        return;
    constexpr QRgb kWait = 0xd9380f;
    const QRectF bar = QRectF(QPointF(columnOf(range.start, layout), box->rect.top() + 1),
                              QPointF(columnOf(range.end, layout) + 1, box->rect.bottom())) &
                       box->visible;
    painter.fillRect(bar, QColor(kWait));
    painter.fillRect(bar, QBrush(mixed(kWait, Qt::white, 0.35F), Qt::BDiagPattern));
    painter.setFont(emboldened(smallFont()));
    const QString text = painter.fontMetrics().elidedText(shown(finding->waitCaption), Qt::ElideRight,
                                                          static_cast<int>(bar.width()) - 12);
    if (text.size() < 6 || bar.height() < painter.fontMetrics().height())
        return;
    const QRectF backing = painter.boundingRect(bar, Qt::AlignCenter, text).adjusted(-5, -1, 5, 1);
    painter.fillRect(backing & bar, QColor(kWait));
    painter.setPen(Qt::white);
    painter.drawText(bar, Qt::AlignCenter, text);
}

/// What is selected keeps its colours, and the rest fades.
void paintSelection(QPainter& painter, const Workspace& workspace, const TimelineLayout& layout)
{
    const Theme& theme = Theme::current();
    const std::set<LaneKey> selected(workspace.selectedLanes.begin(), workspace.selectedLanes.end());
    const auto& range = workspace.selectedRange;
    const int left = range ? static_cast<int>(columnOf(range->start, layout)) : 0;
    const int width = range ? static_cast<int>(columnOf(range->end, layout)) + 1 - left : 0;
    // Lanes that are not selected are pale already, as all that the scope leaves out.
    QRegion faded(selected.empty() ? layout.plot : QRect());
    QColor tint = theme.accent;
    tint.setAlpha(45);
    for (const LaneBox& box : selected.empty() ? std::span<const LaneBox>() : layout.boxes) {
        if (box.visible.isEmpty() ||
            (!selected.contains(box.shown->key) && !selected.contains(workspace.topOf(box.shown->key))))
            continue;
        faded += box.visible & layout.plot;
        painter.fillRect(QRect(0, box.visible.top(), layout.plot.left() - 1, box.visible.height()), tint);
    }
    QColor veil = theme.base;
    veil.setAlpha(165);
    for (const QRect& rect : range ? faded - QRect(left, 0, width, layout.plot.bottom() + 1) : QRegion())
        painter.fillRect(rect, veil);
}

void paintNote(QPainter& painter, const Bookmark& note, const QString& text, const TimelineLayout& layout)
{
    const QColor colour = mixed(Theme::current().text, Theme::current().base, 0.3F);
    const TimeRange range{note.time, note.time + note.length};
    if (!isInView(note.time, layout) && !range.overlaps(layout.viewport.range))
        return;
    const double left = columnOf(range.start, layout);
    const double right = columnOf(range.end, layout);
    const QString label = painter.fontMetrics().elidedText(
        text, Qt::ElideRight, std::max(static_cast<int>(right - left) - 8, kWidestFlag));
    // In the upper half, so that a note on the selection is clear of A and B.
    const QRectF flag = flagAt(left, layout, label, false).translated(0, -layout.ruler.height() / 2.0);
    if (note.length > 0ns) {
        painter.fillRect(QRectF(left, flag.bottom() - 2, right - left, 2), colour);
        painter.fillRect(QRectF(right, flag.top(), isInView(range.end, layout) ? 1 : 0,
                                layout.plot.bottom() + 1 - flag.top()),
                         colour);
    }
    paintFlag(painter, flag, left, layout, label, colour);
}

/// The distance from A to B, between their flags or beside them.
void paintBracket(QPainter& painter, Timestamp a, Timestamp b, const TimelineLayout& layout)
{
    const Theme& theme = Theme::current();
    const TimeRange range{std::min(a, b), std::max(a, b)};
    if (!range.overlaps(layout.viewport.range))
        return;
    const double left = columnOf(range.start, layout);
    const double right = columnOf(range.end, layout);
    const QString text = shown(formatDuration(range.length()));
    painter.setFont(emboldened(smallFont()));
    QRectF label = flagAt(0, layout, text + "    ", false).adjusted(0, 0, 0, -1);
    painter.fillRect(QRectF(left, std::round(label.center().y()), right - left, 1), theme.text);
    constexpr double kFlagWidth = 20;
    label.moveLeft(right - left > label.width() + 8 ? (left + right - label.width()) / 2
                   : right + kFlagWidth + label.width() < layout.plot.right()
                       ? right + kFlagWidth
                       : left - kFlagWidth - label.width());
    painter.fillRect(label, theme.stripe);
    painter.setPen(theme.text);
    painter.drawText(label, Qt::AlignCenter, text);
    painter.setFont(smallFont());
}

} // namespace

bool fitsFlag(const Bookmark& note)
{
    return QFontMetrics(smallFont()).horizontalAdvance("⚑ " + shown(note.note)) < kWidestFlag;
}

QRectF flagOf(size_t marker, const Workspace& workspace, const TimelineLayout& layout)
{
    const auto& markers = workspace.markers;
    return markers[marker] && isInView(*markers[marker], layout)
               ? flagAt(columnOf(*markers[marker], layout), layout, "A",
                        markers[1 - marker] > markers[marker])
               : QRectF();
}

void paintMarks(QPainter& painter, const Workspace& workspace, const TimelineLayout& layout,
                bool numbersNotes)
{
    paintWait(painter, workspace, layout);
    paintSelection(painter, workspace, layout);
    painter.setFont(smallFont());
    for (int number = 0; const Bookmark& note : workspace.bookmarks)
        paintNote(painter, note,
                  "⚑ " + (numbersNotes && !fitsFlag(note) ? QString::number(++number) : shown(note.note)),
                  layout);
    const auto& markers = workspace.markers;
    if (markers[0] && markers[1])
        paintBracket(painter, *markers[0], *markers[1], layout);
    for (size_t index = 0; index < markers.size(); ++index) {
        if (const QRectF flag = flagOf(index, workspace, layout); !flag.isEmpty())
            paintFlag(painter, flag, columnOf(*markers[index], layout), layout, index == 0 ? "A" : "B",
                      Theme::current().markers[index]);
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
        // A task whose lane is out of sight is shown on its CPU.
        const auto boxOf = [&](const Place& place) {
            const LaneBox* own = layout.boxOf(trace, place);
            const LaneBox* cpu =
                own && own->visible.isEmpty() ? layout.boxOf(trace, {.cpu = place.cpu}) : nullptr;
            return cpu && !cpu->visible.isEmpty() ? cpu : own;
        };
        const LaneBox* fromBox = boxOf(link.from);
        const LaneBox* toBox = boxOf(link.to);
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
