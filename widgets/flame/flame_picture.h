#pragma once

#include "model/calls/flame.h"

#include <QColor>
#include <QRectF>

class QFontMetrics;
class QPainter;

namespace tracefin {

/// A flame graph laid out for one width, with its root at the top. The widget and the pictures share it.
class FlamePicture {
public:
    FlamePicture(const Flame& flame, int width);

    int rowHeight() const { return m_rowHeight; }
    int height() const { return m_boxes.empty() ? 0 : (m_boxes.back().row + 1) * m_rowHeight; }
    /// Row by row, each from left to right.
    const std::vector<Flame::Box>& boxes() const { return m_boxes; }
    QRectF rectOf(const Flame::Box& box) const;
    const Flame::Box* boxAt(QPointF point) const;
    const Flame::Box* boxOf(uint32_t node) const;

    /// Only what lies within `area`.
    void paint(QPainter& painter, const QRect& area) const;
    /// Each frame has its figures as a tooltip.
    std::string svg(int height) const;

private:
    QColor colourOf(const Flame::Box& box) const;
    QString captionOf(const Flame::Box& box, const QFontMetrics& metrics) const;

    const Flame& m_flame;
    int m_width;
    int m_rowHeight;
    std::vector<Flame::Box> m_boxes;
};

/// As SVG if the path ends in .svg, and otherwise as PNG. A height of 0 is whatever it needs. Throws Failure.
void writeFlamePicture(const std::string& path, QSize size, const Flame& flame);

} // namespace tracefin
