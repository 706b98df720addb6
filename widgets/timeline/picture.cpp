#include "widgets/timeline/picture.h"

#include "model/base/failure.h"
#include "model/base/file.h"
#include "model/query/table_query.h"
#include "widgets/timeline/painting.h"

#include <QBuffer>
#include <QSvgGenerator>

#include <png.h>

namespace tracefin {
namespace {

/// Qt tries every filter on every row, which takes as long as loading a million events.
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

} // namespace

void writePicture(const std::string& path, QSize size, const std::function<void(QPainter&)>& paint)
{
    QBuffer bytes;
    bytes.open(QIODevice::WriteOnly);
    const auto paintOn = [&](QPaintDevice& device) {
        QPainter painter(&device);
        paint(painter);
    };
    if (QString::fromStdString(path).endsWith(".svg", Qt::CaseInsensitive)) {
        QSvgGenerator svg;
        svg.setOutputDevice(&bytes);
        svg.setSize(size);
        svg.setViewBox(QRect({}, size));
        svg.setResolution(QImage(1, 1, QImage::Format_RGB32).logicalDpiX());
        svg.setTitle("Tracefin");
        svg.setDescription({});
        paintOn(svg);
    } else {
        QImage image(size, QImage::Format_RGB32);
        if (image.isNull())
            throw std::bad_alloc();
        paintOn(image);
        bytes.write(asPng(image));
    }
    replaceFile(path, {bytes.data().constData(), static_cast<size_t>(bytes.size())});
}

void writeTimelinePicture(const std::string& path, QSize size, const Workspace& workspace,
                          const EventList& events, const std::vector<Link>& links, size_t linkTrace)
{
    constexpr int kTallest = 8192;
    constexpr int kLowest = 120;
    const std::vector<ShownLane> lanes = workspace.shownLanes();
    if (size.height() == 0) {
        const TimelineLayout natural(lanes, workspace.arrangement.zoom, {size.width(), 0}, 0);
        size.setHeight(std::clamp(natural.scrollTop + natural.scrollHeight + 1, kLowest, kTallest));
    }
    const TimelineLayout layout(lanes, workspace.arrangement.zoom, size, 0, true);
    Scene scene{workspace, layout, events};
    for (size_t trace = 0; trace < workspace.traces().size(); ++trace)
        scene.scopes.push_back(scopeOf(workspace.expression(trace), *workspace.traces()[trace].document));
    writePicture(path, size, [&](QPainter& painter) {
        Canvas canvas(painter);
        paintLanes(canvas, scene);
        paintMarks(painter, workspace, layout);
        paintLinks(painter, workspace, layout, linkTrace, links);
    });
}

} // namespace tracefin
