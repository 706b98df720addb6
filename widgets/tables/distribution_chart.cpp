#include "widgets/tables/distribution_chart.h"

#include "model/base/text.h"
#include "widgets/common/theme.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

namespace tracefin {
namespace {

constexpr int kBinsPerDecade = Distribution::kBinsPerDecade;

QString decadeName(int decade)
{
    constexpr std::array kUnits{"ns", "µs", "ms", "s"};
    const int unit = std::min(decade / 3, 3);
    return QString("%1 %2")
        .arg(std::pow(10, decade - 3 * unit), 0, 'f', 0)
        .arg(kUnits[static_cast<size_t>(unit)]);
}

} // namespace

DistributionChart::DistributionChart(Kind kind, QWidget* parent) : QWidget(parent), m_kind(kind)
{
    setAccessibleName(kind == Kind::Histogram ? tr("Histogram") : tr("Over time"));
    setFocusPolicy(Qt::StrongFocus);
    setFont(smallFont());
    setCursor(Qt::PointingHandCursor);
    setMinimumSize(150, 60);
}

void DistributionChart::setDistribution(const Distribution& distribution, const QString& subject)
{
    const auto& lengths = distribution.byLength;
    m_subject = subject;
    m_bins = m_kind == Kind::Histogram ? lengths : distribution.byTime;
    m_highestDecade = static_cast<int>(std::max(std::ssize(lengths) - 1, ptrdiff_t{0}) / kBinsPerDecade) + 1;
    m_lowestDecade = m_highestDecade - 1;
    m_fullest = 1;
    for (const Distribution::Bin& bin : m_bins) {
        m_fullest = std::max(m_fullest, bin.count);
        if (bin.count > 0)
            m_lowestDecade =
                std::min(m_lowestDecade,
                         static_cast<int>(std::log10(std::max(share(bin.longest.range.length(), 1ns), 1.0))));
    }
    if (m_limit) {
        const auto decade = static_cast<int>(std::log10(std::max(share(*m_limit, 1ns), 1.0)));
        m_lowestDecade = std::min(m_lowestDecade, decade);
        m_highestDecade = std::max(m_highestDecade, decade + 1);
    }
    m_current.reset();
    update();
}

QRectF DistributionChart::plot() const
{
    const int line = fontMetrics().height();
    return m_kind == Kind::Histogram
               ? rect().adjusted(8, line + 4, -8, -line - 2)
               : rect().adjusted(fontMetrics().horizontalAdvance("100 ms") + 12, line + 8, -8, -8);
}

double DistributionChart::placeOf(Duration length) const
{
    return (std::log10(std::max(share(length, 1ns), 1.0)) - m_lowestDecade) /
           (m_highestDecade - m_lowestDecade);
}

QRectF DistributionChart::shapeOf(size_t bin) const
{
    const QRectF area = plot();
    const auto index = static_cast<double>(bin);
    if (m_kind == Kind::OverTime)
        return {area.left() + area.width() * (index + 0.5) / static_cast<double>(m_bins.size()) - 1.5,
                area.bottom() - area.height() * placeOf(m_bins[bin].longest.range.length()) - 1.5, 3, 3};
    // Counts are logarithmic too, so that one outlier shows beside a million of the usual.
    const double width = area.width() / (kBinsPerDecade * (m_highestDecade - m_lowestDecade));
    const double height =
        std::max(area.height() * std::log1p(m_bins[bin].count) / std::log1p(m_fullest), 3.0);
    return {area.left() + width * (index - kBinsPerDecade * m_lowestDecade), area.bottom() - height,
            std::max(width - 1, 1.0), height};
}

std::optional<size_t> DistributionChart::binNear(QPointF point) const
{
    std::optional<size_t> best;
    double nearest = 24;
    for (size_t bin = 0; bin < m_bins.size(); ++bin) {
        const QPointF offset = m_bins[bin].count > 0 ? shapeOf(bin).center() - point : QPointF(1e9, 0);
        if (const double distance =
                m_kind == Kind::Histogram ? std::abs(offset.x()) : offset.manhattanLength();
            distance < nearest) {
            nearest = distance;
            best = bin;
        }
    }
    return best;
}

QPoint DistributionChart::longestPoint() const
{
    const auto longest = std::ranges::max_element(m_bins, {}, [](const Distribution::Bin& bin) {
        return bin.count ? bin.longest.range.length() : -1ns;
    });
    return longest == m_bins.end()
               ? QPoint()
               : shapeOf(static_cast<size_t>(longest - m_bins.begin())).center().toPoint();
}

void DistributionChart::paintAxis(QPainter& painter) const
{
    const Theme& theme = Theme::current();
    const QRectF area = plot();
    const int decades = m_highestDecade - m_lowestDecade;
    const double each = (m_kind == Kind::Histogram ? area.width() : area.height()) / decades;
    const auto stride = static_cast<int>(std::ceil(
        (m_kind == Kind::Histogram ? fontMetrics().horizontalAdvance("100 ms ") : fontMetrics().height()) /
        std::max(each, 1.0)));
    for (int step = 0; step <= decades; ++step) {
        const QRectF line = m_kind == Kind::Histogram
                                ? QRectF(area.left() + step * each, area.top(), 1, area.height())
                                : QRectF(area.left(), area.bottom() - step * each, area.width(), 1);
        painter.fillRect(line, theme.grid);
        if (m_kind == Kind::Histogram && step % stride == 0 && step + stride <= decades)
            painter.drawText(QRectF(line.left(), area.bottom() + 1, 100, 20), Qt::AlignLeft | Qt::AlignTop,
                             decadeName(m_lowestDecade + step));
        else if (m_kind == Kind::OverTime && (decades - step) % stride == 0)
            painter.drawText(QRectF(0, line.top() - 10, area.left() - 4, 20),
                             Qt::AlignRight | Qt::AlignVCenter, decadeName(m_lowestDecade + step));
    }
}

void DistributionChart::paintLimit(QPainter& painter) const
{
    const QRectF area = plot();
    const double x = area.left() + area.width() * placeOf(*m_limit);
    const double y = area.bottom() - area.height() * placeOf(*m_limit);
    painter.setPen(QPen(Theme::current().alarm, 1, Qt::DashLine));
    painter.drawLine(m_kind == Kind::Histogram ? QLineF(x, area.top(), x, area.bottom())
                                               : QLineF(area.left(), y, area.right(), y));
    painter.drawText(rect().adjusted(8, 2, -8, 0), Qt::AlignTop | Qt::AlignRight,
                     tr("limit %1").arg(shown(formatDuration(*m_limit))));
}

void DistributionChart::paintEvent(QPaintEvent* /*event*/)
{
    const Theme& theme = Theme::current();
    QPainter painter(this);
    painter.fillRect(rect(), theme.base);
    painter.setPen(hasFocus() ? theme.accent : theme.faintText);
    const QString title = m_kind == Kind::Histogram ? tr("Histogram: %1").arg(m_subject) : tr("Over time");
    painter.drawText(
        rect().adjusted(8, 2, -8, 0), Qt::AlignTop,
        fontMetrics().elidedText(title, Qt::ElideRight,
                                 width() - 16 -
                                     (m_limit ? fontMetrics().horizontalAdvance(" limit 100.000 ms") : 0)));
    painter.setPen(theme.faintText);
    if (std::ranges::none_of(m_bins, &Distribution::Bin::count))
        return;
    paintAxis(painter);
    for (size_t bin = 0; bin < m_bins.size(); ++bin) {
        if (m_bins[bin].count > 0)
            painter.fillRect(shapeOf(bin), bin == m_current ? theme.alarm : theme.accent);
    }
    if (m_limit)
        paintLimit(painter);
}

bool DistributionChart::event(QEvent* event)
{
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const auto bin = binNear(help->pos());
    QToolTip::showText(help->globalPos(),
                       bin ? tr("%1 here, up to %2. Click to go to the longest.")
                                 .arg(shown(withCommas(m_bins[*bin].count)),
                                      shown(formatDuration(m_bins[*bin].longest.range.length())))
                           : QString(),
                       this);
    return true;
}

void DistributionChart::mousePressEvent(QMouseEvent* event)
{
    m_current = binNear(event->position());
    update();
    if (m_current)
        Q_EMIT chosen(m_bins[*m_current].longest);
}

void DistributionChart::keyPressEvent(QKeyEvent* event)
{
    if (event->key() != Qt::Key_Left && event->key() != Qt::Key_Right)
        return QWidget::keyPressEvent(event);
    const bool backwards = event->key() == Qt::Key_Left;
    for (size_t bin = m_current.value_or(backwards ? m_bins.size() : SIZE_MAX);
         (backwards ? --bin : ++bin) < m_bins.size();) {
        if (m_bins[bin].count > 0) {
            m_current = bin;
            update();
            return Q_EMIT chosen(m_bins[bin].longest);
        }
    }
}

} // namespace tracefin
