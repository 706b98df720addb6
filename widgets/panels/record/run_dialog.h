#pragma once

#include <QDialog>
#include <QProcess>

class QFormLayout;
class QLabel;
class QLineEdit;
class QPlainTextEdit;

namespace tracefin {

/// A form that shows its command line, runs it, and hands on what that has written.
class RunDialog : public QDialog {
    Q_OBJECT

public:
    ~RunDialog() override;

Q_SIGNALS:
    void recorded(const QString& path);

protected:
    RunDialog(const QString& title, QWidget* parent);

    /// As a user would type it.
    virtual QStringList commandLine() const = 0;
    virtual void start() = 0;
    /// Asks the program to finish its file. If it has not ended by the next request, it is killed.
    virtual void stop() = 0;
    virtual void takeLine(const QByteArray& line) { log(QString::fromUtf8(line)); }
    /// The program has ended. `status` is -1 if a signal did that.
    virtual void conclude(int status) = 0;

    void reject() override;

    /// A field that is `kept` comes back with the text that it had at the last run.
    QLineEdit* addField(const QString& label, const QString& hint, const QString& kept = {},
                        const QString& text = {});
    void refreshCommandLine();
    /// Starts the program in a process group of its own.
    void run(const QStringList& words, const QString& progress);
    bool wasStopped() const { return m_isStopping; }
    void signalGroup(int number) const;
    void log(const QString& line);
    void showProgress(const QString& text);
    /// With `~` spelled out, since no shell does that for us.
    static QString absolutePath(const QString& text);
    static QStringList wordsOf(const QString& text);

    QFormLayout& form() const { return *m_form; }
    QProcess& process() { return m_process; }

private:
    bool isRunning() const { return m_process.state() != QProcess::NotRunning; }
    void askToStop();
    void readLines();
    void followState();

    QWidget* m_fields;
    QFormLayout* m_form;
    QPlainTextEdit* m_commandLine;
    QPlainTextEdit* m_log;
    QLabel* m_progress;
    QPushButton* m_start = nullptr;
    QProcess m_process;
    QByteArray m_unread;
    bool m_isStopping = false;
};

} // namespace tracefin
