#include "widgets/panels/record/kernel_dialog.h"

#include "model/live/recorder_process.h"
#include "widgets/panels/record/kernel_form.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QPushButton>

#include <csignal>

namespace tracefin {
namespace {

/// The recorder then reports to the dialog, and ends with it.
QStringList supervised(const QStringList& arguments)
{
    return QStringList{"--progress", "json", "--stop-on-eof"} + arguments;
}

} // namespace

KernelDialog::KernelDialog(bool isRoot, QWidget* parent) : KernelDialog(isRoot, new KernelForm, parent) {}

KernelDialog::KernelDialog(bool isRoot, KernelForm* form, QWidget* parent)
    : RunDialog(tr("Record a Trace"), "trace", form, parent), m_isRoot(isRoot), m_form(*form)
{
    connect(form, &KernelForm::listWanted, this, &KernelDialog::listEvents);
    addStartButton(tr("&Watch Live"),
                   [this] {
                       const QStringList host = m_form.hostArguments();
                       Q_EMIT watchWanted(host.value(1, tr("this machine")),
                                          recorderCommand(m_form.recorderArguments(true)));
                       accept();
                   })
        ->setToolTip(tr("Shows the events as they happen, and writes no file until you save.\n"
                        "It does not stop on a delay, but lists each as a finding."));
    restoreForm();
    resize(960, 630);
}

QStringList KernelDialog::commandLine() const
{
    const QStringList arguments = m_form.recorderArguments();
    const qsizetype command = arguments.contains("--") ? arguments.indexOf("--") : arguments.size();
    return QStringList{"tracefin-record"} + arguments.first(command) +
           QStringList{"-o", m_form.outputPath()} + arguments.sliced(command);
}

bool KernelDialog::needsRights() const
{
    return !m_isRoot && m_form.hostArguments().isEmpty();
}

QStringList KernelDialog::recorderCommand(const QStringList& arguments) const
{
    // pkexec would move to root's home, where a command such as ./benchmark is not.
    QStringList words = needsRights() ? QStringList{"pkexec", "--keep-cwd"} : QStringList();
    return words << QString::fromStdString(live::recorderPath()) << arguments;
}

QString KernelDialog::startingText() const
{
    return needsRights() ? tr("Asking for permission…") : tr("Starting…");
}

void KernelDialog::listEvents()
{
    if (isRunning() || m_form.focusProblem({"board", "port", "ssh_options"}))
        return;
    m_heard = {};
    m_askedHost = m_form.hostArguments();
    runAside(recorderCommand(supervised(m_askedHost) + QStringList{"--list", "--json"}), startingText());
}

void KernelDialog::start()
{
    m_heard = {};
    run(recorderCommand(supervised(commandLine().sliced(1))), startingText());
}

void KernelDialog::stop()
{
    // A recorder that runs as root takes no signal from us; pkexec, while it waits for a password, no input.
    process().closeWriteChannel();
    if (!m_heard.isRecording)
        signalGroup(SIGTERM);
}

void KernelDialog::takeLine(const QByteArray& line)
{
    const QJsonObject message = QJsonDocument::fromJson(line).object();
    const QString type = message["type"].toString();
    const QString text = message["text"].toString(QString::fromUtf8(line));
    if (message["events"].isArray()) {
        m_form.offer(message, m_askedHost);
        return log(tr("The kernel has %L1 events.").arg(message["events"].toArray().size()));
    }
    m_heard.isRecording |= type == "started";
    m_heard.hasAdvice |= type == "warning" || type == "note";
    if (type == "saved")
        m_heard.saved = message["file"].toString();
    if (type == "progress")
        return showProgress(text);
    log(type == "warning" ? tr("Warning: %1").arg(text) : type == "error" ? tr("Error: %1").arg(text) : text);
}

void KernelDialog::conclude(int status)
{
    constexpr int kDismissed = 126;
    constexpr int kNotAuthorised = 127;
    if (process().program() == "pkexec" && (status == kDismissed || status == kNotAuthorised))
        log(tr("Recording this machine needs root, and that was not granted. "
               "You can also run the command line above with sudo."));
    if (m_heard.saved.isEmpty())
        return;
    Q_EMIT recorded(m_heard.saved);
    if (status == 0 && !m_heard.hasAdvice)
        accept();
    else
        showProgress(tr("The trace is open behind this window."));
}

} // namespace tracefin
