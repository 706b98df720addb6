// File > Export > Selection as a Trace, and What Is in View as a Trace.

#include "model/export/export.h"
#include "widgets/common/files.h"
#include "widgets/common/theme.h"
#include "widgets/panel.h"
#include "widgets/session/session.h"

#include <QFile>
#include <QMenuBar>

namespace tracefin {
namespace {

QString fileTypes()
{
    QStringList types;
    for (const ExportKind& kind : kExportKinds)
        types += QString("%1 (*.%2)").arg(kind.title, shown(kind.extensions).section(' ', 0, 0));
    return types.join(";;");
}

enum class Stretch : uint8_t { Selected, InView };

/// A finding comes with what led up to it, so that it can be explained from the part alone.
std::optional<TimeRange> selectionIn(const Session& session)
{
    if (session.workspace().selectedRange)
        return session.workspace().selectedRange;
    if (session.selected().visited && session.explanation()) {
        const TimeRange episode =
            session.explanation()->episodeOrPlace().shifted(session.traces()[session.focus().trace].offset);
        return TimeRange{episode.start - episode.length() / 4, episode.end + episode.length() / 4};
    }
    const auto times = session.selectedTimes();
    return times ? std::optional(TimeRange{times->start, times->end + 1ns}) : std::nullopt;
}

void exportPart(QWidget* window, Session& session, Stretch stretch)
{
    const QString chosen =
        askToSave(window, QObject::tr("Export a Trace"),
                  beside(session.traces()[session.focus().trace].document->path(), "-part"), fileTypes());
    if (chosen.isEmpty() || session.isEmpty())
        return;
    const size_t trace = session.focus().trace;
    Workspace workspace = session.workspace();
    if (!workspace.selectedRange || stretch == Stretch::InView)
        workspace.selectedLanes.clear();
    workspace.selectedRange = stretch == Stretch::InView ? session.zoom() : selectionIn(session);
    const QString length = workspace.selectedRange ? shown(formatDuration(workspace.selectedRange->length()))
                                                   : QObject::tr("the whole length");
    const std::string path = QFile::encodeName(chosen).toStdString();
    session.write(path, length,
                  [document = session.traces()[trace].document, selected = workspace.expression(trace),
                   path](Progress& progress) {
                      return exportTrace(*document, selected,
                                         exportFormatOf(path).value_or(ExportFormat::Dat), path, progress);
                  });
}

void install(QMenuBar& menus, Session& session)
{
    auto* menu = menus.window()->findChild<QMenu*>("export");
    for (const auto& [text, stretch] : {std::pair{QObject::tr("&Selection as a Trace…"), Stretch::Selected},
                                        {QObject::tr("What Is in &View as a Trace…"), Stretch::InView}}) {
        QAction* action = menu->addAction(
            text, [&menus, &session, chosen = stretch] { exportPart(menus.window(), session, chosen); });
        const auto enable = [action, &session] {
            action->setEnabled(!session.isEmpty() && !session.traces().front().isPreview);
        };
        QObject::connect(&session, &Session::tracesChanged, action, enable);
        enable();
    }
}

} // namespace

PanelType exportPanel()
{
    return {.install = install};
}

} // namespace tracefin
