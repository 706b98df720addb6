#include "widgets/panels/record/program_dialog.h"

#include "model/symbols/lock_functions.h"

#include <QLineEdit>
#include <QStandardPaths>

#include <csignal>

namespace tracefin {

ProgramDialog::ProgramDialog(QWidget* parent) : RunDialog(tr("Record a Program"), parent)
{
    m_program = addField(tr("&Program:"), tr("./program and its arguments; built with -pg -g"), "program");
    m_options =
        addField(tr("uftrace &options:"), {}, "uftrace_options", QString("-a --srcline ") + kLockOptions);
    m_options->setCursorPosition(0);
    m_output = addField(tr("Save &as:"), {}, {}, absolutePath("uftrace.data"));
    process().setStandardInputFile(QProcess::nullDevice());
    resize(680, 0);
    m_program->setFocus();
    refreshCommandLine();
    if (QStandardPaths::findExecutable("uftrace").isEmpty())
        log(tr("uftrace is not installed. On Debian and Ubuntu: sudo apt install uftrace"));
}

QStringList ProgramDialog::commandLine() const
{
    QStringList program = wordsOf(m_program->text());
    if (program.value(0).startsWith("~/"))
        program.first() = absolutePath(program.first());
    return QStringList{"uftrace", "record", "-d", absolutePath(m_output->text())} +
           wordsOf(m_options->text()) + program;
}

void ProgramDialog::start()
{
    if (m_program->text().trimmed().isEmpty())
        return log(tr("Name the program to record."));
    m_before = lastRecorded();
    run(commandLine(), tr("Recording…"));
}

// As Ctrl+C does, since uftrace waits for the program to end.
void ProgramDialog::stop()
{
    signalGroup(SIGINT);
}

void ProgramDialog::conclude(int status)
{
    if (lastRecorded() == m_before || lastRecorded() == std::filesystem::file_time_type::min())
        return showProgress(tr("Nothing was recorded."));
    Q_EMIT recorded(absolutePath(m_output->text()));
    status == 0 || wasStopped() ? accept() : showProgress(tr("The recording is open behind this window."));
}

std::filesystem::file_time_type ProgramDialog::lastRecorded() const
{
    std::error_code absent;
    return std::filesystem::last_write_time(absolutePath(m_output->text()).toStdString() + "/info", absent);
}

} // namespace tracefin
