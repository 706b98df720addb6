// The Record menu. The window never runs as root: it starts tracefin-record through pkexec or ssh, or
// uftrace.

#include "widgets/common/theme.h"
#include "widgets/panel.h"
#include "widgets/session/session.h"

#include <QApplication>
#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QDir>
#include <QFormLayout>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QLineEdit>
#include <QMenuBar>
#include <QPlainTextEdit>
#include <QProcess>
#include <QPushButton>
#include <QRegularExpression>
#include <QStandardPaths>
#include <QTreeWidget>

#include <unistd.h>

namespace tracefin {
namespace {

QString forShell(QStringList words)
{
    static const QRegularExpression plain(R"(^[\w@%+=:,./-]+$)");
    for (QString& word : words)
        word = plain.match(word).hasMatch() ? word : "'" + word.replace("'", "'\\''") + "'";
    return words.join(' ');
}

/// A form that shows its command line, runs it, and opens what that has written.
class RunDialog : public QDialog {
    Q_DECLARE_TR_FUNCTIONS(RunDialog)
public:
    ~RunDialog() override { m_process.disconnect(); }

protected:
    RunDialog(Session& session, QWidget* parent, const QString& title)
        : QDialog(parent),
          m_session(session),
          m_form(new QFormLayout),
          m_commandLine(new QLineEdit),
          m_log(new QPlainTextEdit)
    {
        setWindowTitle(title);
        setAttribute(Qt::WA_DeleteOnClose);
        m_commandLine->setReadOnly(true);
        m_commandLine->setFont(fixedFont());
        m_commandLine->setAccessibleName(tr("Equal command line"));
        m_log->setReadOnly(true);
        m_log->setAccessibleName(tr("Messages"));
        m_log->setMaximumBlockCount(500);
        m_log->setFixedHeight(5 * fontMetrics().height());
        auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
        m_start = buttons->addButton(tr("Record"), QDialogButtonBox::AcceptRole);

        auto* layout = new QVBoxLayout(this);
        layout->addLayout(m_form, 1);
        for (QWidget* each : std::initializer_list<QWidget*>{m_commandLine, m_log, buttons})
            layout->addWidget(each);

        m_process.setProcessChannelMode(QProcess::MergedChannels);
        connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
        connect(m_start, &QPushButton::clicked, this,
                [this] { m_process.state() == QProcess::NotRunning ? start() : stop(); });
        connect(&m_process, &QProcess::readyRead, this, [this] {
            while (m_process.canReadLine())
                takeLine(m_process.readLine().trimmed());
        });
        connect(&m_process, &QProcess::errorOccurred, this,
                [this] { log(m_process.program() + ": " + m_process.errorString()); });
        connect(&m_process, &QProcess::stateChanged, this, [this](QProcess::ProcessState state) {
            m_start->setText(state == QProcess::NotRunning ? tr("Record") : tr("Stop"));
        });
        connect(&m_process, &QProcess::finished, this, [this](int status) {
            if (const QString path = result(); !path.isEmpty()) {
                Q_EMIT m_session.fileWanted(path);
                if (status == 0)
                    accept();
            }
        });
    }

    /// As a user would type it.
    virtual QStringList commandLine() const = 0;
    virtual void start() = 0;
    virtual void stop() = 0;
    virtual void takeLine(const QByteArray& line) { log(QString::fromUtf8(line)); }
    /// Empty if nothing was recorded.
    virtual QString result() const = 0;

    void reject() override { m_process.state() == QProcess::NotRunning ? QDialog::reject() : stop(); }

    QLineEdit* addField(const QString& label, const QString& hint, const QString& text = {})
    {
        auto* edit = new QLineEdit(text);
        edit->setPlaceholderText(hint);
        edit->setAccessibleName(QString(label).remove('&').remove(':'));
        m_form->addRow(label, edit);
        connect(edit, &QLineEdit::textChanged, this, &RunDialog::refreshCommandLine);
        return edit;
    }
    void refreshCommandLine() { m_commandLine->setText(forShell(commandLine())); }
    void log(const QString& line) { m_log->appendPlainText(line); }

    Session& m_session;
    QFormLayout* m_form;
    QLineEdit* m_commandLine;
    QPlainTextEdit* m_log;
    QPushButton* m_start = nullptr;
    QProcess m_process;
};

class KernelDialog final : public RunDialog {
public:
    KernelDialog(Session& session, QWidget* parent)
        : RunDialog(session, parent, tr("Record a Trace")), m_preset(new QComboBox), m_events(new QTreeWidget)
    {
        m_host = addField(tr("&Board:"), tr("root@board, or empty for this machine"));
        for (const auto& [name, text] : {std::pair{"latency", tr("Latency: what Why needs")},
                                         {"irq", tr("Interrupts")},
                                         {"spi", tr("SPI")},
                                         {"power", tr("Power")},
                                         {"calls", tr("Kernel calls")},
                                         {"", tr("None")}})
            m_preset->addItem(text, name);
        m_form->addRow(tr("&Preset:"), m_preset);
        auto* search = new QLineEdit;
        search->setPlaceholderText(tr("Search the events"));
        search->setAccessibleName(search->placeholderText());
        auto* fetch = new QPushButton(tr("&List Events"));
        auto* row = new QHBoxLayout;
        row->addWidget(search);
        row->addWidget(fetch);
        m_form->addRow(tr("More events:"), row);
        m_events->setHeaderHidden(true);
        m_events->setAccessibleName(tr("Events"));
        m_form->addRow(QString(), m_events);
        m_poll = addField(tr("P&oll:"), tr("cpufreq thermal gpu=/sys/class/…"));
        m_duration = addField(tr("&Duration:"), tr("5s, or empty to stop by hand"));
        m_spike = addField(tr("&Stop on a delay of:"), tr("500us"));
        m_task = addField(tr("of the &task:"), tr("any"));
        m_command = addField(tr("Co&mmand:"), tr("a program to run meanwhile; it runs as root"));
        m_output = addField(tr("Save &as:"), {}, QDir::current().absoluteFilePath("trace.dat"));
        resize(640, 600);
        m_host->setFocus();
        fetch->setAutoDefault(false);

        connect(m_preset, &QComboBox::currentIndexChanged, this, &KernelDialog::refreshCommandLine);
        connect(m_events, &QTreeWidget::itemChanged, this, &KernelDialog::refreshCommandLine);
        connect(fetch, &QPushButton::clicked, this,
                [this] { run(hostArguments() + QStringList{"--list", "--json"}); });
        connect(search, &QLineEdit::textChanged, this, &KernelDialog::showMatching);
        refreshCommandLine();
    }

private:
    QStringList hostArguments() const
    {
        return m_host->text().trimmed().isEmpty() ? QStringList()
                                                  : QStringList{"--host", m_host->text().trimmed()};
    }

    QStringList commandLine() const override
    {
        QStringList words = QStringList{"tracefin-record"} + hostArguments();
        const auto add = [&](const char* flag, const QString& value) {
            words += value.trimmed().isEmpty() ? QStringList() : QStringList{flag, value.trimmed()};
        };
        add("--preset", m_preset->currentData().toString());
        for (QTreeWidgetItemIterator item(m_events); *item; ++item) {
            const QTreeWidgetItem* system = (*item)->parent();
            if ((*item)->checkState(0) == Qt::Checked && (!system || system->checkState(0) != Qt::Checked))
                add("-e", system ? system->text(0) + ':' + (*item)->text(0) : (*item)->text(0));
        }
        for (const QString& source : QProcess::splitCommand(m_poll->text()))
            add("--poll", source);
        add("--duration", m_duration->text());
        add("--stop-on-latency", m_spike->text());
        add("--task", m_spike->text().isEmpty() ? QString() : m_task->text());
        add("-o", QDir::current().absoluteFilePath(m_output->text()));
        return m_command->text().trimmed().isEmpty()
                   ? words
                   : words << "--" << QProcess::splitCommand(m_command->text());
    }

    void run(QStringList arguments)
    {
        if (m_process.state() != QProcess::NotRunning)
            return;
        arguments.prepend(qEnvironmentVariable("TRACEFIN_RECORDER",
                                               QApplication::applicationDirPath() + "/tracefin-record"));
        if (hostArguments().isEmpty() && geteuid() != 0)
            arguments.prepend("pkexec");
        m_saved.clear();
        m_process.start(arguments.first(), arguments.sliced(1));
    }

    void start() override
    {
        run(QStringList{"--progress", "json", "--stop-on-eof"} + commandLine().sliced(1));
    }
    // A program that runs as root takes no signal from us.
    void stop() override { m_process.closeWriteChannel(); }
    QString result() const override { return m_saved; }

    void takeLine(const QByteArray& line) override
    {
        const QJsonObject message = QJsonDocument::fromJson(line).object();
        if (message["events"].isArray())
            return listEvents(message["events"].toArray());
        if (message["type"] == "saved")
            m_saved = QDir::current().absoluteFilePath(m_output->text());
        log(message["text"].toString(QString::fromUtf8(line)));
    }

    void listEvents(const QJsonArray& events)
    {
        const QSignalBlocker quiet(m_events);
        m_events->clear();
        std::map<QString, QTreeWidgetItem*> systems;
        for (const auto& event : events) {
            QTreeWidgetItem*& system = systems[event.toString().section(':', 0, 0)];
            if (!system) {
                system = new QTreeWidgetItem(m_events, {event.toString().section(':', 0, 0)});
                system->setFlags(system->flags() | Qt::ItemIsAutoTristate);
            }
            (new QTreeWidgetItem(system, {event.toString().section(':', 1)}))
                ->setCheckState(0, Qt::Unchecked);
        }
        m_events->sortItems(0, Qt::AscendingOrder);
    }

    void showMatching(const QString& text)
    {
        for (int index = 0; index < m_events->topLevelItemCount(); ++index) {
            QTreeWidgetItem* system = m_events->topLevelItem(index);
            bool any = false;
            for (int child = 0; child < system->childCount(); ++child) {
                const bool matches = (system->text(0) + ':' + system->child(child)->text(0))
                                         .contains(text, Qt::CaseInsensitive);
                system->child(child)->setHidden(!matches);
                any |= matches;
            }
            system->setHidden(!any);
            system->setExpanded(!text.isEmpty());
        }
    }

    QComboBox* m_preset;
    QTreeWidget* m_events;
    QLineEdit* m_host = nullptr;
    QLineEdit* m_poll = nullptr;
    QLineEdit* m_duration = nullptr;
    QLineEdit* m_spike = nullptr;
    QLineEdit* m_task = nullptr;
    QLineEdit* m_command = nullptr;
    QLineEdit* m_output = nullptr;
    QString m_saved;
};

class ProgramDialog final : public RunDialog {
public:
    ProgramDialog(Session& session, QWidget* parent) : RunDialog(session, parent, tr("Record a Program"))
    {
        m_program = addField(tr("&Program:"), tr("./program and its arguments; built with -pg"));
        m_options = addField(tr("uftrace &options:"), {}, "-a --srcline");
        m_output = addField(tr("Save &as:"), {}, QDir::current().absoluteFilePath("uftrace.data"));
        resize(640, 0);
        m_program->setFocus();
        refreshCommandLine();
        if (QStandardPaths::findExecutable("uftrace").isEmpty())
            log(tr("uftrace is not installed. On Debian and Ubuntu: sudo apt install uftrace"));
    }

private:
    QStringList commandLine() const override
    {
        return QStringList{"uftrace", "record", "-d", m_output->text()} +
               QProcess::splitCommand(m_options->text()) + QProcess::splitCommand(m_program->text());
    }
    void start() override
    {
        m_started = QDateTime::currentDateTime().addSecs(-1);
        m_process.start("uftrace", commandLine().sliced(1));
    }
    void stop() override { m_process.terminate(); }
    QString result() const override
    {
        return QFileInfo(m_output->text() + "/info").lastModified() >= m_started ? m_output->text()
                                                                                 : QString();
    }

    QLineEdit* m_program = nullptr;
    QLineEdit* m_options = nullptr;
    QLineEdit* m_output = nullptr;
    QDateTime m_started;
};

} // namespace

PanelType recordPanel()
{
    return {.install = [](QMenuBar& menus, Session& session) {
        QMenu* menu = menus.findChild<QMenu*>("record");
        menu->addAction(QMenu::tr("Record a &Trace…"), QKeySequence("Ctrl+R"),
                        [&] { (new KernelDialog(session, menus.window()))->open(); });
        menu->addAction(QMenu::tr("Record a &Program…"),
                        [&] { (new ProgramDialog(session, menus.window()))->open(); });
    }};
}

} // namespace tracefin
