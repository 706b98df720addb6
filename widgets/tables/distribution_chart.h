#pragma once

#include "model/query/distribution.h"
#include "model/query/instances.h"

#include <QWidget>

namespace tracefin {

/// Durations as a histogram, or as points over time, both on logarithmic scales.
class DistributionChart : public QWidget {
    Q_OBJECT

public:
    enum class Kind : uint8_t { Histogram, OverTime };

    explicit DistributionChart(Kind kind, QWidget* parent = nullptr);

    void setDistribution(const Distribution& distribution, const QString& subject);
    /// A histogram draws another run's as an outline, and both as shares of their counts. Call this after
    /// setDistribution.
    void setEarlier(const Distribution& earlier);
    /// The user's own limit is drawn as a line. Call this before setDistribution.
    void setLimit(std::optional<Duration> limit) { m_limit = limit; }
    /// The bar or point of the longest duration.
    QPoint longestPoint() const;
    /// "10 µs to 16 µs", or "at 4.345 s".
    QString nameOf(size_t bin) const;
    void narrowTo(size_t bin, InstanceQuery& query) const;
    QSize sizeHint() const override { return {260, 90}; }

Q_SIGNALS:
    void chosen(size_t bin);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    QRectF plot() const;
    /// From 0 to 1.
    double placeOf(Duration length) const;
    QRectF shapeOf(size_t bin) const;
    std::optional<size_t> binNear(QPointF point) const;
    void fitScales();
    /// From 0 to 1, for a bar of one of the two runs.
    double heightOf(int64_t count, int64_t total) const;
    void paintLengthAxis(QPainter& painter) const;
    void paintCountAxis(QPainter& painter) const;
    void paintTimeAxis(QPainter& painter) const;
    void paintEarlier(QPainter& painter) const;
    void paintLimit(QPainter& painter) const;

    Kind m_kind;
    QString m_subject;
    std::optional<Duration> m_limit;
    Distribution m_distribution;
    std::vector<Distribution::Bin> m_bins;
    std::vector<Distribution::Bin> m_earlier;
    int64_t m_total = 0;
    int64_t m_earlierTotal = 0;
    int m_lowestDecade = 0;
    int m_highestDecade = 1;
    /// The counts' axis, or that of the shares, runs between these powers of ten.
    std::pair<int, int> m_countDecades{0, 1};
    std::optional<size_t> m_current;
};

} // namespace tracefin
