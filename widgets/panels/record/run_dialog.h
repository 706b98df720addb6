#pragma once

#include <QDialog>
#include <QProcess>

class QDialogButtonBox;
class QLabel;
class QPlainTextEdit;

namespace tracefin {

class RecordForm;

/// A form that shows its command line, runs it, and hands on what that has written.
class RunDialog : public QDialog {
    Q_OBJECT

public:
    ~RunDialog() override;

Q_SIGNALS:
    void recorded(const QString& path);
    /// As Session::watchWanted.
    void watchWanted(const QString& name, const QStringList& command);

protected:
    /// `kind` names the form among the profiles.
    RunDialog(const QString& title, const QString& kind, RecordForm* form, QWidget* parent);

    /// As a user would type it.
    virtual QStringList commandLine() const = 0;
    virtual void start() = 0;
    /// Asks the program to finish its file. If it has not ended by the next request, it is killed.
    virtual void stop() = 0;
    virtual void takeLine(const QByteArray& line) { log(QString::fromUtf8(line)); }
    /// The program has ended. `status` is -1 if a signal did that.
    virtual void conclude(int status) = 0;

    void reject() override;

    /// A button beside Record. It can be pressed while nothing runs, and needs a form without faults.
    QPushButton* addStartButton(const QString& text, const std::function<void()>& start);
    /// Fills the form as it was at the last run. A derived constructor ends with this.
    void restoreForm();
    /// Remembers the form for the next time. If a field is wrong, it goes there instead, and returns false.
    bool acceptForm();
    /// Starts the program in a process group of its own. The form is locked until it ends.
    void run(const QStringList& words, const QString& progress);
    /// The same for a program that records nothing, so that the user can type on.
    void runAside(const QStringList& words, const QString& progress);
    bool isRunning() const { return m_process.state() != QProcess::NotRunning; }
    bool wasStopped() const { return m_isStopping; }
    void signalGroup(int number) const;
    void log(const QString& line);
    void showProgress(const QString& text);

    QProcess& process() { return m_process; }

private:
    void followForm();
    void askToStop();
    void readLines();
    void followState();

    QWidget* m_fields;
    RecordForm* m_form;
    QLabel* m_problem;
    QPlainTextEdit* m_commandLine;
    QPlainTextEdit* m_log;
    QLabel* m_progress;
    QDialogButtonBox* m_buttons;
    QPushButton* m_start = nullptr;
    QProcess m_process;
    QByteArray m_unread;
    bool m_isStopping = false;
};

} // namespace tracefin
