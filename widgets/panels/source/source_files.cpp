#include "widgets/panels/source/source_files.h"

#include "model/view/workspace.h"
#include "widgets/common/files.h"

#include <QDir>
#include <QInputDialog>
#include <QProcess>
#include <QStandardPaths>

namespace tracefin {
namespace {

/// Each is "RECORDED=LOCAL", the newest first.
constexpr const char* kMappings = "source/mappings";
constexpr const char* kEditor = "source/editor";

QStringList installedEditors()
{
    QStringList commands{"code -g %f:%l", "qtcreator -client %f:%l", "kate -l %l %f",
                         "gedit +%l %f",  "emacsclient -n +%l %f",   "gvim +%l %f",
                         "subl %f:%l"};
    if (const QString own = qEnvironmentVariable("VISUAL", qEnvironmentVariable("EDITOR")); !own.isEmpty())
        commands.prepend("x-terminal-emulator -e " + own + " +%l %f");
    commands << "xdg-open %f";
    commands.removeIf([](const QString& command) {
        return QStandardPaths::findExecutable(command.section(' ', 0, 0)).isEmpty();
    });
    return commands;
}

} // namespace

QString findSource(const QString& recorded, const OpenTrace& trace)
{
    QStringList candidates;
    for (const QString& mapping : Settings().value(kMappings).toStringList()) {
        const QString from = mapping.section('=', 0, 0);
        if (recorded.startsWith(from) && recorded.startsWith('/') == from.startsWith('/'))
            candidates << mapping.section('=', 1) + recorded.mid(from.size());
    }
    if (!trace.symbols.sysroot.empty())
        candidates << QString::fromStdString(trace.symbols.sysroot) + '/' + recorded;
    const QString recording = pathOfWholeTrace(trace.document->path());
    for (const QString& neighbour :
         {QString::fromStdString(trace.document->trace().recording().program), recording})
        candidates << QFileInfo(neighbour).absoluteDir().filePath(recorded);
    const auto found =
        std::ranges::find_if(candidates, [](const QString& path) { return QFileInfo(path).isFile(); });
    return found == candidates.end() ? QString() : QDir::cleanPath(QFileInfo(*found).absoluteFilePath());
}

void rememberSource(const QString& recorded, const QString& local)
{
    QStringList from = recorded.split('/');
    QStringList to = local.split('/');
    bool isFolder = false;
    for (; to.size() > 1 && from.size() > (recorded.startsWith('/') ? 1 : 0) && from.last() == to.last();
         isFolder = true) {
        from.removeLast();
        to.removeLast();
    }
    const auto joined = [&](const QStringList& parts) {
        return parts.join('/') + (isFolder && !parts.empty() ? "/" : "");
    };
    QStringList mappings = Settings().value(kMappings).toStringList();
    mappings.removeIf([&](const QString& mapping) { return mapping.section('=', 0, 0) == joined(from); });
    mappings.prepend(joined(from) + '=' + joined(to));
    Settings().setValue(kMappings, mappings);
}

QString openInEditor(QWidget* parent, const QString& path, int line, bool asks)
{
    QString command = Settings().value(kEditor).toString();
    if (asks || command.isEmpty()) {
        bool isAccepted = false;
        command = QInputDialog::getItem(parent, QObject::tr("Editor"),
                                        QObject::tr("The command, with %f for the file and %l for the line:"),
                                        (command.isEmpty() ? QStringList() : QStringList{command}) +
                                            installedEditors(),
                                        0, true, &isAccepted);
        if (!isAccepted || command.trimmed().isEmpty())
            return {};
        Settings().setValue(kEditor, command);
    }
    // The path comes from the trace, so it goes in after the splitting, and no shell sees it.
    QStringList words = QProcess::splitCommand(command + (command.contains("%f") ? "" : " %f"));
    words.replaceInStrings("%l", QString::number(line)).replaceInStrings("%f", path);
    const QString program = words.takeFirst();
    return QProcess::startDetached(program, words)
               ? QString()
               : QObject::tr("The editor %1 did not start. Choose another with Editor….").arg(program);
}

} // namespace tracefin
