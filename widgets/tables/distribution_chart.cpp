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
    setMinimumSize(180, 70);
}

void DistributionChart::setDistribution(const Distribution& distribution, const QString& subject)
{
    m_distribution = distribution;
    m_subject = subject;
    m_bins = m_kind == Kind::Histogram ? distribution.byLength : distribution.byTime;
    m_current.reset();
    setEarlier({});
}

void DistributionChart::setEarlier(const Distribution& earlier)
{
    m_earlier = earlier.byLength;
    fitScales();
    update();
}

void DistributionChart::fitScales()
{
    const auto decadeOf = [](Duration length) {
        return static_cast<int>(std::log10(std::max(share(length, 1ns), 1.0)));
    };
    m_lowestDecade = m_limit ? decadeOf(*m_limit) : INT32_MAX;
    m_highestDecade = m_limit ? m_lowestDecade + 1 : 1;
    m_total = m_earlierTotal = 0;
    int64_t fullest = 1;
    for (const auto& [bins, total] : {std::pair{&m_bins, &m_total}, {&m_earlier, &m_earlierTotal}}) {
        for (const Distribution::Bin& bin : *bins) {
            if (bin.count == 0)
                continue;
            *total += bin.count;
            fullest = std::max(fullest, bin.count);
            m_lowestDecade = std::min(m_lowestDecade, decadeOf(bin.longest.range.length()));
            m_highestDecade = std::max(m_highestDecade, decadeOf(bin.longest.range.length()) + 1);
        }
    }
    m_lowestDecade = std::min(m_lowestDecade, m_highestDecade - 1);
    const auto above = [](int64_t count) {
        return std::max(static_cast<int>(std::ceil(std::log10(count))), 1);
    };
    m_countDecades = m_earlierTotal > 0 ? std::pair(-above(std::max(m_total, m_earlierTotal)), 0)
                                        : std::pair(0, above(fullest));
}

double DistributionChart::heightOf(int64_t count, int64_t total) const
{
    // The axis starts a little below its first mark, so that a single sample shows.
    constexpr double kFoot = 0.4;
    const double value = static_cast<double>(count) / static_cast<double>(m_earlierTotal > 0 ? total : 1);
    return (std::log10(value) - m_countDecades.first + kFoot) /
           (m_countDecades.second - m_countDecades.first + kFoot);
}

QString DistributionChart::nameOf(size_t bin) const
{
    if (m_kind == Kind::OverTime)
        return tr("at %1 s").arg(shown(formatSeconds(m_distribution.timesIn(bin).start, 3)));
    const auto [shortest, longest] = Distribution::lengthsIn(bin);
    return tr("%1 to %2").arg(shown(formatDuration(shortest)), shown(formatDuration(longest)));
}

void DistributionChart::narrowTo(size_t bin, InstanceQuery& query) const
{
    if (m_kind == Kind::Histogram) {
        std::tie(query.shortest, query.longest) = Distribution::lengthsIn(bin);
        return;
    }
    // The bins at the ends also hold what starts just outside the range.
    query.starts = {bin == 0 ? kMinTime : m_distribution.timesIn(bin).start,
                    bin + 1 == m_bins.size() ? kMaxTime : m_distribution.timesIn(bin).end};
}

QRectF DistributionChart::plot() const
{
    const int line = fontMetrics().height();
    return rect().adjusted(fontMetrics().horizontalAdvance("100 ms") + 10, line + 9, -10, -line - 3);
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
    const double height = std::max(area.height() * heightOf(m_bins[bin].count, m_total), 3.0);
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

void DistributionChart::paintLengthAxis(QPainter& painter) const
{
    const Theme& theme = Theme::current();
    const QRectF area = plot();
    const int decades = m_highestDecade - m_lowestDecade;
    const double each = (m_kind == Kind::Histogram ? area.width() : area.height()) / decades;
    const auto stride = static_cast<int>(std::ceil(
        (m_kind == Kind::Histogram ? fontMetrics().horizontalAdvance("100 ms  ") : fontMetrics().height()) /
        std::max(each, 1.0)));
    for (int step = 0; step <= decades; ++step) {
        const QRectF line = m_kind == Kind::Histogram
                                ? QRectF(area.left() + step * each, area.top(), 1, area.height())
                                : QRectF(area.left(), area.bottom() - step * each, area.width(), 1);
        painter.fillRect(line, theme.grid);
        // The last label is moved inwards, which takes room.
        const bool hasRoom =
            step < decades || each * stride > 1.5 * fontMetrics().horizontalAdvance("100 ms");
        if (m_kind == Kind::Histogram && step % stride == 0 && hasRoom)
            painter.drawText(QRectF(std::min(line.left() + 50,
                                             width() + 48 - fontMetrics().horizontalAdvance("100 ms") / 2.0) -
                                        100,
                                    area.bottom() + 2, 100, 20),
                             Qt::AlignHCenter | Qt::AlignTop, decadeName(m_lowestDecade + step));
        else if (m_kind == Kind::OverTime && (decades - step) % stride == 0)
            painter.drawText(QRectF(0, line.top() - 10, area.left() - 4, 20),
                             Qt::AlignRight | Qt::AlignVCenter, decadeName(m_lowestDecade + step));
    }
}

void DistributionChart::paintCountAxis(QPainter& painter) const
{
    const QRectF area = plot();
    const auto [lowest, highest] = m_countDecades;
    const auto stride = static_cast<int>(
        std::ceil(fontMetrics().height() * (highest - lowest + 1) / std::max(area.height(), 1.0)));
    for (int decade = highest; decade >= lowest; decade -= stride) {
        const auto power = static_cast<int64_t>(std::pow(10, std::abs(decade)));
        const double y =
            area.bottom() - area.height() * (m_earlierTotal > 0 ? heightOf(1, power) : heightOf(power, 1));
        painter.fillRect(QRectF(area.left(), std::round(y), area.width(), 1), Theme::current().grid);
        const QString count = decade < 3
                                  ? QString::number(power)
                                  : QString::number(std::pow(10, decade % 3)) + "kMGTPE"[decade / 3 - 1];
        painter.drawText(QRectF(0, y - 10, area.left() - 4, 20), Qt::AlignRight | Qt::AlignVCenter,
                         m_earlierTotal > 0 ? QString("%1%").arg(100 / static_cast<double>(power)) : count);
    }
}

void DistributionChart::paintTimeAxis(QPainter& painter) const
{
    const QRectF area = plot();
    const TimeRange range = m_distribution.range;
    const int decimals = std::clamp(
        2 - static_cast<int>(std::floor(std::log10(std::max(share(range.length(), 1s), 1e-9)))), 0, 9);
    const auto label = [&](double place) {
        return shown(formatSeconds(range.start + scaled(range.length(), place), decimals)) + " s";
    };
    const QRectF row(area.left(), area.bottom() + 2, area.width(), 20);
    painter.drawText(row, Qt::AlignLeft | Qt::AlignTop, label(0));
    painter.drawText(row, Qt::AlignRight | Qt::AlignTop, label(1));
    if (area.width() > 4 * fontMetrics().horizontalAdvance(label(1)))
        painter.drawText(row, Qt::AlignHCenter | Qt::AlignTop, label(0.5));
}

void DistributionChart::paintEarlier(QPainter& painter) const
{
    const Theme& theme = Theme::current();
    const QRectF area = plot();
    const double each = area.width() / (kBinsPerDecade * (m_highestDecade - m_lowestDecade));
    QPolygonF outline{area.bottomLeft()};
    for (int bin = kBinsPerDecade * m_lowestDecade; bin < kBinsPerDecade * m_highestDecade; ++bin) {
        const int64_t count = bin < std::ssize(m_earlier) ? m_earlier[static_cast<size_t>(bin)].count : 0;
        const QPointF corner(outline.back().x(),
                             area.bottom() -
                                 (count > 0 ? area.height() * heightOf(count, m_earlierTotal) : 0));
        outline << corner << corner + QPointF(each, 0);
    }
    painter.setPen(QPen(theme.text, 1.5));
    painter.drawPolyline(outline);
    QRect key = rect().adjusted(8, fontMetrics().height() + 12, -14, 0);
    painter.drawText(key, Qt::AlignTop | Qt::AlignRight, tr("▭ before"));
    painter.setPen(theme.accent);
    painter.drawText(key.translated(0, fontMetrics().height()), Qt::AlignTop | Qt::AlignRight, tr("■ after"));
}

void DistributionChart::paintLimit(QPainter& painter) const
{
    const QRectF area = plot();
    const double x = area.left() + area.width() * placeOf(*m_limit);
    const double y = area.bottom() - area.height() * placeOf(*m_limit);
    painter.setPen(QPen(Theme::current().alarm, 1, Qt::DashLine));
    painter.drawLine(m_kind == Kind::Histogram ? QLineF(x, area.top(), x, area.bottom())
                                               : QLineF(area.left(), y, area.right(), y));
    painter.drawText(area.adjusted(2, 0, -2, 0), Qt::AlignTop | Qt::AlignRight,
                     tr("limit %1").arg(shown(formatDuration(*m_limit))));
}

void DistributionChart::paintEvent(QPaintEvent* /*event*/)
{
    const Theme& theme = Theme::current();
    QPainter painter(this);
    painter.fillRect(rect(), theme.base);
    if (m_total + m_earlierTotal == 0)
        return;
    const QRect head = rect().adjusted(8, 2, -8, 0);
    const QString scales = m_kind == Kind::OverTime ? tr("log")
                           : m_earlierTotal > 0     ? tr("share, log–log")
                                                    : tr("count, log–log");
    painter.setPen(hasFocus() ? theme.accent : theme.text);
    painter.drawText(head, Qt::AlignTop,
                     fontMetrics().elidedText(
                         m_kind == Kind::Histogram ? m_subject : tr("The longest over time"), Qt::ElideMiddle,
                         head.width() - fontMetrics().horizontalAdvance(scales) - 8));
    painter.setPen(theme.faintText);
    painter.drawText(head, Qt::AlignTop | Qt::AlignRight, scales);
    paintLengthAxis(painter);
    m_kind == Kind::Histogram ? paintCountAxis(painter) : paintTimeAxis(painter);
    for (size_t bin = 0; bin < m_bins.size(); ++bin) {
        if (m_bins[bin].count > 0)
            painter.fillRect(shapeOf(bin), bin == m_current ? theme.text : theme.accent);
    }
    if (m_earlierTotal > 0)
        paintEarlier(painter);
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
                       bin ? tr("%1 here, up to %2. Click to list them.")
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
        Q_EMIT chosen(*m_current);
}

void DistributionChart::keyPressEvent(QKeyEvent* event)
{
    if (event->key() != Qt::Key_Left && event->key() != Qt::Key_Right)
        return QWidget::keyPressEvent(event);
    const bool backwards = event->key() == Qt::Key_Left;
    // Before the first bin, the index wraps round, which ends the loop too.
    const size_t step = backwards ? SIZE_MAX : 1;
    for (size_t bin = m_current.value_or(backwards ? m_bins.size() : SIZE_MAX) + step; bin < m_bins.size();
         bin += step) {
        if (m_bins[bin].count > 0) {
            m_current = bin;
            update();
            return Q_EMIT chosen(bin);
        }
    }
}

} // namespace tracefin
