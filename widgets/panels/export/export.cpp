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

void exportPart(QWidget* window, Session& session, Background& exporting, Stretch stretch)
{
    const QString chosen =
        askToSave(window, QObject::tr("Export a Trace"),
                  beside(session.traces()[session.focus().trace].document->path(), "-part"), fileTypes());
    if (chosen.isEmpty() || session.isEmpty())
        return;
    const size_t trace = session.focus().trace;
    Workspace workspace = session.workspace();
    if (stretch == Stretch::InView)
        workspace.selectedRange = session.zoom();
    const QString length = workspace.selectedRange ? shown(formatDuration(workspace.selectedRange->length()))
                                                   : QObject::tr("the whole length");
    exporting.run(
        [document = session.traces()[trace].document, selected = workspace.expression(trace),
         path = QFile::encodeName(chosen).toStdString()](Progress& progress) {
            return attempt(path, [&] {
                return exportTrace(*document, selected, exportFormatOf(path).value_or(ExportFormat::Dat),
                                   path, progress);
            });
        },
        [&session, chosen, length](const Result<std::vector<std::string>>& warnings) {
            QString message =
                warnings ? QObject::tr("Exported %1 to %2.").arg(length, chosen) : shown(warnings.error());
            for (const std::string& warning : warnings.value_or(std::vector<std::string>()))
                message += ' ' + shown(warning);
            Q_EMIT session.noticed(message);
        });
}

void install(QMenuBar& menus, Session& session)
{
    auto* menu = menus.window()->findChild<QMenu*>("export");
    auto* exporting =
        new Background(QObject::tr("Exporting"), session.errorHandler(QObject::tr("Exporting")), &session);
    for (const auto& [text, stretch] : {std::pair{QObject::tr("&Selection as a Trace…"), Stretch::Selected},
                                        {QObject::tr("What Is in &View as a Trace…"), Stretch::InView}}) {
        QAction* action = menu->addAction(text, [&menus, &session, exporting, chosen = stretch] {
            exportPart(menus.window(), session, *exporting, chosen);
        });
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
