#include "widgets/timeline/picture.h"

#include "model/base/failure.h"
#include "model/base/file.h"
#include "model/query/table_query.h"
#include "widgets/common/theme.h"
#include "widgets/timeline/painting.h"

#include <QBuffer>
#include <QSvgGenerator>

#include <png.h>

namespace tracefin {
namespace {

QString notesOf(const Workspace& workspace)
{
    QStringList notes;
    const TimeRange view = workspace.arrangement.zoom;
    for (int number = 0; const Bookmark& note : workspace.bookmarks) {
        if (fitsFlag(note))
            continue;
        if (++number; note.time <= view.end && note.time + note.length >= view.start)
            notes << QString("⚑ %1   %2").arg(number).arg(shown(note.note));
    }
    return notes.join('\n');
}

} // namespace

// Qt tries every filter on every row, which takes as long as loading a million events.
QByteArray asPng(const QImage& image)
{
    const QImage rgb = image.convertToFormat(QImage::Format_RGB888);
    png_image png{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(rgb.width()),
                  .height = static_cast<png_uint_32>(rgb.height()),
                  .format = PNG_FORMAT_RGB,
                  .flags = PNG_IMAGE_FLAG_FAST};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
    QByteArray bytes(static_cast<qsizetype>(size), Qt::Uninitialized);
    if (rgb.isNull())
        throw std::bad_alloc();
    if (!png_image_write_to_memory(&png, bytes.data(), &size, 0, rgb.constBits(),
                                   static_cast<png_int_32>(rgb.bytesPerLine()), nullptr))
        throw Failure(png.message);
    bytes.truncate(static_cast<qsizetype>(size));
    return bytes;
}

QImage imageOf(QSize size, const std::function<void(QPainter&)>& paint, int scale)
{
    QImage image(size * scale, QImage::Format_RGB32);
    if (image.isNull())
        throw std::bad_alloc();
    image.setDevicePixelRatio(scale);
    QPainter painter(&image);
    paint(painter);
    return image;
}

void writePicture(const std::string& path, QSize size, const std::function<void(QPainter&)>& paint)
{
    QBuffer bytes;
    bytes.open(QIODevice::WriteOnly);
    if (QString::fromStdString(path).endsWith(".svg", Qt::CaseInsensitive)) {
        QSvgGenerator svg;
        svg.setOutputDevice(&bytes);
        svg.setSize(size);
        svg.setViewBox(QRect({}, size));
        svg.setResolution(QImage(1, 1, QImage::Format_RGB32).logicalDpiX());
        svg.setTitle("Tracefin");
        svg.setDescription({});
        QPainter painter(&svg);
        paint(painter);
    } else {
        bytes.write(asPng(imageOf(size, paint)));
    }
    replaceFile(path, {bytes.data().constData(), static_cast<size_t>(bytes.size())});
}

TimelinePicture::TimelinePicture(QSize wanted, Workspace workspace, EventList events, std::vector<Link> links,
                                 size_t linkTrace)
    : m_workspace(std::move(workspace)),
      m_events(std::move(events)),
      m_links(std::move(links)),
      m_linkTrace(linkTrace),
      m_lanes(m_workspace.shownLanes()),
      m_size(wanted)
{
    constexpr int kTallest = 8192;
    constexpr int kLowest = 120;
    if (const QString notes = notesOf(m_workspace); !notes.isEmpty())
        m_notesHeight = 2 * kNotesMargin + QFontMetrics(QFont())
                                               .boundingRect(0, 0, wanted.width() - 2 * kNotesMargin,
                                                             kTallest, Qt::TextWordWrap, notes)
                                               .height();
    if (wanted.height() == 0) {
        const TimelineLayout natural(m_lanes, m_workspace.arrangement, {wanted.width(), 0}, 0);
        m_size.setHeight(std::clamp(natural.naturalHeight + m_notesHeight, kLowest, kTallest));
    }
    m_notesHeight = std::min(m_notesHeight, m_size.height() / 2);
}

void TimelinePicture::operator()(QPainter& painter) const
{
    const TimelineLayout layout(m_lanes, m_workspace.arrangement, m_size - QSize(0, m_notesHeight), 0, true);
    Scene scene{m_workspace, layout, m_events};
    for (size_t trace = 0; trace < m_workspace.traces().size(); ++trace)
        scene.scopes.push_back(scopeOf(m_workspace.expression(trace), *m_workspace.traces()[trace].document));
    Canvas canvas(painter);
    paintLanes(canvas, scene);
    paintMarks(painter, m_workspace, layout, true);
    paintLinks(painter, m_workspace, layout, m_linkTrace, m_links);
    const QRect footer(0, m_size.height() - m_notesHeight, m_size.width(), m_notesHeight);
    if (footer.isEmpty())
        return;
    painter.setClipping(false);
    painter.fillRect(footer, Theme::current().window);
    painter.setFont(QFont());
    painter.setPen(Theme::current().text);
    painter.drawText(footer.adjusted(kNotesMargin, kNotesMargin, -kNotesMargin, 0), Qt::TextWordWrap,
                     notesOf(m_workspace));
}

} // namespace tracefin
