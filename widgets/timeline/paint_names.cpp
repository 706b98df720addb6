#include "widgets/timeline/painting.h"

#include "widgets/common/icons.h"
#include "widgets/common/theme.h"
#include "widgets/timeline/lane_painter.h"

#include <QObject>

#include <bit>

namespace tracefin {
namespace {

/// What tells names apart, such as a pid, is at their ends. Headings start with what matters.
void drawName(QPainter& painter, const QRect& rect, const QString& text, Qt::TextElideMode elision)
{
    painter.drawText(rect, Qt::AlignVCenter | Qt::TextSingleLine | Qt::TextDontClip,
                     painter.fontMetrics().elidedText(text, elision, rect.width()));
}

/// A counter's scale, in one unit: "0.3 to 1.8 GHz".
QString remarkOn(const ShownLane& shown)
{
    const CounterSeries::Extent scale = scaleOf(shown.lane);
    if (shown.lane.counters.empty() || scale.empty())
        return tracefin::shown(shown.remark);
    const auto [low, high] = scale;
    const CounterSeries& series = *shown.lane.counters.front();
    const QString most = tracefin::shown(series.format(high));
    const double figure = most.section(' ', 0, 0).toDouble();
    const bool sharesUnit =
        figure != 0 && most.contains(' ') && std::abs(figure) < 999.5 && std::abs(low) <= std::abs(high);
    const QString least = sharesUnit ? QString::number(std::round(100 * low * figure / high) / 100, 'g', 3)
                                     : tracefin::shown(series.format(low));
    const QString rounded = sharesUnit ? QString::number(figure, 'g', 3) + ' ' + most.section(' ', 1) : most;
    return low == high ? most : QObject::tr("%1 to %2").arg(least, rounded);
}

void paintName(Canvas& canvas, const Scene& scene, const LaneBox& box)
{
    const Theme& theme = Theme::current();
    const ShownLane& shown = *box.shown;
    const Lane& lane = shown.lane;
    const Scope& scope = scene.scopes[shown.key.trace];
    QPainter& painter = canvas.painter();
    const int line = painter.fontMetrics().height();
    const QString remark = box.rect.height() >= 2 * line ? remarkOn(shown) : "";
    const bool spansPlot = shown.isHeading && shown.remark.empty();
    const int right = spansPlot ? box.rect.right() : scene.layout.plot.left() - 2;
    const int indent = shown.isInGroup && scene.layout.plot.left() > 8 * line ? 8 : 0;
    const int height = std::min(box.rect.height(), remark.isEmpty() ? 2 * line + 6 : line + 2);
    const QRect row(QPoint(indent + (shown.isChild ? 19 : 14), box.rect.top() + (remark.isEmpty() ? 0 : 1)),
                    QSize(1, height));

    QString title = tracefin::shown(lane.title);
    if (scene.workspace.traces().size() > 1 && !shown.isChild && !shown.isInGroup)
        title = QString("%1: %2").arg(shown.key.trace + 1).arg(title);
    painter.setPen(shown.isChild || isFilteredOut(lane, scope) ? theme.faintText : theme.text);
    if (shown.isHeading)
        painter.setFont(emboldened(smallFont()));
    drawName(painter, {row.topLeft(), QPoint(right, row.bottom())}, title,
             shown.isChild ? Qt::ElideRight : Qt::ElideLeft);
    if (shown.isHeading)
        painter.setFont(smallFont());
    painter.setPen(theme.faintText);
    if (!remark.isEmpty())
        drawName(painter,
                 {QPoint(std::min(std::max(right - painter.fontMetrics().horizontalAdvance(remark), 2),
                                  row.left()),
                         row.bottom()),
                  QPoint(right, row.bottom() + line)},
                 remark, Qt::ElideLeft);

    const bool isTask = lane.thread && !shown.isChild;
    if (isTask)
        painter.setPen(theme.colour({Ink::Task, raw(*lane.thread)},
                                    scene.workspace.traces()[shown.key.trace].document->threads()));
    if (shown.hasChildren)
        painter.drawText(QRect(indent + 1, row.top(), 13, row.height()), Qt::AlignCenter,
                         shown.style.folded ? "▸" : "▾");
    else if (isTask)
        canvas.fill({indent + 4, row.center().y() - 2, 6, 6}, painter.pen().color());
    if (!box.pin.isEmpty())
        iconOf(Icon::Pin).paint(&painter, box.pin, Qt::AlignCenter,
                                shown.style.pinned ? QIcon::Normal : QIcon::Disabled);
}

} // namespace

void paintNames(Canvas& canvas, const Scene& scene)
{
    const TimelineLayout& layout = scene.layout;
    canvas.painter().setFont(smallFont());
    const int line = canvas.painter().fontMetrics().height();
    // Of lanes that are lower than their names, every second, fourth or eighth is named.
    for (size_t thin = 0; const LaneBox& box : layout.boxes) {
        const auto stride =
            std::bit_ceil(static_cast<size_t>((line - 2) / std::max(box.rect.height(), 1)) + 1);
        thin = stride > 1 ? thin + 1 : 0;
        if (box.visible.isEmpty() || (stride > 1 && (thin - 1) % stride != 0))
            continue;
        LaneBox named = box;
        named.rect.setHeight(std::max(box.rect.height(), line - 2));
        canvas.setClip(stride > 1 ? QRect(0, layout.scrollTop, layout.plot.left(), layout.plot.height())
                                  : box.visible);
        if (stride > 1)
            canvas.fill({layout.plot.left() - 9, box.rect.top(), 8, box.rect.height() - 1},
                        Theme::current().grid);
        paintName(canvas, scene, named);
    }
}

} // namespace tracefin
