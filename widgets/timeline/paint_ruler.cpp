#include "widgets/timeline/painting.h"

#include "widgets/common/theme.h"

#include <QObject>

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
    const Duration base = isNearOrigin || unit.length == 1s ? 0ns : floorTo(first, shared.length);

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
        const Unit& own = std::chrono::abs(tick - base) < shared.length || unit.length == 1s ? unit : shared;
        const QString label = QString("%1%2 %3")
                                  .arg(base != 0ns && tick >= base ? "+" : "")
                                  .arg(share(tick - base, own.length), 0, 'g', 13)
                                  .arg(own.name);
        if (x + 4 + painter.fontMetrics().horizontalAdvance(label) < layout.plot.right())
            painter.drawText(QRectF(x + 4, 0, 200, layout.ruler.height() / 2.0 + 2), Qt::AlignVCenter, label);
    }
    return ticks;
}

} // namespace tracefin
