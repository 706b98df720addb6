#include "widgets/timeline/handover.h"

#include "model/base/file.h"
#include "model/view/report.h"
#include "widgets/session/session.h"

namespace tracefin {
namespace {

Report reportOn(const Session& session)
{
    const auto& explanation = session.explanation();
    const size_t trace = session.focus().trace;
    Report report{session.workspace(),
                  trace,
                  explanation ? &*explanation : nullptr,
                  {},
                  session.findings() ? session.nothingFound(trace) : "The search for spikes had not ended."};
    for (const auto& [own, finding] : session.findings().value_or(std::vector<TraceFinding>())) {
        if (own == trace)
            report.findings.push_back(finding);
    }
    return report;
}

TimelinePicture pictureWith(const Session& session, Workspace workspace, QSize size)
{
    const auto& explanation = session.explanation();
    return {size, std::move(workspace), session.rows().events(),
            explanation ? explanation->chain : session.focus().details.links, session.focus().trace};
}

} // namespace

TimelinePicture pictureOf(const Session& session, QSize size)
{
    return pictureWith(session, session.workspace(), size);
}

std::string reportAsMarkdown(const Session& session)
{
    return reportOn(session).asMarkdown();
}

void writeReport(const Session& session, const std::string& path)
{
    constexpr int kWidth = 1120;
    if (QString::fromStdString(path).endsWith(".md", Qt::CaseInsensitive))
        return replaceFile(path, reportAsMarkdown(session));
    // The reader needs only the lanes that the answer speaks of, and those that the user has pinned.
    Workspace workspace = session.workspace();
    if (workspace.findingLanes && session.selected().visited)
        std::erase_if(workspace.arrangement.order,
                      [&](const LaneKey& key) { return !workspace.arrangement.styles[key].pinned; });
    const TimelinePicture picture = pictureWith(session, std::move(workspace), {kWidth, 0});
    replaceFile(
        path, reportOn(session).asHtml(asPng(imageOf(picture.size(), picture, 2)).toBase64().toStdString()));
}

} // namespace tracefin
