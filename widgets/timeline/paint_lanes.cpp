#include "widgets/timeline/painting.h"

#include "model/base/parallel.h"
#include "model/base/text.h"
#include "model/view/picking.h"
#include "widgets/common/theme.h"

#include <QCoreApplication>

namespace tracefin {
namespace {

constexpr double kNarrowestCaptioned = 36;
constexpr double kNarrowestPatterned = 8;
/// Of a row's height, so that one short spike can be seen.
constexpr float kLeastFill = 1.0F / 6;

struct LaneSketch {
    std::vector<SpanSketch> layers;
    std::vector<std::vector<CounterSeries::Extent>> counters;
    std::vector<Tick> ticks;
};

LaneSketch sketchOf(const Scene& scene, const LaneBox& box)
{
    const Lane& lane = box.shown->lane;
    const size_t trace = box.shown->key.trace;
    const Viewport viewport = scene.layout.viewport.shifted(-scene.workspace.traces()[trace].offset);
    LaneSketch sketch;
    for (const SpanLayer& layer : lane.layers) {
        // Of very deep stacks, only one level for each row of pixels can be seen.
        const auto [top, bottom] = box.row(layer.depth);
        const bool canBeSeen =
            std::round(bottom) > std::round(top) && bottom > box.visible.top() && top <= box.visible.bottom();
        sketch.layers.push_back(canBeSeen ? sketchSpans(*layer.spans, viewport) : SpanSketch());
    }
    for (const auto& series : lane.counters)
        sketch.counters.push_back(sketchCounter(*series, viewport));
    if (lane.hasTicks)
        sketch.ticks = sketchTicks(*scene.workspace.traces()[trace].document,
                                   *scene.events.parts()[trace].selection, lane, viewport);
    return sketch;
}

class LanePainter {
    Q_DECLARE_TR_FUNCTIONS(LanePainter)

public:
    LanePainter(Canvas& canvas, const Scene& scene, const LaneBox& box)
        : m_canvas(canvas),
          m_layout(scene.layout),
          m_box(box),
          m_lane(box.shown->lane),
          m_trace(scene.workspace.traces()[box.shown->key.trace]),
          m_scope(scene.scopes[box.shown->key.trace]),
          m_left(scene.layout.plot.left()),
          m_isDim((m_lane.cpu && !m_scope.has(*m_lane.cpu)) ||
                  (m_lane.thread && !m_scope.has(*m_lane.thread)))
    {
    }

    void paintName(bool namesTrace) const
    {
        const ShownLane& shown = *m_box.shown;
        const QRect rect(0, m_box.rect.top(), m_left - 6, std::min(m_box.rect.height(), 36));
        QPainter& painter = m_canvas.painter();
        QFont font = shown.isChild || rect.height() < 18 ? smallFont() : QFont();
        if (QFontMetrics(font).height() > rect.height() + 4)
            font.setPixelSize(std::max(rect.height(), 1));
        painter.setFont(font);
        painter.setPen(shown.isChild || m_isDim ? m_theme.faintText : m_theme.text);
        QString title = tracefin::shown(m_lane.title);
        if (namesTrace && !shown.isChild)
            title = QString("%1: %2").arg(shown.key.trace + 1).arg(title);
        const QRect text = rect.adjusted(shown.isChild ? 28 : 18, 0, 0, 0);
        painter.drawText(text, Qt::AlignVCenter | Qt::TextSingleLine,
                         painter.fontMetrics().elidedText(title, Qt::ElideMiddle, text.width()));
        painter.setPen(m_theme.faintText);
        if (shown.hasChildren)
            painter.drawText(QRect(2, rect.top(), 15, rect.height()), Qt::AlignCenter,
                             shown.style.folded ? "▸" : "▾");
        else if (m_lane.thread && !shown.isChild && rect.height() > 12)
            m_canvas.fill({6, rect.center().y() - 3, 7, 7}, m_theme.colour({Ink::Task, raw(*m_lane.thread)}));
        if (shown.style.pinned)
            m_canvas.fill({0, m_box.rect.top(), 2, m_box.rect.height()}, m_theme.accent);
    }

    /// All that takes nothing but `fill`, which is most of the work.
    void paintPixels(const LaneSketch& sketch) const
    {
        if (m_lane.baselineLegend) {
            const auto [top, bottom] = m_box.row(0);
            const double middle = std::round((top + bottom) / 2);
            m_canvas.fill(x(m_lane.baseline.start), middle, baselineEnd(), middle + 1,
                          mixed(m_theme.faintText, m_theme.base, 0.5F).rgb());
        }
        // Layers of one depth are stacked, the last at the bottom: running time, then waiting time on top of
        // it.
        std::vector<float> stacked;
        std::vector<std::vector<float>> bases(m_lane.layers.size());
        for (size_t index = m_lane.layers.size(); index-- > 0;) {
            if (index + 1 == m_lane.layers.size() ||
                m_lane.layers[index + 1].depth != m_lane.layers[index].depth)
                stacked.assign(static_cast<size_t>(m_layout.plot.width()), 0);
            if (!sketch.layers[index].columns.empty())
                bases[index] = stacked;
            for (size_t pixel = 0; pixel < sketch.layers[index].columns.size(); ++pixel)
                stacked[pixel] += fillOf(sketch.layers[index].columns[pixel]);
        }
        for (size_t index = 0; index < m_lane.layers.size(); ++index)
            paintColumns(m_lane.layers[index], sketch.layers[index].columns, bases[index]);
        paintTicks(sketch.ticks);
    }

    void paintRest(const LaneSketch& sketch) const
    {
        if (m_lane.baselineLegend)
            captionBaseline(sketch);
        for (size_t index = 0; index < m_lane.layers.size(); ++index) {
            for (const Span& bar : sketch.layers[index].bars)
                paintBar(m_lane.layers[index], bar);
        }
        paintCounters(sketch.counters);
        // Over everything else, since nothing in a gap can be trusted.
        if (m_lane.hasTicks && m_lane.cpu)
            paintGaps();
    }

private:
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

    QColor colourOf(Look look) const
    {
        const bool isDim =
            m_isDim || (m_scope.threads && !m_lane.thread &&
                        (look.ink == Ink::Task ? !m_scope.has(ThreadId{look.key}) : m_lane.cpu.has_value()));
        return isDim ? m_theme.dimmed(m_theme.colour(look)) : m_theme.colour(look);
    }

    void paintColumns(const SpanLayer& layer, const std::vector<SpanSketch::Column>& columns,
                      const std::vector<float>& bases) const
    {
        const auto [top, bottom] = m_box.row(layer.depth);
        std::optional<uint32_t> label;
        QRgb colour = 0;
        for (size_t pixel = 0; pixel < columns.size(); ++pixel) {
            if (columns[pixel].longest < 0)
                continue;
            if (std::exchange(label, columns[pixel].label) != columns[pixel].label)
                colour = colourOf(layer.legend->look(*label)).rgb();
            const double left = m_left + static_cast<double>(pixel);
            const double base = bottom - (bottom - top) * bases[pixel];
            m_canvas.fill(left, std::max(base - std::max((bottom - top) * fillOf(columns[pixel]), 1.0), top),
                          left + 1, base, colour);
        }
    }

    void paintBar(const SpanLayer& layer, const Span& span) const
    {
        const auto [top, bottom] = m_box.row(layer.depth);
        const double left = std::round(x(span.start));
        const double right = std::round(x(span.end()));
        const Look look = layer.legend->look(span.label);
        const QColor colour = colourOf(look);
        // The gap keeps neighbours of one colour apart.
        const QRectF bar(QPointF(left, top), QPointF(right - (right - left > 6 ? 1 : 0), bottom));
        m_canvas.fill(bar.left(), top, bar.right(), bottom, colour.rgb());
        const Qt::BrushStyle pattern =
            bar.width() >= kNarrowestPatterned ? Theme::pattern(look.ink) : Qt::NoBrush;
        if (pattern != Qt::NoBrush)
            m_canvas.painter().fillRect(bar, QBrush(mixed(colour, m_theme.base, 0.55F), pattern));
        if (bar.width() >= kNarrowestCaptioned)
            m_canvas.caption(bar, shown(layer.legend->caption(span)),
                             colour == m_theme.colour(look) ? textOn(colour) : m_theme.faintText,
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

    void paintTicks(const std::vector<Tick>& ticks) const
    {
        const double bottom = m_box.rect.bottom();
        const std::array<QRgb, 3> colours{0, m_theme.grid.rgb(),
                                          mixed(m_theme.faintText, m_theme.base, 0.15F).rgb()};
        for (auto run = ticks.begin(); run != ticks.end();) {
            const auto end = std::find_if(run, ticks.end(), [&](Tick tick) { return tick != *run; });
            if (*run != Tick::None)
                m_canvas.fill(
                    static_cast<double>(m_left + (run - ticks.begin())), bottom - m_box.tickHeight + 2,
                    static_cast<double>(m_left + (end - ticks.begin())), bottom, colours[slot(*run)]);
            run = end;
        }
    }

    void paintGaps() const
    {
        const Trace& trace = m_trace.document->trace();
        const TimeRange view = m_layout.viewport.range.shifted(-m_trace.offset);
        for (size_t index = 0; index < trace.streams().size() && m_lane.hasTicks && m_lane.cpu; ++index) {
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
        CounterSeries::Extent scale{0, 0};
        for (const auto& series : m_lane.counters)
            scale.add(series->extent(0, series->size()));
        const double top = m_box.rect.top() + 3;
        const double bottom = m_box.rect.bottom() - 1;
        const auto y = [&](double value) {
            return std::round(bottom - (bottom - top) * (value - scale.low) /
                                           std::max(scale.high - scale.low, 1e-300));
        };
        const double last = x(m_trace.document->trace().range().end) - m_left;

        for (size_t index = 0; index < sketches.size(); ++index) {
            const QColor line = colourOf({Ink::Keyed, static_cast<uint32_t>(3 + 2 * index)});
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
        if (sketches.empty())
            return;
        QPainter& painter = m_canvas.painter();
        QRect text(m_left + 4, m_box.rect.top() + 1, m_layout.plot.width() - 8, m_box.rect.height() - 2);
        const CounterSeries& first = *m_lane.counters.front();
        painter.setPen(m_theme.text);
        painter.drawText(text, Qt::AlignTop, shown(first.format(scale.high)));
        if (text.height() > 2 * painter.fontMetrics().height())
            painter.drawText(text, Qt::AlignBottom, shown(first.format(scale.low)));
        for (size_t index = sketches.size(); index-- > 0 && sketches.size() > 1;) {
            const QString name = "■ " + shown(m_lane.counters[index]->name);
            painter.setPen(m_theme.colour({Ink::Keyed, static_cast<uint32_t>(3 + 2 * index)}));
            painter.drawText(text, Qt::AlignTop | Qt::AlignRight, name);
            text.setRight(text.right() - painter.fontMetrics().horizontalAdvance(name) - 12);
        }
    }

    Canvas& m_canvas;
    const Theme& m_theme = Theme::current();
    const TimelineLayout& m_layout;
    const LaneBox& m_box;
    const Lane& m_lane;
    const OpenTrace& m_trace;
    const Scope& m_scope;
    int m_left;
    bool m_isDim;
};

/// Below the ruler, as far as the canvas lets it.
void paintBackground(Canvas canvas, const TimelineLayout& layout, const std::vector<double>& gridLines)
{
    const Theme& theme = Theme::current();
    const QRect plot = layout.plot;
    canvas.fill({0, plot.top(), plot.left(), plot.height()}, theme.stripe);
    canvas.fill(plot, theme.base);
    const QRgb faint = mixed(theme.grid, theme.base, 0.5F).rgb();
    for (const double x : gridLines)
        canvas.fill(x, plot.top(), x + 1, plot.bottom() + 1, faint);
    canvas.fill({plot.left() - 1, plot.top(), 1, plot.height()}, theme.grid);
}

} // namespace

void paintLanes(Canvas& canvas, const Scene& scene)
{
    const Theme& theme = Theme::current();
    const TimelineLayout& layout = scene.layout;
    std::vector<const LaneBox*> boxes;
    for (const LaneBox& box : layout.boxes) {
        if (!box.visible.isEmpty())
            boxes.push_back(&box);
    }
    const QRect whole = layout.ruler | layout.plot;
    canvas.setClip(whole);
    const std::vector<double> gridLines = paintRuler(canvas, scene.workspace, layout);
    canvas.fill({layout.plot.left() - 1, 0, 1, layout.plot.top()}, theme.grid);
    // On an image each lane paints its own background, so that its pixels are in cache for what goes on top.
    QRegion bare(whole);
    for (const LaneBox* box : boxes)
        bare -= canvas.fillsDirectly() ? box->visible : QRect();
    for (const QRect& rect : bare)
        paintBackground(canvas.within(rect), layout, gridLines);

    std::vector<LaneSketch> sketches(boxes.size());
    const auto paintPixels = [&](size_t index) {
        const LaneBox& box = *boxes[index];
        if (index + 1 == boxes.size() || !boxes[index + 1]->shown->isChild)
            canvas.within(box.visible).fill({0, box.rect.bottom(), whole.width(), 1}, theme.grid);
        Canvas own = canvas.within(box.visible & layout.plot);
        LanePainter(own, scene, box).paintPixels(sketches[index]);
    };
    parallelFor(boxes.size(), [&](size_t index) {
        sketches[index] = sketchOf(scene, *boxes[index]);
        if (canvas.fillsDirectly()) {
            paintBackground(canvas.within(boxes[index]->visible), layout, gridLines);
            paintPixels(index);
        }
    });

    for (size_t index = 0; index < boxes.size(); ++index) {
        const LaneBox& box = *boxes[index];
        LanePainter painter(canvas, scene, box);
        canvas.setClip(box.visible);
        if (!canvas.fillsDirectly())
            paintPixels(index);
        painter.paintName(scene.workspace.traces().size() > 1);
        canvas.setClip(box.visible & layout.plot);
        canvas.painter().setFont(smallFont());
        painter.paintRest(sketches[index]);
    }
    canvas.setClip(whole);
}

} // namespace tracefin
