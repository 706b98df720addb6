#pragma once

#include "widgets/panels/record/run_dialog.h"

#include <filesystem>

namespace tracefin {

class ProgramForm;

/// Runs a program under the installed uftrace.
class ProgramDialog final : public RunDialog {
public:
    explicit ProgramDialog(QWidget* parent);

private:
    ProgramDialog(ProgramForm* form, QWidget* parent);

    QStringList commandLine() const override;
    void start() override;
    void stop() override;
    void conclude(int status) override;

    /// When uftrace last finished a recording in the chosen folder.
    std::filesystem::file_time_type lastRecorded() const;

    ProgramForm& m_form;
    std::filesystem::file_time_type m_before;
};

} // namespace tracefin
