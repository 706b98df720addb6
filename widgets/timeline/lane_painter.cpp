#include "widgets/timeline/lane_painter.h"

#include "model/base/text.h"
#include "model/calls/calls.h"
#include "model/view/finding_lanes.h"
#include "model/view/picking.h"

#include <QCoreApplication>

namespace tracefin {
namespace {

constexpr double kNarrowestCaptioned = 36;
constexpr double kNarrowestPatterned = 8;
/// Of a row's height, so that one short spike can be seen.
constexpr float kLeastFill = 1.0F / 6;

class LanePainter {
    Q_DECLARE_TR_FUNCTIONS(LanePainter)

public:
    LanePainter(Canvas& canvas, const Scene& scene, const LaneBox& box, TaskColours& colours)
        : m_canvas(canvas),
          m_colours(colours),
          m_layout(scene.layout),
          m_box(box),
          m_lane(box.shown->lane),
          m_trace(scene.workspace.traces()[box.shown->key.trace]),
          m_scope(scene.scopes[box.shown->key.trace]),
          m_left(scene.layout.plot.left()),
          m_hovered(scene.hovered && scene.hovered->trace == box.shown->key.trace && !m_lane.thread
                        ? scene.hovered->thread
                        : std::nullopt),
          m_isDim(isFilteredOut(m_lane, m_scope))
    {
    }

    void paintPixels(const LaneSketch& sketch) const
    {
        if (m_lane.baselineLegend) {
            const auto [top, bottom] = m_box.row(0);
            const double middle = std::round((top + bottom) / 2);
            m_canvas.fill(x(m_lane.baseline.start), middle, baselineEnd(), middle + 1,
                          mixed(m_theme.faintText, m_theme.base, 0.5F).rgb());
        }
        for (size_t first = 0, end = 0; first < m_lane.layers.size(); first = end) {
            while (end < m_lane.layers.size() && m_lane.layers[end].depth == m_lane.layers[first].depth)
                ++end;
            paintStack(first, end, sketch);
        }
        paintTicks(sketch.ticks);
    }

    void paintRest(const LaneSketch& sketch) const
    {
        if (m_lane.baselineLegend && m_box.rect.height() > kLowestCaptioned)
            captionBaseline(sketch);
        for (size_t index = 0; index < m_lane.layers.size(); ++index) {
            Neighbour previous;
            for (const Span& bar : sketch.layers[index].bars)
                paintBar(m_lane.layers[index], bar, previous);
        }
        paintCounters(sketch.counters);
        // Over everything else, since nothing in a gap can be trusted.
        if (m_lane.hasTicks && m_lane.cpu)
            paintGaps();
    }

private:
    struct Neighbour {
        double right = -1;
        Look look;
        QColor colour;
    };

    double x(Timestamp own) const
    {
        return std::clamp<double>(m_layout.x(own + m_trace.offset), m_left - 2, m_layout.plot.right() + 3);
    }
    double baselineEnd() const
    {
        return x(std::min(m_lane.baseline.end, m_trace.document->trace().range().end));
    }
    static float fillOf(const SpanSketch::Column& column)
    {
        return column.longest < 0 ? 0 : std::clamp<float>(column.busy, kLeastFill, 1);
    }

    bool isPale(Look look) const
    {
        return m_isDim ||
               (m_scope.threads && !m_lane.thread &&
                (look.ink == Ink::Task ? !m_scope.has(ThreadId{look.key}) : m_lane.cpu.has_value()));
    }
    QRgb colourOf(Look look) const
    {
        const QRgb colour = m_colours.of(look);
        return isPale(look) ? m_theme.dimmed(colour).rgb()
               : m_isPath   ? mixed(colour, m_theme.base, 0.3F).rgb()
                            : colour;
    }
    bool isHovered(Look look) const { return look.ink == Ink::Task && m_hovered == ThreadId{look.key}; }

    /// Layers of one depth are stacked, the last at the bottom: running time, then waiting time on top of it.
    void paintStack(size_t first, size_t end, const LaneSketch& sketch) const
    {
        std::vector<float> totals;
        for (size_t index = first; index < end; ++index) {
            const auto& columns = sketch.layers[index].columns;
            totals.resize(std::max(totals.size(), columns.size()));
            for (size_t pixel = 0; pixel < columns.size(); ++pixel)
                totals[pixel] += fillOf(columns[pixel]);
        }
        // A span that stands alone is stretched to the full height, since it is no measure of load.
        constexpr size_t kWidestLone = 3;
        constexpr size_t kLoneMargin = 3;
        std::vector<float> scales(totals.size(), 1);
        for (size_t pixel = 0, lastEnd = 0; pixel < totals.size(); ++pixel) {
            const size_t start = pixel;
            while (pixel < totals.size() && totals[pixel] > 0)
                ++pixel;
            if (pixel == start)
                continue;
            const auto after = std::span(totals).subspan(pixel, std::min(kLoneMargin, totals.size() - pixel));
            const bool isLone = pixel - start <= kWidestLone &&
                                (lastEnd == 0 || start - lastEnd >= kLoneMargin) &&
                                std::ranges::all_of(after, [](float total) { return total == 0; });
            for (size_t own = start; own < pixel && isLone; ++own)
                scales[own] = 1 / totals[own];
            lastEnd = pixel;
        }
        std::vector<float> bases(totals.size());
        for (size_t index = end; index-- > first;)
            paintColumns(m_lane.layers[index], sketch.layers[index].columns, scales, bases);
    }

    void paintColumns(const SpanLayer& layer, const std::vector<SpanSketch::Column>& columns,
                      const std::vector<float>& scales, std::vector<float>& bases) const
    {
        const auto [top, bottom] = m_box.row(layer.depth);
        std::optional<uint32_t> label;
        QRgb colour = 0;
        Look last;
        bool isLit = false;
        for (size_t pixel = 0; pixel < columns.size(); ++pixel) {
            if (columns[pixel].longest < 0)
                continue;
            if (std::exchange(label, columns[pixel].label) != columns[pixel].label) {
                // A task's own lane has a label for each CPU, but one look.
                if (const Look look = layer.legend->look(*label);
                    colour == 0 || look.ink != last.ink || look.key != last.key) {
                    isLit = isHovered(last = look);
                    colour = isLit ? m_theme.text.rgb() : colourOf(look);
                }
            }
            const float fill = isLit ? 1 : fillOf(columns[pixel]) * scales[pixel];
            const double base = std::max(bottom - (bottom - top) * bases[pixel], top + 1);
            m_canvas.fillColumn(m_left + static_cast<int>(pixel),
                                std::max(base - std::max((bottom - top) * fill, 1.0), top), base, colour);
            bases[pixel] += fill;
        }
    }

    /// Two tasks that follow each other may have names that give one colour, or the same name.
    static bool looksAlike(const QColor& one, const QColor& other)
    {
        constexpr int kLeastDistance = 45;
        return std::abs(one.red() - other.red()) + std::abs(one.green() - other.green()) +
                   std::abs(one.blue() - other.blue()) <
               kLeastDistance;
    }

    void paintBar(const SpanLayer& layer, const Span& span, Neighbour& previous) const
    {
        const auto [top, bottom] = m_box.row(layer.depth);
        const double left = std::round(x(span.start));
        const double right = std::round(x(span.end()));
        const Look look = layer.legend->look(span.label);
        QColor colour = colourOf(look);

        if (look.ink == Ink::Task && !isPale(look) && left <= previous.right + 1 &&
            look.key != previous.look.key && looksAlike(colour, previous.colour))
            colour = colour.lightness() > 140 ? colour.darker(130) : colour.lighter(140);
        previous = {right, look, colour};
        // The gap keeps neighbours of one colour apart.
        const QRectF bar(QPointF(left, top), QPointF(right - (right - left > 6 ? 1 : 0), bottom));
        m_canvas.fill(bar.left(), top, bar.right(), bottom, colour.rgb());
        const Qt::BrushStyle pattern =
            bar.width() >= kNarrowestPatterned ? Theme::pattern(look.ink) : Qt::NoBrush;
        if (pattern != Qt::NoBrush)
            m_canvas.painter().fillRect(bar, QBrush(mixed(colour, m_theme.base, 0.55F), pattern));
        if (isHovered(look)) {
            for (const double edge : {top, bottom - 2})
                m_canvas.fill(bar.left(), edge, bar.right(), edge + 2, m_theme.text.rgb());
        }
        if (bar.width() >= kNarrowestCaptioned && bar.height() >= kLowestCaptioned)
            m_canvas.caption(bar, shown(layer.legend->caption(span)),
                             isPale(look) ? m_theme.faintText : textOn(colour),
                             pattern == Qt::NoBrush ? QColor() : colour);
    }

    void captionBaseline(const LaneSketch& sketch) const
    {
        const auto [top, bottom] = m_box.row(0);
        const Timestamp traceEnd = m_trace.document->trace().range().end;
        if (m_lane.baseline.end != kMaxTime)
            m_canvas.caption({baselineEnd(), top, 54, bottom - top}, tr("× dead"), m_theme.faintText);

        constexpr int kProbeStep = 120;
        const bool isCrowded =
            std::ranges::any_of(sketch.layers, [](const SpanSketch& each) { return each.bars.size() > 100; });
        for (double probe = m_left + kProbeStep / 2.0; probe < m_layout.plot.right() && !isCrowded;
             probe += kProbeStep) {
            const auto rest = baselineAt(m_lane, m_layout.time(probe) - m_trace.offset, traceEnd);
            if (!rest || x(rest->end()) - x(rest->start) < kProbeStep)
                continue;
            m_canvas.caption({QPointF(x(rest->start), top), QPointF(x(rest->end()), bottom)},
                             shown(m_lane.baselineLegend->caption(*rest)), m_theme.faintText, m_theme.base);
            probe = x(rest->end());
        }
    }

    /// In a lane that has nothing else to show, ticks take the colour of their type; samples take their
    /// task's.
    void paintTicks(const std::vector<Tick>& ticks) const
    {
        const double bottom = m_box.rect.bottom();
        const Document& document = *m_trace.document;
        const bool isColoured = m_lane.layers.empty() && !ticks.empty();
        const auto calls = isColoured ? document.shared<Calls>() : nullptr;
        const bool isByTask = calls && !calls->sampleSets.empty();
        const auto keyOf = [&](const Tick& tick) {
            return std::pair(tick.state, !isColoured || tick.state != Tick::Kept ? 0
                                         : isByTask                              ? slot(tick.pid)
                                                                                 : slot(tick.type));
        };
        for (auto run = ticks.begin(); run != ticks.end();) {
            const auto end =
                std::find_if(run, ticks.end(), [&](const Tick& tick) { return keyOf(tick) != keyOf(*run); });
            const auto left = static_cast<double>(m_left + (run - ticks.begin()));
            if (run->state != Tick::None) {
                const bool isIdle = isByTask && run->pid == kIdlePid;
                const QColor colour =
                    run->state == Tick::FilteredOut || isIdle ? m_theme.grid
                    : !isColoured
                        ? mixed(m_theme.faintText, m_theme.base, 0.25F)
                        : Theme::colourOfName(
                              isByTask ? document.taskName(run->pid, m_layout.time(left) - m_trace.offset)
                                       : document.trace().schema()[run->type].name());
                m_canvas.fill(left, bottom - m_box.tickHeight + 2,
                              static_cast<double>(m_left + (end - ticks.begin())), bottom, colour.rgb());
            }
            run = end;
        }
    }

    void paintGaps() const
    {
        const Trace& trace = m_trace.document->trace();
        const TimeRange view = m_layout.viewport.range.shifted(-m_trace.offset);
        for (size_t index = 0; index < trace.streams().size(); ++index) {
            const auto& gaps = trace.streams()[index].gaps;
            if (trace.cpuOf(static_cast<StreamId>(index)) != m_lane.cpu)
                continue;
            for (auto gap = std::ranges::lower_bound(gaps, view.start, {},
                                                     [](const Gap& each) { return each.range.end; });
                 gap != gaps.end() && gap->range.start <= view.end; ++gap) {
                paintGap(*gap);
                // Thousands of gaps may share a pixel.
                const Timestamp nextPixel =
                    m_layout.time(x(std::min(gap->range.end, view.end)) + 1) - m_trace.offset;
                gap = std::ranges::lower_bound(gap + 1, gaps.end(), nextPixel, {},
                                               [](const Gap& each) { return each.range.end; }) -
                      1;
            }
        }
    }

    void paintGap(const Gap& gap) const
    {
        const TimeRange range = gap.range.clippedTo(m_trace.document->trace().range());
        QRectF box(QPointF(std::floor(x(range.start)), m_box.row(0).first),
                   QPointF(std::ceil(x(range.end)), m_box.rect.bottom()));
        box.setWidth(std::max(box.width(), 2.0));
        const QColor ink = m_trace.isPreview || gap.isUnloaded ? m_theme.faintText : m_theme.alarm;
        const QColor tint = mixed(ink, m_theme.base, box.width() > 4 ? 0.85F : 0);
        m_canvas.fill(box.left(), box.top(), box.right(), box.bottom(), tint.rgb());
        m_canvas.painter().fillRect(box, QBrush(mixed(ink, m_theme.base, 0.55F), Qt::DiagCrossPattern));
        const QString text =
            gap.lostEvents ? tr("%1 events lost").arg(shown(withCommas(*gap.lostEvents))) : tr("events lost");
        m_canvas.caption(box,
                         m_trace.isPreview ? tr("loading")
                         : gap.isUnloaded  ? tr("not loaded")
                                           : text,
                         ink, tint);
    }

    void paintCounters(const std::vector<std::vector<CounterSeries::Extent>>& sketches) const
    {
        if (sketches.empty())
            return;
        const CounterSeries::Extent scale = scaleOf(m_lane);
        QPainter& painter = m_canvas.painter();
        // Several counters are named in a row of their own, above the curves.
        const double top = m_box.rect.top() + 4 + (sketches.size() > 1 ? painter.fontMetrics().height() : 0);
        const double bottom = m_box.rect.bottom() - 1;
        const auto y = [&](double value) {
            const double height = scale.high > scale.low ? (value - scale.low) / (scale.high - scale.low)
                                  : value == 0           ? 0
                                                         : 0.5;
            return std::round(bottom - 2 - (bottom - 2 - top) * height);
        };
        const double last = x(m_trace.document->trace().range().end) - m_left;

        for (size_t index = 0; index < sketches.size(); ++index) {
            // What hangs under a CPU should not outshine its tasks.
            const QColor line = mixed(colourOf({Ink::Keyed, static_cast<uint32_t>(3 + 2 * index)}),
                                      m_theme.base, m_box.shown->isChild && m_lane.cpu ? 0.35F : 0);
            const QRgb area = mixed(line, m_theme.base, 0.75F).rgb();
            for (size_t pixel = 0; pixel < sketches[index].size() && static_cast<double>(pixel) <= last;
                 ++pixel) {
                const double left = m_left + static_cast<double>(pixel);
                if (const auto extent = sketches[index][pixel]; !extent.empty()) {
                    m_canvas.fill(left, y(extent.low), left + 1, sketches.size() == 1 ? bottom : 0, area);
                    m_canvas.fill(left, y(extent.high) - 1, left + 1, y(extent.low) + 1, line.rgb());
                }
            }
        }
        QRect text(m_left + 4, m_box.rect.top() + 1, m_layout.plot.width() - 8, m_box.rect.height() - 2);
        for (size_t index = sketches.size(); index-- > 0 && sketches.size() > 1;) {
            const QString name = "■ " + shown(m_lane.counters[index]->name);
            painter.setPen(m_theme.colour({Ink::Keyed, static_cast<uint32_t>(3 + 2 * index)}));
            painter.drawText(text, Qt::AlignTop | Qt::AlignRight, name);
            text.setRight(text.right() - painter.fontMetrics().horizontalAdvance(name) - 12);
        }
    }

    Canvas& m_canvas;
    TaskColours& m_colours;
    const Theme& m_theme = Theme::current();
    const TimelineLayout& m_layout;
    const LaneBox& m_box;
    const Lane& m_lane;
    const OpenTrace& m_trace;
    const Scope& m_scope;
    int m_left;
    std::optional<ThreadId> m_hovered;
    bool m_isDim;
    bool m_isPath = m_box.shown->key.id == kPathLaneId;
};

} // namespace

void paintLanePixels(Canvas& canvas, const Scene& scene, const LaneBox& box, const LaneSketch& sketch,
                     TaskColours& colours)
{
    LanePainter(canvas, scene, box, colours).paintPixels(sketch);
}

void paintLaneRest(Canvas& canvas, const Scene& scene, const LaneBox& box, const LaneSketch& sketch,
                   TaskColours& colours)
{
    LanePainter(canvas, scene, box, colours).paintRest(sketch);
}

} // namespace tracefin
