#pragma once

#include "widgets/panels/record/run_dialog.h"

namespace tracefin {

class KernelForm;

/// Runs tracefin-record, on a board or on this machine.
class KernelDialog final : public RunDialog {
public:
    /// Unless the user `isRoot`, this machine is recorded through pkexec.
    KernelDialog(bool isRoot, QWidget* parent);

private:
    KernelDialog(bool isRoot, KernelForm* form, QWidget* parent);

    QStringList commandLine() const override;
    void start() override;
    void stop() override;
    void takeLine(const QByteArray& line) override;
    void conclude(int status) override;

    void listEvents();
    bool needsRights() const;
    /// The recorder with these arguments, behind pkexec if it needs that.
    QStringList recorderCommand(const QStringList& arguments) const;
    QString startingText() const;

    /// What the recorder has said in this run.
    struct Heard {
        bool isRecording = false;
        bool hasAdvice = false;
        QString saved;
    };

    bool m_isRoot;
    Heard m_heard;
    KernelForm& m_form;
    /// The host arguments of the last request for a list.
    QStringList m_askedHost;
};

} // namespace tracefin
