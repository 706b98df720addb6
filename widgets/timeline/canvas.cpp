#include "widgets/timeline/canvas.h"

#include <QCache>
#include <QStaticText>

namespace tracefin {
namespace {

/// Laying text out costs several times as much as drawing it.
const QStaticText& laidOut(const QString& text, const QFont& font)
{
    constexpr int kMostKept = 4096;
    static auto* const cache =
        new QCache<QString, QStaticText>(kMostKept); // Must not be freed after the fonts.
    if (const QStaticText* found = cache->object(text))
        return *found;
    auto* fresh = new QStaticText(text);
    fresh->setTextFormat(Qt::PlainText);
    fresh->prepare({}, font);
    cache->insert(text, fresh);
    return *fresh;
}

} // namespace

Canvas::Canvas(QPainter& painter) : m_painter(painter)
{
    if (painter.device()->devType() == QInternal::Image && painter.device()->depth() == 32) {
        auto* image = static_cast<QImage*>(painter.device());
        m_pixels = reinterpret_cast<QRgb*>(const_cast<uchar*>(image->constBits())); // bits() might detach.
        m_stride = image->bytesPerLine() / 4;
        m_deviceBounds = image->rect();
        m_scale = image->devicePixelRatio();
    }
}

Canvas Canvas::within(const QRect& clip) const
{
    Canvas copy = *this;
    copy.m_clip = clip;
    // Each edge on its own, so that neighbours neither overlap nor leave a gap at a fractional scale.
    const QPoint corner = clip.topLeft() * m_scale;
    const QPoint past = (clip.bottomRight() + QPoint(1, 1)) * m_scale;
    copy.m_deviceClip = QRect(corner, past - QPoint(1, 1)) & m_deviceBounds;
    return copy;
}

void Canvas::setClip(const QRect& clip)
{
    m_clip = clip;
    m_deviceClip = within(clip).m_deviceClip;
    m_painter.setClipRect(clip);
}

void Canvas::fill(double left, double top, double right, double bottom, QRgb colour)
{
    if (!m_pixels) {
        // SVG as Qt writes it has no clipping.
        if (const QRectF rect = QRectF(QPointF(left, top), QPointF(right, bottom)) & m_clip; !rect.isEmpty())
            m_painter.fillRect(rect, QColor(colour));
        return;
    }
    const auto snap = [&](double place, int low, int size) {
        return static_cast<int>(std::clamp<double>(place * m_scale + 0.5, low, low + size));
    };
    const int x = snap(left, m_deviceClip.x(), m_deviceClip.width());
    const int width = snap(right, m_deviceClip.x(), m_deviceClip.width()) - x;
    const int end = snap(bottom, m_deviceClip.y(), m_deviceClip.height());
    for (int y = snap(top, m_deviceClip.y(), m_deviceClip.height()); y < end && width > 0; ++y) {
        QRgb* const row = m_pixels + y * m_stride + x;
        if (width == 1)
            *row = colour;
        else
            std::wmemset(reinterpret_cast<wchar_t*>(row), static_cast<wchar_t>(colour),
                         static_cast<size_t>(width));
    }
}

void Canvas::caption(const QRectF& box, const QString& text, const QColor& colour, const QColor& backing)
{
    constexpr double kPadding = 3;
    constexpr qsizetype kFewestLetters = 5;
    const double room = box.width() - 2 * kPadding;
    QStaticText line = laidOut(text, m_painter.font());
    if (line.size().width() > room) {
        const auto letters =
            static_cast<qsizetype>(static_cast<double>(text.size()) * room / line.size().width()) - 2;
        if (letters < kFewestLetters)
            return;
        line = laidOut(text.left(letters) + u'…', m_painter.font());
    }
    const QSizeF size = line.size();
    if (size.width() > box.width() || size.height() > box.height() + 3)
        return;
    const QPointF corner(std::round(box.center().x() - size.width() / 2),
                         std::round(box.center().y() - size.height() / 2));
    if (backing.isValid())
        fill(corner.x() - kPadding, std::max(corner.y(), box.top()), corner.x() + size.width() + kPadding,
             std::min(corner.y() + size.height(), box.bottom()), backing.rgb());
    m_painter.setPen(colour);
    if (m_pixels)
        m_painter.drawStaticText(corner, line);
    else
        m_painter.drawText(QRectF(corner, size), Qt::TextDontClip | Qt::TextSingleLine, line.text());
}

} // namespace tracefin
