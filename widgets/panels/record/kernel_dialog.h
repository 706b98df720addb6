#pragma once

#include "widgets/panels/record/run_dialog.h"

class QComboBox;

namespace tracefin {

class EventTree;

/// Runs tracefin-record, on a board or on this machine.
class KernelDialog final : public RunDialog {
public:
    /// Unless the user `isRoot`, this machine is recorded through pkexec.
    KernelDialog(bool isRoot, QWidget* parent);

private:
    QStringList commandLine() const override;
    void start() override;
    void stop() override;
    void takeLine(const QByteArray& line) override;
    void conclude(int status) override;

    void addEventRows();
    QStringList hostArguments() const;
    void runRecorder(const QStringList& arguments);

    /// What the recorder has said in this run.
    struct Heard {
        bool isRecording = false;
        bool hasAdvice = false;
        QString saved;
    };

    bool m_isRoot;
    Heard m_heard;
    QComboBox* m_preset;
    EventTree* m_events;
    QLineEdit* m_host = nullptr;
    QLineEdit* m_poll = nullptr;
    QLineEdit* m_duration = nullptr;
    QLineEdit* m_spike = nullptr;
    QLineEdit* m_task = nullptr;
    QLineEdit* m_command = nullptr;
    QLineEdit* m_output = nullptr;
};

} // namespace tracefin
