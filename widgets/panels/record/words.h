#pragma once

#include <QStringList>

/// What a shell would do with a line, for fields that no shell reads.
namespace tracefin::words {

/// Splits at blanks, but for those in single or double quotes.
QStringList split(const QString& text);
/// The same, with `$NAME` outside single quotes and a `~/` at the start of a path spelled out.
QStringList expand(const QString& text);
bool hasOpenQuote(const QString& text);
/// Splits at blanks and commas.
QStringList listed(const QString& text);
QString forShell(QStringList words);
/// With `~` spelled out. A relative path starts in `folder`, or else in the current one.
QString absolutePath(const QString& text, const QString& folder = {});

} // namespace tracefin::words
