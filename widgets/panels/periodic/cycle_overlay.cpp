#include "widgets/panels/periodic/cycle_overlay.h"

#include "widgets/common/theme.h"

#include <QMouseEvent>
#include <QPainter>

namespace tracefin {

CycleOverlay::CycleOverlay(QWidget* parent) : QWidget(parent)
{
    setAccessibleName(tr("All cycles"));
    setFont(smallFont());
    setCursor(Qt::PointingHandCursor);
    setMinimumSize(180, 60);
}

void CycleOverlay::setCycles(const Distribution& latencies, const Distribution& responses, Duration period,
                             std::optional<Duration> limit)
{
    m_bars.clear();
    m_period = period;
    m_limit = limit;
    m_extent = limit.value_or(1ns);
    for (size_t bin = 0; bin < std::min(latencies.byTime.size(), responses.byTime.size()); ++bin) {
        if (responses.byTime[bin].count == 0)
            continue;
        m_bars.push_back({latencies.byTime[bin].longest.range.length(), responses.byTime[bin].longest});
        m_extent = std::max(m_extent, m_bars.back().cycle.range.length());
    }
    update();
}

QRectF CycleOverlay::plot() const
{
    const int line = fontMetrics().height();
    return rect().adjusted(8, line + 4, -8, -line - 2);
}

double CycleOverlay::xOf(Duration sinceDue) const
{
    return plot().left() + plot().width() * share(sinceDue, m_extent);
}

QRectF CycleOverlay::shapeOf(size_t bar) const
{
    const QRectF area = plot();
    const double each = area.height() / static_cast<double>(m_bars.size());
    return {area.left(), std::floor(area.top() + each * static_cast<double>(bar)),
            std::max(xOf(m_bars[bar].cycle.range.length()) - area.left(), 1.0),
            std::max(each > 4 ? each - 1 : each, 2.0)};
}

QPoint CycleOverlay::longestPoint() const
{
    const auto longest =
        std::ranges::max_element(m_bars, {}, [](const Bar& bar) { return bar.cycle.range.length(); });
    const QRectF shape =
        longest == m_bars.end() ? QRectF() : shapeOf(static_cast<size_t>(longest - m_bars.begin()));
    return QPointF(shape.right() - 1, shape.center().y()).toPoint();
}

void CycleOverlay::paintMark(QPainter& painter, Duration sinceDue, const QColor& colour,
                             const QString& name) const
{
    const QRectF area = plot();
    const double x = xOf(sinceDue);
    if (sinceDue > m_extent)
        return;
    painter.setPen(QPen(colour, 1, Qt::DashLine));
    painter.drawLine(QLineF(x, area.top(), x, area.bottom()));
    const double width = fontMetrics().horizontalAdvance(name) + 3;
    const double y =
        colour == Theme::current().alarm ? area.top() + fontMetrics().ascent() : area.bottom() - 3;
    const QPointF start(x + width < area.right() ? x + 3 : x - width, y);
    painter.fillRect(QRectF(fontMetrics().boundingRect(name)).translated(start), Theme::current().base);
    painter.drawText(start, name);
}

void CycleOverlay::paintEvent(QPaintEvent* /*event*/)
{
    const Theme& theme = Theme::current();
    const QColor late = theme.colour({Ink::Runnable});
    QPainter painter(this);
    painter.fillRect(rect(), theme.base);
    QRect line = rect().adjusted(8, 2, -8, 0);
    for (const auto& [text, colour] : {std::pair(tr("All cycles"), theme.faintText),
                                       {tr("■ latency"), late},
                                       {tr("■ until done"), theme.accent}}) {
        painter.setPen(colour);
        painter.drawText(line, Qt::AlignTop, text);
        line.setLeft(line.left() + fontMetrics().horizontalAdvance(text) + 10);
    }
    if (m_bars.empty())
        return;
    const QRectF area = plot();
    painter.fillRect(QRectF(area.left(), area.bottom() + 1, area.width(), 1), theme.grid);
    painter.setPen(theme.faintText);
    const QRectF axis(area.left(), area.bottom() + 2, area.width(), 20);
    painter.drawText(axis, Qt::AlignLeft, tr("due"));
    painter.drawText(axis, Qt::AlignRight, shown(formatDuration(m_extent)));
    for (size_t bar = 0; bar < m_bars.size(); ++bar)
        painter.fillRect(shapeOf(bar), theme.accent);
    for (size_t bar = 0; bar < m_bars.size(); ++bar) {
        QRectF shape = shapeOf(bar);
        shape.setRight(xOf(m_bars[bar].latency));
        painter.fillRect(shape, late);
    }
    paintMark(painter, m_period, theme.faintText, tr("period"));
    if (m_limit)
        paintMark(painter, *m_limit, theme.alarm, tr("limit"));
}

void CycleOverlay::mousePressEvent(QMouseEvent* event)
{
    // Many bars share a row of pixels. The one that is meant is the one that shows.
    const Bar* longest = nullptr;
    for (size_t bar = 0; bar < m_bars.size(); ++bar) {
        const QRectF shape = shapeOf(bar).adjusted(0, -3, 0, 3);
        if (shape.top() <= event->position().y() && event->position().y() <= shape.bottom() &&
            (!longest || m_bars[bar].cycle.range.length() > longest->cycle.range.length()))
            longest = &m_bars[bar];
    }
    if (longest)
        Q_EMIT chosen(longest->cycle);
}

} // namespace tracefin
