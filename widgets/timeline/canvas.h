#pragma once

#include <QPainter>

namespace tracefin {

/// A QPainter, with faster ways to do the two things that a timeline does thousands of times a frame.
class Canvas {
public:
    explicit Canvas(QPainter& painter);

    QPainter& painter() const { return m_painter; }
    void setClip(const QRect& clip);
    /// Whether `fill` does without the painter, so that copies can fill on several threads at once.
    bool fillsDirectly() const { return m_pixels != nullptr; }
    /// A copy for `fill` alone, within `clip`.
    Canvas within(const QRect& clip) const;

    /// An opaque rectangle, snapped to the device's pixels. On an image, it writes them directly.
    void fill(double left, double top, double right, double bottom, QRgb colour);
    void fill(const QRect& rect, const QColor& colour)
    {
        fill(rect.left(), rect.top(), rect.left() + rect.width(), rect.top() + rect.height(), colour.rgb());
    }
    /// The same for one pixel's width, which is what most of a frame is made of.
    void fillColumn(int x, double top, double bottom, QRgb colour)
    {
        if (!m_pixels || m_scale != 1 || x < m_deviceClip.left() || x > m_deviceClip.right())
            return fill(x, top, x + 1, bottom, colour);
        const int end = std::min(qRound(bottom), m_deviceClip.bottom() + 1);
        for (int y = std::max(qRound(top), m_deviceClip.top()); y < end; ++y)
            m_pixels[y * m_stride + x] = colour;
    }
    /// In the painter's font, centred in `box`, cut short if need be. Draws nothing if too little would be
    /// left.
    void caption(const QRectF& box, const QString& text, const QColor& colour, const QColor& backing = {});

private:
    QPainter& m_painter;
    QRect m_clip;
    QRgb* m_pixels = nullptr;
    qsizetype m_stride = 0;
    QRect m_deviceBounds;
    QRect m_deviceClip;
    double m_scale = 1;
};

} // namespace tracefin
