#pragma once

#include "model/view/workspace.h"

#include <QImage>

class QPainter;

namespace tracefin {

/// Writes SVG if the path ends in .svg, and otherwise PNG, by rename. Throws Failure.
void writePicture(const std::string& path, QSize size, const std::function<void(QPainter&)>& paint);

/// With `scale` pixels for each of the painter's.
QImage imageOf(QSize size, const std::function<void(QPainter&)>& paint, int scale = 1);
QByteArray asPng(const QImage& image);

/// The timeline with its ruler, names and marks, and the notes in view written out below.
class TimelinePicture {
public:
    /// A height of 0 is whatever its lanes need.
    TimelinePicture(QSize wanted, Workspace workspace, EventList events, std::vector<Link> links = {},
                    size_t linkTrace = 0);

    QSize size() const { return m_size; }
    void operator()(QPainter& painter) const;

private:
    static constexpr int kNotesMargin = 8;

    Workspace m_workspace;
    EventList m_events;
    std::vector<Link> m_links;
    size_t m_linkTrace;
    std::vector<ShownLane> m_lanes;
    QSize m_size;
    int m_notesHeight = 0;
};

} // namespace tracefin
