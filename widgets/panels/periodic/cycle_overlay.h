#pragma once

#include "model/query/distribution.h"

#include <QWidget>

namespace tracefin {

/// A task's cycles one below the other, each from when it was due, so that an odd one sticks out.
class CycleOverlay : public QWidget {
    Q_OBJECT

public:
    explicit CycleOverlay(QWidget* parent = nullptr);

    void setCycles(const Distribution& latencies, const Distribution& responses, Duration period,
                   std::optional<Duration> limit);
    /// The end of the longest cycle's bar.
    QPoint longestPoint() const;
    QSize sizeHint() const override { return {300, 120}; }

Q_SIGNALS:
    void chosen(const tracefin::Sample& cycle);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    struct Bar {
        Duration latency{};
        Sample cycle;
    };

    QRectF plot() const;
    double xOf(Duration sinceDue) const;
    QRectF shapeOf(size_t bar) const;
    void paintMark(QPainter& painter, Duration sinceDue, const QColor& colour, const QString& name) const;

    /// In time order. Of cycles that are too close to tell apart, the longest.
    std::vector<Bar> m_bars;
    Duration m_extent{1};
    Duration m_period{};
    std::optional<Duration> m_limit;
};

} // namespace tracefin
