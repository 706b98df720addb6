#include "widgets/panels/record/program_dialog.h"

#include "widgets/panels/record/program_form.h"

#include <QStandardPaths>

#include <csignal>

namespace tracefin {

ProgramDialog::ProgramDialog(QWidget* parent) : ProgramDialog(new ProgramForm, parent) {}

ProgramDialog::ProgramDialog(ProgramForm* form, QWidget* parent)
    : RunDialog(tr("Record a Program"), "program", form, parent), m_form(*form)
{
    process().setStandardInputFile(QProcess::nullDevice());
    restoreForm();
    resize(680, 0);
    if (QStandardPaths::findExecutable("uftrace").isEmpty())
        log(tr("uftrace is not installed. On Debian and Ubuntu: sudo apt install uftrace"));
}

QStringList ProgramDialog::commandLine() const
{
    return m_form.commandLine();
}

void ProgramDialog::start()
{
    if (!m_form.hasProgram()) {
        m_form.setFocus();
        return showProgress(tr("Name the program to record."));
    }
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
    Q_EMIT recorded(m_form.outputPath());
    status == 0 || wasStopped() ? accept() : showProgress(tr("The recording is open behind this window."));
}

std::filesystem::file_time_type ProgramDialog::lastRecorded() const
{
    std::error_code absent;
    return std::filesystem::last_write_time(m_form.outputPath().toStdString() + "/info", absent);
}

} // namespace tracefin
