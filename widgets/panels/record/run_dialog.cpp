#include "widgets/panels/record/run_dialog.h"

#include "widgets/common/files.h"
#include "widgets/common/theme.h"

#include <QDialogButtonBox>
#include <QDir>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QRegularExpression>

#include <unistd.h>

#include <csignal>

namespace tracefin {
namespace {

QString forShell(QStringList words)
{
    static const QRegularExpression plain(R"(^[\w@%+=:,./-]+$)");
    for (QString& word : words)
        word = plain.match(word).hasMatch() ? word : "'" + word.replace("'", "'\\''") + "'";
    return words.join(' ');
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

RunDialog::RunDialog(const QString& title, QWidget* parent)
    : QDialog(parent),
      m_fields(new QWidget),
      m_form(new QFormLayout(m_fields)),
      m_commandLine(readOnlyText(tr("Equal command line"), fixedFont(), 3)),
      m_log(readOnlyText(tr("Messages"), font(), 4)),
      m_progress(new QLabel)
{
    setWindowTitle(title);
    setAttribute(Qt::WA_DeleteOnClose);
    m_form->setContentsMargins({});
    m_commandLine->setToolTip(tr("The same from a shell"));
    m_log->setMaximumBlockCount(500);
    m_progress->setAccessibleName(tr("Progress"));
    m_progress->setTextFormat(Qt::PlainText);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    m_start = buttons->addButton(tr("Record"), QDialogButtonBox::AcceptRole);
    m_start->setAccessibleName(tr("Record or stop"));
    buttons->button(QDialogButtonBox::Close)->setAutoDefault(false);

    auto* bottom = new QHBoxLayout;
    bottom->addWidget(m_progress, 1);
    bottom->addWidget(buttons);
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
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(m_start, &QPushButton::clicked, this, [this] { isRunning() ? askToStop() : start(); });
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

QLineEdit* RunDialog::addField(const QString& label, const QString& hint, const QString& kept,
                               const QString& text)
{
    auto* edit = new QLineEdit(kept.isEmpty() ? text : Settings().value("record/" + kept, text).toString());
    edit->setPlaceholderText(hint);
    edit->setAccessibleName(QString(label).remove('&').remove(':'));
    m_form->addRow(label, edit);
    connect(edit, &QLineEdit::textChanged, this, &RunDialog::refreshCommandLine);
    if (!kept.isEmpty())
        connect(&m_process, &QProcess::started, edit,
                [kept, edit] { Settings().setValue("record/" + kept, edit->text()); });
    return edit;
}

void RunDialog::refreshCommandLine()
{
    m_commandLine->setPlainText(forShell(commandLine()));
}

void RunDialog::run(const QStringList& words, const QString& progress)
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
    if (isRunning())
        m_start->setFocus();
    m_fields->setEnabled(!isRunning());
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

QString RunDialog::absolutePath(const QString& text)
{
    return QDir::current().absoluteFilePath(text.startsWith("~/") ? QDir::homePath() + text.mid(1) : text);
}

// QProcess::splitCommand knows no single quotes, which are what one types in `sh -c '…'`.
QStringList RunDialog::wordsOf(const QString& text)
{
    static const QRegularExpression word(R"((?:'[^']*'|"[^"]*"|\S)+)");
    static const QRegularExpression quoted(R"re('([^']*)'|"([^"]*)")re");
    QStringList words;
    for (const QRegularExpressionMatch& match : word.globalMatch(text))
        words << match.captured().replace(quoted, "\\1\\2");
    return words;
}

} // namespace tracefin
