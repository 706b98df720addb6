#include "widgets/flame/flame_picture.h"

#include "model/base/file.h"
#include "model/base/text.h"
#include "widgets/common/theme.h"
#include "widgets/timeline/picture.h"

#include <QPainter>
#include <QVariant>
#include <QXmlStreamWriter>

namespace tracefin {
namespace {

constexpr int kTextMargin = 3;

} // namespace

FlamePicture::FlamePicture(const Flame& flame, int width)
    : m_flame(flame),
      m_width(std::max(width, 1)),
      m_rowHeight(QFontMetrics(smallFont()).height() + 4),
      m_boxes(flame.layOut(1.0 / m_width))
{
}

QRectF FlamePicture::rectOf(const Flame::Box& box) const
{
    const double left = std::round(box.left * m_width);
    const double width = std::round((box.left + box.width) * m_width) - left;
    return {left, static_cast<double>(box.row * m_rowHeight), width > 2 ? width - 1 : std::max(width, 1.0),
            m_rowHeight - 1.0};
}

const Flame::Box* FlamePicture::boxAt(QPointF point) const
{
    const auto found =
        std::ranges::find_if(m_boxes, [&](const Flame::Box& box) { return rectOf(box).contains(point); });
    return found == m_boxes.end() ? nullptr : &*found;
}

const Flame::Box* FlamePicture::boxOf(uint32_t node) const
{
    const auto found = std::ranges::find(m_boxes, node, &Flame::Box::node);
    return found == m_boxes.end() ? nullptr : &*found;
}

QColor FlamePicture::colourOf(const Flame::Box& box) const
{
    const Theme& theme = Theme::current();
    const FunctionId function = m_flame.tree->nodes[box.node].function;
    const Function& called = m_flame.tree->calls->functions[function];
    QColor colour = theme.colour({Ink::Keyed, called.nameHash});
    if (!m_flame.baseline.empty()) {
        const double growth = m_flame.growthOf(box.node);
        colour =
            mixed(theme.grid, growth > 0 ? theme.alarm : theme.accent, static_cast<float>(std::abs(growth)));
    } else if (called.kind == Function::None || called.kind == Function::Task) {
        colour = theme.grid;
    } else if (called.kind == Function::OffCpu) {
        const bool isPreempted = function == FunctionId::Preemption || called.name == "[preempted]";
        colour = theme.colour({isPreempted ? Ink::Preempted : Ink::Stopped});
    }
    if (const auto& matches = m_flame.matches.functions; !matches.empty())
        return box.node != 0 && matches[slot(function)] ? theme.accent : theme.dimmed(colour);
    return box.isContext ? theme.dimmed(colour) : colour;
}

QString FlamePicture::captionOf(const Flame::Box& box, const QFontMetrics& metrics) const
{
    const int room = static_cast<int>(rectOf(box).width()) - 2 * kTextMargin;
    if (room < 3 * metrics.averageCharWidth())
        return {};
    // The end of a qualified name says more than its namespace.
    const QString name = shown(m_flame.nameOf(box.node));
    const bool isQualified = name.contains("::") && !name.contains('(');
    return metrics.elidedText(name, isQualified ? Qt::ElideLeft : Qt::ElideRight, room);
}

void FlamePicture::paint(QPainter& painter, const QRect& area) const
{
    painter.fillRect(area, Theme::current().base);
    painter.setFont(smallFont());
    const QFontMetrics metrics = painter.fontMetrics();
    for (const Flame::Box& box : m_boxes) {
        const QRectF rect = rectOf(box);
        if (!rect.intersects(area))
            continue;
        const QColor colour = colourOf(box);
        painter.fillRect(rect.toRect(), colour);
        if (const QString caption = captionOf(box, metrics); !caption.isEmpty()) {
            painter.setPen(textOn(colour));
            painter.drawText(rect.topLeft() + QPointF(kTextMargin, metrics.ascent() + 1), caption);
        }
    }
}

std::string FlamePicture::svg(int height) const
{
    const QFontMetrics metrics(smallFont());
    QByteArray bytes;
    QXmlStreamWriter xml(&bytes);
    const auto start = [&](const char* element,
                           std::initializer_list<std::pair<const char*, QVariant>> attributes) {
        xml.writeStartElement(element);
        for (const auto& [name, value] : attributes)
            xml.writeAttribute(name, value.toString());
    };
    xml.setAutoFormatting(true);
    xml.setAutoFormattingIndent(0);
    xml.writeStartDocument();
    start("svg", {{"xmlns", "http://www.w3.org/2000/svg"},
                  {"width", m_width},
                  {"height", height},
                  {"font-family", QFontInfo(smallFont()).family() + ", sans-serif"},
                  {"font-size", QFontInfo(smallFont()).pixelSize()}});
    start("rect", {{"width", m_width}, {"height", height}, {"fill", Theme::current().base.name()}});
    xml.writeEndElement();
    for (const Flame::Box& box : m_boxes) {
        const QRectF rect = rectOf(box);
        const QColor colour = colourOf(box);
        start("g", {});
        std::string title = m_flame.describe(box.node);
        maskControls(title, 0);
        xml.writeTextElement("title", QString::fromStdString(title));
        start("rect", {{"x", rect.x()},
                       {"y", rect.y()},
                       {"width", rect.width()},
                       {"height", rect.height()},
                       {"fill", colour.name()}});
        xml.writeEndElement();
        if (const QString caption = captionOf(box, metrics); !caption.isEmpty()) {
            start("text", {{"x", rect.x() + kTextMargin},
                           {"y", rect.y() + metrics.ascent() + 1},
                           {"fill", textOn(colour).name()}});
            xml.writeCharacters(caption);
            xml.writeEndElement();
        }
        xml.writeEndElement();
    }
    xml.writeEndDocument();
    return bytes.toStdString();
}

void writeFlamePicture(const std::string& path, QSize size, const Flame& flame)
{
    constexpr int kTallest = 8192;
    const FlamePicture picture(flame, size.width());
    if (size.height() == 0)
        size.setHeight(std::clamp(picture.height(), picture.rowHeight(), kTallest));
    if (QString::fromStdString(path).endsWith(".svg", Qt::CaseInsensitive))
        replaceFile(path, picture.svg(size.height()));
    else
        writePicture(path, size, [&](QPainter& painter) { picture.paint(painter, QRect({}, size)); });
}

} // namespace tracefin
