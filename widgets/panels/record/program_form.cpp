#include "widgets/panels/record/program_form.h"

#include "model/symbols/lock_functions.h"
#include "widgets/panels/record/checks.h"
#include "widgets/panels/record/words.h"

#include <QFileDialog>
#include <QFormLayout>
#include <QLineEdit>
#include <QStandardPaths>

namespace tracefin {

ProgramForm::ProgramForm()
{
    auto* rows = new QFormLayout(this);
    rows->setContentsMargins({});
    QLineEdit* line = addLine("program", tr("./program and its arguments; built with -pg -g"),
                              [this](const QString& text) { return checkProgram(text); });
    addPathRow(*rows, tr("&Program:"), line, [this] {
        const QString path = QFileDialog::getOpenFileName(this, tr("Choose the Program"), folder());
        return path.isEmpty() ? path : words::forShell(QStringList{path} + program().mid(1));
    });
    addPathRow(*rows, tr("Run &in:"), addLine("folder", QDir::currentPath(), checks::folder), [this] {
        return QFileDialog::getExistingDirectory(this, tr("Run the Program In"), folder());
    });
    addRow(*rows, {{tr("&Environment:"), addLine("environment", tr("such as LD_LIBRARY_PATH=~/lib LOG='a b'"),
                                                 checks::environment)}});
    addRow(*rows, {{tr("uftrace &options:"), addLine("uftrace_options", {}, checks::quotes,
                                                     QString("-a --srcline ") + kLockOptions)}});
    const auto checkOutput = [this](const QString& text) {
        return text.isEmpty() || QFileInfo(outputPath()).isFile() ? tr("name a folder, such as uftrace.data")
                                                                  : checks::newPath(outputPath());
    };
    addRow(*rows, {{tr("Save &as:"), addLine("output", {}, checkOutput, "uftrace.data")}});
    setFocusProxy(line);
}

QStringList ProgramForm::commandLine() const
{
    QStringList setting = value("folder").isEmpty() ? QStringList() : QStringList{"-C", folder()};
    setting += words::expand(value("environment"));
    return (setting.isEmpty() ? setting : QStringList{"env"} + setting) +
           QStringList{"uftrace", "record", "-d", outputPath()} + words::split(value("uftrace_options")) +
           program();
}

QString ProgramForm::outputPath() const
{
    return words::absolutePath(value("output"), folder());
}

QString ProgramForm::folder() const
{
    return value("folder").isEmpty() ? QDir::currentPath() : words::absolutePath(value("folder"));
}

QStringList ProgramForm::program() const
{
    QStringList program = words::split(value("program"));
    if (program.value(0).startsWith("~/"))
        program.first() = words::absolutePath(program.first());
    return program;
}

QString ProgramForm::checkProgram(const QString& text) const
{
    const QString name = program().first();
    // After more options for uftrace, only uftrace knows which word is the program.
    if (words::hasOpenQuote(text) || name.startsWith('-'))
        return checks::quotes(text);
    const QFileInfo file(words::absolutePath(name, folder()));
    if (file.isFile())
        return file.isExecutable() ? QString() : tr("%1 is not executable").arg(name);
    QStringList searched;
    for (const QString& variable : words::expand(value("environment")))
        searched = variable.startsWith("PATH=") ? variable.section('=', 1).split(':') : searched;
    if (!name.contains('/') && !QStandardPaths::findExecutable(name, searched).isEmpty())
        return {};
    return name.contains('/') ? tr("there is no file %1").arg(QDir::cleanPath(file.filePath()))
                              : tr("%1 is neither in %2 nor on the PATH").arg(name, folder());
}

} // namespace tracefin
