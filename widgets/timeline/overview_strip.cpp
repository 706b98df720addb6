#include "widgets/timeline/overview_strip.h"

#include "model/view/overview.h"
#include "widgets/common/theme.h"
#include "widgets/timeline/timeline.h"

#include <QMouseEvent>
#include <QPainter>

namespace tracefin {
namespace {

constexpr int kMarkHeight = 7;

/// The largest of the bins that fall into a pixel.
template <typename Number>
Number peakAt(const std::vector<Number>& bins, int pixel, int width)
{
    const auto first = bins.begin() + pixel * std::ssize(bins) / width;
    return bins.empty()
               ? Number{}
               : *std::max_element(
                     first, std::max(first + 1, bins.begin() + (pixel + 1) * std::ssize(bins) / width));
}

} // namespace

OverviewStrip::OverviewStrip(Session& session, const Timeline& timeline, QWidget* parent)
    : QWidget(parent),
      m_session(session),
      m_timeline(timeline),
      m_measuringLoad(session.job(tr("Measuring load"))),
      m_countingHits(session.job(tr("Searching")))
{
    setAccessibleName(tr("Overview of the whole trace"));
    setToolTip(tr("The whole trace: load, findings and lost events. Click or drag to move the view."));
    setFixedHeight(2 * fontMetrics().height() + 4);
    for (const auto signal : {&Session::zoomChanged, &Session::findingsChanged, &Session::marksChanged,
                              &Session::lanesChanged, &Session::focusChanged})
        connect(&session, signal, this, qOverload<>(&QWidget::update));
    connect(&session, &Session::tracesChanged, this, [this] {
        m_measuringLoad.run(
            [workspace = m_session.workspace()](Progress& progress) { return loadOver(workspace, progress); },
            [this](std::vector<float> load) {
                m_load = std::move(load);
                update();
            });
    });
    connect(&session.hits(), &Matches::changed, this, [this] {
        m_countingHits.run([hits = m_session.hits().events(), range = m_session.workspace().range()](
                               Progress& progress) { return densityOver(hits, range, progress); },
                           [this](std::vector<int64_t> hits) {
                               m_hits = std::move(hits);
                               update();
                           });
    });
}

QRect OverviewStrip::plot() const
{
    return {m_timeline.laneLayout().plot.left(), 0, std::max(m_timeline.laneLayout().plot.width(), 1),
            height() - 1};
}

double OverviewStrip::x(Timestamp time) const
{
    return plot().left() + std::clamp<double>(Viewport{m_session.workspace().range(), plot().width()}.x(time),
                                              0, plot().width());
}

Timestamp OverviewStrip::time(double x) const
{
    return Viewport{m_session.workspace().range(), plot().width()}.time(
        std::clamp<double>(x - plot().left(), 0, plot().width()));
}

void OverviewStrip::paintEvent(QPaintEvent* /*event*/)
{
    const Theme& theme = Theme::current();
    const QRect area = plot();
    QPainter painter(this);
    painter.fillRect(rect(), theme.stripe);
    painter.fillRect(area, theme.base);
    painter.fillRect(0, height() - 1, width(), 1, theme.grid);
    painter.fillRect(area.left() - 1, 0, 1, height(), theme.grid);
    if (m_session.isEmpty())
        return;
    painter.setFont(smallFont());
    painter.setPen(theme.faintText);
    painter.drawText(
        QRect(0, 0, area.left() - 6, height()), Qt::AlignRight | Qt::AlignVCenter,
        tr("%1\nof %2")
            .arg(shown(formatDuration(m_session.zoom().clippedTo(m_session.workspace().range()).length())),
                 shown(formatDuration(m_session.workspace().range().length()))));

    const QRectF view(
        QPointF(x(m_session.zoom().start), 0),
        QPointF(std::max(x(m_session.zoom().end), x(m_session.zoom().start) + 2), area.height()));
    const bool showsAll = view.width() >= area.width() - 1;
    if (!showsAll)
        painter.fillRect(view, mixed(theme.accent, theme.base, 0.85F));
    const QColor load = mixed(theme.faintText, theme.base, 0.45F);
    for (int pixel = 0; pixel < area.width(); ++pixel) {
        const auto bar = static_cast<int>(std::ceil(std::min(peakAt(m_load, pixel, area.width()), 1.0F) *
                                                    static_cast<float>(area.height() - kMarkHeight)));
        painter.fillRect(area.left() + pixel, area.height() - bar, 1, bar, load);
        if (peakAt(m_hits, pixel, area.width()) > 0)
            painter.fillRect(area.left() + pixel, kMarkHeight, 1, kMarkHeight, theme.accent);
    }
    paintMarks(painter);
    painter.setRenderHint(QPainter::Antialiasing, false);
    painter.setBrush(Qt::NoBrush);
    painter.setPen(theme.accent);
    if (!showsAll)
        painter.drawRect(view.adjusted(0, 0, -1, -1));
}

void OverviewStrip::paintMarks(QPainter& painter) const
{
    const Theme& theme = Theme::current();
    for (const OpenTrace& trace : m_session.traces()) {
        for (const Stream& stream : trace.document->trace().streams()) {
            const size_t stride = stream.gaps.size() / kOverviewBins + 1;
            for (size_t index = 0; index < stream.gaps.size() && !trace.isPreview; index += stride) {
                if (stream.gaps[index].isUnloaded)
                    continue;
                const TimeRange range =
                    stream.gaps[index].range.clippedTo(trace.document->trace().range()).shifted(trace.offset);
                painter.fillRect(
                    QRectF(x(range.start), height() - 4, std::max(x(range.end) - x(range.start), 2.0), 3),
                    theme.alarm);
            }
        }
    }
    for (const Bookmark& note : m_session.workspace().bookmarks)
        painter.fillRect(QRectF(x(note.time) - 1, 0, 2, height() - 1), mixed(theme.text, theme.base, 0.3F));
    const auto& findings = m_session.findings();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    // Thousands of incidents may share a pixel.
    std::vector<bool> isTaken(static_cast<size_t>(width()) + 1);
    const size_t stressed = m_session.currentFinding().value_or(0);
    const auto mark = [&](size_t index) {
        const auto& [trace, finding] = (*findings)[index];
        painter.setBrush(index == stressed ? theme.alarm : mixed(theme.alarm, theme.base, 0.55F));
        for (const Place& place :
             finding.incidents.empty() ? std::span(&finding.place, 1) : finding.incidents) {
            // A live trace keeps findings from before its start.
            if (place.range.end < m_session.traces()[trace].document->trace().range().start)
                continue;
            const double middle = std::round(
                x(place.range.start + place.range.length() / 2 + m_session.traces()[trace].offset));
            if (auto taken = isTaken[std::min(static_cast<size_t>(middle), isTaken.size() - 1)]; !taken) {
                taken = true;
                painter.drawPolygon(QPolygonF(
                    {QPointF(middle - 3.5, 0), QPointF(middle + 3.5, 0), QPointF(middle, kMarkHeight)}));
            }
        }
    };
    for (size_t index = 0; findings && index < findings->size(); ++index) {
        if (index != stressed)
            mark(index);
    }
    isTaken.assign(isTaken.size(), false);
    if (findings && stressed < findings->size())
        mark(stressed);
}

void OverviewStrip::mousePressEvent(QMouseEvent* event)
{
    if (m_session.isEmpty())
        return;
    const TimeRange view = m_session.zoom();
    m_pressedX = event->position().x();
    m_grip.reset();
    if (view.length() < m_session.workspace().range().length()) {
        m_grip = view.contains(time(m_pressedX)) ? time(m_pressedX) - view.start : view.length() / 2;
        mouseMoveEvent(event);
    }
}

void OverviewStrip::mouseMoveEvent(QMouseEvent* event)
{
    const double pointer = event->position().x();
    if (m_grip)
        m_session.setZoom({time(pointer) - *m_grip, time(pointer) - *m_grip + m_session.zoom().length()},
                          "overview");
    else if (std::abs(pointer - m_pressedX) > 3)
        m_session.setZoom({time(std::min(pointer, m_pressedX)), time(std::max(pointer, m_pressedX))},
                          "overview");
}

} // namespace tracefin
