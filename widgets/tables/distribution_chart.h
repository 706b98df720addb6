#pragma once

#include "model/query/distribution.h"

#include <QWidget>

namespace tracefin {

/// Durations as a histogram, or as points over time, both on logarithmic scales.
class DistributionChart : public QWidget {
    Q_OBJECT

public:
    enum class Kind : uint8_t { Histogram, OverTime };

    explicit DistributionChart(Kind kind, QWidget* parent = nullptr);

    void setDistribution(const Distribution& distribution, const QString& subject);
    /// The user's own limit is drawn as a line. Call this before setDistribution.
    void setLimit(std::optional<Duration> limit) { m_limit = limit; }
    /// The bar or point of the longest duration.
    QPoint longestPoint() const;
    QSize sizeHint() const override { return {260, 90}; }

Q_SIGNALS:
    void chosen(const tracefin::Sample& sample);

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
    void paintAxis(QPainter& painter) const;
    void paintLimit(QPainter& painter) const;

    Kind m_kind;
    QString m_subject;
    std::optional<Duration> m_limit;
    std::vector<Distribution::Bin> m_bins;
    int m_lowestDecade = 0;
    int m_highestDecade = 1;
    int64_t m_fullest = 1;
    std::optional<size_t> m_current;
};

} // namespace tracefin
