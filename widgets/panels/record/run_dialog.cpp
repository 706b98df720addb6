#include "widgets/panels/record/run_dialog.h"

#include "widgets/common/files.h"
#include "widgets/common/theme.h"
#include "widgets/panels/record/profile_bar.h"
#include "widgets/panels/record/words.h"

#include <QBoxLayout>
#include <QDialogButtonBox>
#include <QLabel>
#include <QPlainTextEdit>
#include <QPushButton>

#include <unistd.h>

#include <csignal>

namespace tracefin {
namespace {

/// The output is not remembered, so that a new window does not replace the recording of an old one.
bool isRemembered(const QString& key)
{
    return key != "output";
}

QPlainTextEdit* readOnlyText(const QString& name, const QFont& font, int lines)
{
    auto* text = new QPlainTextEdit;
    text->setReadOnly(true);
    text->setAccessibleName(name);
    text->setPlaceholderText(name);
    text->setFont(font);
    text->setFixedHeight(lines * QFontMetrics(font).lineSpacing() + 12);
    return text;
}

} // namespace

RunDialog::RunDialog(const QString& title, const QString& kind, RecordForm* form, QWidget* parent)
    : QDialog(parent),
      m_fields(new QWidget),
      m_form(form),
      m_problem(new QLabel),
      m_commandLine(readOnlyText(tr("Equal command line"), fixedFont(), 3)),
      m_log(readOnlyText(tr("Messages"), font(), 3)),
      m_progress(new QLabel),
      m_buttons(new QDialogButtonBox(QDialogButtonBox::Close))
{
    setWindowTitle(title);
    setAttribute(Qt::WA_DeleteOnClose);
    m_problem->setAccessibleName(tr("Problem"));
    m_problem->setTextFormat(Qt::PlainText);
    m_problem->setWordWrap(true);
    m_problem->setStyleSheet("color: " + Theme::current().alarm.name());
    m_commandLine->setToolTip(tr("The same from a shell"));
    m_log->setMaximumBlockCount(500);
    m_progress->setAccessibleName(tr("Progress"));
    m_progress->setTextFormat(Qt::PlainText);
    m_start = m_buttons->addButton(tr("Record"), QDialogButtonBox::AcceptRole);
    m_start->setAccessibleName(tr("Record or stop"));
    m_buttons->button(QDialogButtonBox::Close)->setAutoDefault(false);
    m_buttons->button(QDialogButtonBox::Close)->setIcon({});

    auto* fields = new QVBoxLayout(m_fields);
    fields->setContentsMargins({});
    fields->setSpacing(10);
    fields->addWidget(new ProfileBar(kind, *m_form, [this](const QString& text) { log(text); }));
    fields->addWidget(m_form, 1);
    auto* bottom = new QHBoxLayout;
    bottom->addWidget(m_problem, 1);
    bottom->addWidget(m_progress, 1);
    bottom->addWidget(m_buttons);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(m_fields, 1);
    layout->addWidget(m_commandLine);
    layout->addWidget(m_log);
    layout->addLayout(bottom);
    m_start->setDefault(true);

    m_process.setProcessChannelMode(QProcess::MergedChannels);
    m_process.setChildProcessModifier([] {
        // Without the window's terminal, ssh and pkexec ask for passwords on the desktop.
        setsid();
        // A script that starts the window with & leaves it ignored, and Stop needs it.
        std::signal(SIGINT, SIG_DFL);
    });
    connect(m_buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(m_start, &QPushButton::clicked, this, [this] {
        if (isRunning())
            askToStop();
        else if (acceptForm())
            start();
    });
    connect(m_form, &RecordForm::changed, this, &RunDialog::followForm);
    connect(&m_process, &QProcess::readyRead, this, &RunDialog::readLines);
    connect(&m_process, &QProcess::stateChanged, this, &RunDialog::followState);
    connect(&m_process, &QProcess::errorOccurred, this, [this](QProcess::ProcessError error) {
        if (error == QProcess::FailedToStart)
            log(tr("%1 does not start. Is it installed?").arg(m_process.program()));
    });
    connect(&m_process, &QProcess::finished, this, [this](int status, QProcess::ExitStatus how) {
        if (!m_unread.isEmpty())
            takeLine(std::exchange(m_unread, {}));
        conclude(how == QProcess::NormalExit ? status : -1);
    });
}

RunDialog::~RunDialog()
{
    // The window is closing. A recorder should still finish its file, and put tracing back.
    constexpr int kPatienceMs = 5000;
    m_process.disconnect();
    m_process.closeWriteChannel();
    signalGroup(SIGINT);
    if (isRunning() && !m_process.waitForFinished(kPatienceMs))
        signalGroup(SIGKILL);
}

void RunDialog::reject()
{
    isRunning() ? askToStop() : QDialog::reject();
}

QPushButton* RunDialog::addStartButton(const QString& text, const std::function<void()>& start)
{
    QPushButton* button = m_buttons->addButton(text, QDialogButtonBox::ActionRole);
    button->setAccessibleName(QString(text).remove('&'));
    button->setAutoDefault(false);
    connect(&m_process, &QProcess::stateChanged, button,
            [this, button] { button->setEnabled(!isRunning()); });
    connect(button, &QPushButton::clicked, this, [this, start] { acceptForm() ? start() : void(); });
    return button;
}

void RunDialog::restoreForm()
{
    Settings settings;
    settings.beginGroup("record");
    RecordForm::Values values;
    for (const QString& key : settings.childKeys())
        values[key] = settings.value(key).toString();
    m_form->setValues(values);
    m_form->setFocus();
}

bool RunDialog::acceptForm()
{
    if (m_form->focusProblem())
        return false;
    Settings settings;
    const RecordForm::Values values = m_form->values();
    for (const auto& [key, text] : values.asKeyValueRange()) {
        if (isRemembered(key))
            settings.setValue("record/" + key, text);
    }
    return true;
}

void RunDialog::followForm()
{
    m_commandLine->setPlainText(words::forShell(commandLine()));
    m_problem->setText(m_form->problem());
    m_problem->setVisible(!m_problem->text().isEmpty());
    m_progress->setVisible(m_problem->text().isEmpty());
}

void RunDialog::run(const QStringList& words, const QString& progress)
{
    m_start->setFocus();
    m_fields->setEnabled(false);
    runAside(words, progress);
}

void RunDialog::runAside(const QStringList& words, const QString& progress)
{
    m_log->clear();
    m_isStopping = false;
    showProgress(progress);
    m_process.start(words.first(), words.sliced(1));
}

void RunDialog::signalGroup(int number) const
{
    if (const auto leader = static_cast<pid_t>(m_process.processId()); leader > 0)
        kill(-leader, number);
}

void RunDialog::askToStop()
{
    std::exchange(m_isStopping, true) ? signalGroup(SIGKILL) : stop();
    followState();
}

void RunDialog::readLines()
{
    m_unread += m_process.readAll();
    QByteArrayList lines = m_unread.split('\n');
    m_unread = lines.takeLast();
    for (const QByteArray& line : lines)
        takeLine(line.trimmed());
}

void RunDialog::followState()
{
    m_start->setText(!isRunning() ? tr("Record") : m_isStopping ? tr("Kill") : tr("Stop"));
    if (!isRunning())
        m_fields->setEnabled(true);
    if (!isRunning() || m_isStopping)
        showProgress(isRunning() ? tr("Stopping…") : QString());
}

void RunDialog::log(const QString& line)
{
    m_log->appendPlainText(line);
}

void RunDialog::showProgress(const QString& text)
{
    m_progress->setText(text);
}

} // namespace tracefin
