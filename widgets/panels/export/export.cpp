// File > Export > Selection as a Trace.

#include "model/export/export.h"
#include "widgets/common/files.h"
#include "widgets/common/theme.h"
#include "widgets/panel.h"
#include "widgets/session/session.h"

#include <QFileInfo>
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

void exportSelection(QWidget* window, Session& session, Background& exporting)
{
    const QString suggestion =
        QFileInfo(shown(session.traces()[session.focus().trace].name())).baseName() + "-part";
    const QString chosen = askToSave(window, QObject::tr("Export the Selection"), suggestion, fileTypes());
    if (chosen.isEmpty() || session.isEmpty())
        return;
    const size_t trace = session.focus().trace;
    exporting.run(
        [document = session.traces()[trace].document, selected = session.workspace().expression(trace),
         path = QFile::encodeName(chosen).toStdString()](Progress& progress) {
            return attempt(path, [&] {
                return exportTrace(*document, selected, exportFormatOf(path).value_or(ExportFormat::Dat),
                                   path, progress);
            });
        },
        [&session, chosen](const Result<std::vector<std::string>>& warnings) {
            QString message = warnings ? QObject::tr("Exported to %1.").arg(chosen) : shown(warnings.error());
            for (const std::string& warning : warnings.value_or(std::vector<std::string>()))
                message += ' ' + shown(warning);
            Q_EMIT session.noticed(message);
        });
}

void install(QMenuBar& menus, Session& session)
{
    auto* menu = menus.window()->findChild<QMenu*>("export");
    auto* exporting = new Background(QObject::tr("Exporting"), &session);
    QAction* action = menu->addAction(QObject::tr("&Selection as a Trace…"), [&menus, &session, exporting] {
        exportSelection(menus.window(), session, *exporting);
    });
    const auto enable = [action, &session] {
        action->setEnabled(!session.isEmpty() && !session.traces().front().isPreview);
    };
    QObject::connect(&session, &Session::tracesChanged, action, enable);
    enable();
}

} // namespace

PanelType exportPanel()
{
    return {.install = install};
}

} // namespace tracefin
