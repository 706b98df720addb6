#pragma once

#include "model/view/workspace.h"

#include <QSize>

class QImage;
class QPainter;

namespace tracefin {

/// Writes SVG if the path ends in .svg, and otherwise PNG, by rename. Throws Failure.
void writePicture(const std::string& path, QSize size, const std::function<void(QPainter&)>& paint);

/// The timeline with its ruler, names and marks. A height of 0 is whatever its lanes need.
/// `links` are of the first trace, unless `linkTrace` says otherwise.
void writeTimelinePicture(const std::string& path, QSize size, const Workspace& workspace,
                          const EventList& events, const std::vector<Link>& links = {}, size_t linkTrace = 0);

} // namespace tracefin
