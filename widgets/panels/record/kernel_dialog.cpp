#include "widgets/panels/record/kernel_dialog.h"

#include "widgets/panels/record/event_tree.h"

#include <QComboBox>
#include <QCoreApplication>
#include <QFormLayout>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QLineEdit>
#include <QPushButton>

#include <csignal>

namespace tracefin {

KernelDialog::KernelDialog(bool isRoot, QWidget* parent)
    : RunDialog(tr("Record a Trace"), parent),
      m_isRoot(isRoot),
      m_preset(new QComboBox),
      m_events(new EventTree)
{
    m_host = addField(tr("&Board:"), tr("root@board, or empty for this machine"), "board");
    addEventRows();
    m_poll = addField(tr("P&oll:"), tr("cpufreq thermal gpu=/sys/class/…"), "poll");
    m_duration = addField(tr("&Duration:"), tr("5s, or empty to stop by hand"));
    m_spike = addField(tr("&Stop on a delay of:"), tr("500us, or empty not to watch for one"));
    m_task = addField(tr("of the &task:"), tr("any"));
    m_command = addField(tr("Co&mmand:"), tr("a program to run meanwhile, with the recorder's rights"));
    m_output = addField(tr("Save &as:"), {}, {}, absolutePath("trace.dat"));
    m_task->setEnabled(false);
    connect(m_spike, &QLineEdit::textChanged, this,
            [this](const QString& text) { m_task->setEnabled(!text.isEmpty()); });
    resize(680, 640);
    m_host->setFocus();
    refreshCommandLine();
}

void KernelDialog::addEventRows()
{
    for (const auto& [name, text] : {std::pair{"latency", tr("Latency: who ran, and who waited")},
                                     {"why", tr("Why: all that tells the cause of a delay")},
                                     {"timerlat", tr("timerlat: how late a real-time thread wakes")},
                                     {"osnoise", tr("osnoise: what interrupts a busy thread")},
                                     {"irq", tr("Interrupts")},
                                     {"spi", tr("SPI")},
                                     {"power", tr("Power")},
                                     {"calls", tr("Kernel calls")},
                                     {"", tr("None")}})
        m_preset->addItem(text, name);
    form().addRow(tr("&Preset:"), m_preset);

    auto* search = new QLineEdit;
    search->setAccessibleName(tr("Search the events"));
    search->setPlaceholderText(tr("List the kernel's events, then search them here"));
    search->setClearButtonEnabled(true);
    search->setEnabled(false);
    auto* list = new QPushButton(tr("&List Events"));
    list->setAccessibleName(tr("List events"));
    list->setAutoDefault(false);
    auto* row = new QHBoxLayout;
    row->addWidget(list);
    row->addWidget(search);
    form().addRow(tr("More events:"), row);
    m_events->setAccessibleName(tr("Events to record"));
    form().addRow(QString(), m_events);

    connect(m_preset, &QComboBox::currentIndexChanged, this, &KernelDialog::refreshCommandLine);
    connect(m_events, &QTreeWidget::itemChanged, this, &KernelDialog::refreshCommandLine);
    connect(list, &QPushButton::clicked, this,
            [this] { runRecorder(hostArguments() + QStringList{"--list", "--json"}); });
    connect(search, &QLineEdit::textChanged, m_events, &EventTree::search);
    connect(&process(), &QProcess::finished, search, [this, search] {
        if (m_events->topLevelItemCount() == 0 || m_heard.isRecording)
            return;
        search->setEnabled(true);
        search->setPlaceholderText(search->accessibleName());
        search->setFocus();
    });
}

QStringList KernelDialog::hostArguments() const
{
    const QString host = m_host->text().trimmed();
    return host.isEmpty() ? QStringList() : QStringList{"--host", host};
}

QStringList KernelDialog::commandLine() const
{
    QStringList words = QStringList{"tracefin-record"} + hostArguments();
    const auto add = [&](const char* flag, const QString& value) {
        words += value.trimmed().isEmpty() ? QStringList() : QStringList{flag, value.trimmed()};
    };
    add("--preset", m_preset->currentData().toString());
    for (const QString& event : m_events->chosen())
        add("-e", event);
    for (const QString& source : wordsOf(m_poll->text()))
        add("--poll", source);
    add("--duration", m_duration->text());
    add("--stop-on-latency", m_spike->text());
    add("--task", m_spike->text().isEmpty() ? QString() : m_task->text());
    add("-o", absolutePath(m_output->text()));
    const QStringList command = wordsOf(m_command->text());
    return command.isEmpty() ? words : words << "--" << command;
}

void KernelDialog::runRecorder(const QStringList& arguments)
{
    const bool needsRights = !m_isRoot && hostArguments().isEmpty();
    // pkexec would move to root's home, where a command such as ./benchmark is not.
    QStringList words = needsRights ? QStringList{"pkexec", "--keep-cwd"} : QStringList();
    words << qEnvironmentVariable("TRACEFIN_RECORDER",
                                  QCoreApplication::applicationDirPath() + "/tracefin-record");
    m_heard = {};
    run(words << "--progress" << "json" << "--stop-on-eof" << arguments,
        needsRights ? tr("Asking for permission…") : tr("Starting…"));
}

void KernelDialog::start()
{
    runRecorder(commandLine().sliced(1));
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
        m_events->offer(message["events"].toVariant().toStringList());
        refreshCommandLine();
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
