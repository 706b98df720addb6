#include "widgets/panels/record/words.h"

#include <QDir>
#include <QRegularExpression>

namespace tracefin::words {
namespace {

QString withVariables(const QString& text)
{
    static const QRegularExpression variable(R"(\$(?|\{(\w+)\}|([A-Za-z_]\w*)))");
    QString result;
    qsizetype done = 0;
    for (const QRegularExpressionMatch& match : variable.globalMatch(text)) {
        result += text.sliced(done, match.capturedStart() - done) +
                  qEnvironmentVariable(qPrintable(match.captured(1)));
        done = match.capturedEnd();
    }
    return result + text.sliced(done);
}

// QProcess::splitCommand knows no single quotes, which are what one types in `sh -c '…'`.
QStringList splitLine(const QString& text, bool expands)
{
    static const QRegularExpression word(R"((?:'[^']*'|"[^"]*"|\S)+)");
    static const QRegularExpression piece(R"re('([^']*)'|"([^"]*)"|([^'"]+|.))re");
    static const QRegularExpression home("(?<=^|[=:])~(?=/|$)");
    QStringList words;
    for (const QRegularExpressionMatch& whole : word.globalMatch(text)) {
        words << QString();
        for (const QRegularExpressionMatch& match : piece.globalMatch(whole.captured())) {
            words.last() += match.captured(1);
            words.last() +=
                expands ? withVariables(match.captured(2) + match.captured(3).replace(home, "${HOME}"))
                        : match.captured(2) + match.captured(3);
        }
    }
    return words;
}

} // namespace

QStringList split(const QString& text)
{
    return splitLine(text, false);
}

QStringList expand(const QString& text)
{
    return splitLine(text, true);
}

bool hasOpenQuote(const QString& text)
{
    static const QRegularExpression closed(R"(^(?:'[^']*+'|"[^"]*+"|[^'"]++)*+$)");
    return !closed.match(text).hasMatch();
}

QStringList listed(const QString& text)
{
    static const QRegularExpression separator(R"([\s,]+)");
    return text.split(separator, Qt::SkipEmptyParts);
}

QString forShell(QStringList words)
{
    static const QRegularExpression plain(R"(^[\w@%+=:,./-]+\z)");
    for (QString& word : words)
        word = plain.match(word).hasMatch() ? word : "'" + word.replace("'", "'\\''") + "'";
    return words.join(' ');
}

QString absolutePath(const QString& text, const QString& folder)
{
    const bool isAtHome = text == "~" || text.startsWith("~/");
    return QDir(folder).absoluteFilePath(isAtHome ? QDir::homePath() + text.mid(1) : text);
}

} // namespace tracefin::words
