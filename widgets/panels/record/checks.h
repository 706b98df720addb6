#pragma once

#include <QString>

#include <optional>

/// Each check says what is wrong with a field's text, or nothing. They refuse only what cannot work.
namespace tracefin::checks {

QString time(const QString& text);
/// A bare number is seconds, as for the recorder.
QString timeOrSeconds(const QString& text);
QString size(const QString& text);
QString board(const QString& text);
QString port(const QString& text);
QString sshOptions(const QString& text);
QString functions(const QString& text);
QString depth(const QString& text);
QString pids(const QString& text);
QString clock(const QString& text);
QString polls(const QString& text);
QString quotes(const QString& text);
QString environment(const QString& text);
QString folder(const QString& text);
/// For a file or a folder that is yet to be made.
QString newPath(const QString& text);
/// Only the syntax: which fields an event has, the kernel says when recording starts.
QString kernelFilter(const QString& text);

/// "4096", "16M" or "1.5 GB".
std::optional<qint64> kilobytesIn(const QString& text);

} // namespace tracefin::checks
