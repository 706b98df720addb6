#pragma once

// What a session shows, as a picture or a report.

#include "widgets/timeline/picture.h"

namespace tracefin {

class Session;

TimelinePicture pictureOf(const Session& session, QSize size);
/// Of the selected answer, or else of the whole trace.
std::string reportAsMarkdown(const Session& session);
/// As Markdown if the path ends in .md, and otherwise as HTML, by rename. Throws Failure.
void writeReport(const Session& session, const std::string& path);

} // namespace tracefin
