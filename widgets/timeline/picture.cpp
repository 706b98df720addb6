#include "widgets/timeline/picture.h"

#include "model/base/file.h"
#include "model/query/table_query.h"
#include "widgets/timeline/painting.h"

#include <QBuffer>
#include <QSvgGenerator>

namespace tracefin {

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
        // Light compression: the default takes longer than loading millions of events.
        constexpr int kQuality = 80;
        image.save(&bytes, "PNG", kQuality);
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
