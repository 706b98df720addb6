#pragma once

#include "widgets/panels/record/record_form.h"

namespace tracefin {

/// A program, where and how it runs, and uftrace's options.
class ProgramForm final : public RecordForm {
public:
    ProgramForm();

    QStringList commandLine() const;
    bool hasProgram() const { return !value("program").isEmpty(); }
    QString outputPath() const;

private:
    QString folder() const;
    QStringList program() const;
    QString checkProgram(const QString& text) const;
};

} // namespace tracefin
