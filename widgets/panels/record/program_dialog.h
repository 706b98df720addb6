#pragma once

#include "widgets/panels/record/run_dialog.h"

#include <filesystem>

namespace tracefin {

/// Runs a program under the installed uftrace.
class ProgramDialog final : public RunDialog {
public:
    explicit ProgramDialog(QWidget* parent);

private:
    QStringList commandLine() const override;
    void start() override;
    void stop() override;
    void conclude(int status) override;

    /// When uftrace last finished a recording in the chosen folder.
    std::filesystem::file_time_type lastRecorded() const;

    QLineEdit* m_program = nullptr;
    QLineEdit* m_options = nullptr;
    QLineEdit* m_output = nullptr;
    std::filesystem::file_time_type m_before;
};

} // namespace tracefin
