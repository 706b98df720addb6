#pragma once

#include "tests/support/testing.h"

#include <QRegularExpression>

namespace tracefin::testing {

/// What `trace-cmd report` prints, without the column of flags that version 3.3 has after the CPU.
inline std::string reportByTraceCmd(std::vector<std::string> arguments)
{
    static const QRegularExpression flags(
        R"(^(.*?-\d+ +\[\d+\])(?: [.a-zA-Z][.\w]{3,5}|-0x\w+)(?= +[\d.]+:))",
        QRegularExpression::MultilineOption);
    arguments.insert(arguments.begin(), "report");
    const std::string report = runProgram("trace-cmd", arguments).out;
    return QString::fromLatin1(report.data(), std::ssize(report))
        .replace(flags, "\\1")
        .toLatin1()
        .toStdString();
}

} // namespace tracefin::testing
