#include "widgets/panels/record/checks.h"

#include "widgets/panels/record/words.h"

#include <QDir>
#include <QRegularExpression>

#include <climits>
#include <cmath>

namespace tracefin::checks {
namespace {

QRegularExpressionMatch matchWhole(const QString& pattern, const QString& text)
{
    return QRegularExpression(QRegularExpression::anchoredPattern(pattern)).match(text);
}

bool fits(const QString& pattern, const QString& text)
{
    return matchWhole(pattern, text).hasMatch();
}

/// The complaint, with the first of the words that does not fit as its %1.
QString unlessAllFit(const QString& pattern, const QStringList& words, const QString& complaint)
{
    const auto odd = std::ranges::find_if(words, [&](const QString& word) { return !fits(pattern, word); });
    return odd == words.end() ? QString() : complaint.arg(*odd);
}

/// The same for a line whose words may be quoted.
QString unlessWordsFit(const QString& pattern, const QString& line, const QString& complaint)
{
    return words::hasOpenQuote(line) ? quotes(line) : unlessAllFit(pattern, words::split(line), complaint);
}

bool isBetween(const QString& text, qint64 least, qint64 most)
{
    return fits(R"(0|[1-9]\d{0,9})", text) && text.toLongLong() >= least && text.toLongLong() <= most;
}

} // namespace

QString time(const QString& text)
{
    static const QMap<QString, double> units = {{"ns", 1},  {"us", 1e3}, {"µs", 1e3},   {"ms", 1e6},
                                                {"s", 1e9}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}};
    const QRegularExpressionMatch match = matchWhole(R"((\d+\.?\d*|\.\d+) *(\S*))", text);
    if (match.hasMatch() && match.captured(2).isEmpty())
        return QObject::tr("give %1 a unit: us, ms or s").arg(text);
    const double nanoseconds = match.captured(1).toDouble() * units.value(match.captured(2));
    return nanoseconds >= 1 && nanoseconds <= 1e18
               ? QString()
               : QObject::tr("“%1” is not a time such as 500us, 20ms or 5s").arg(text);
}

QString timeOrSeconds(const QString& text)
{
    return time(text + 's').isEmpty() && !text.back().isLetter() ? QString() : time(text);
}

std::optional<qint64> kilobytesIn(const QString& text)
{
    const QRegularExpressionMatch match =
        matchWhole(R"((\d+(?:\.\d+)?) *(?:([KMG])(?:I?B)?)?)", text.toUpper());
    const auto power = static_cast<double>(QString("KMG").indexOf(match.captured(2)));
    const double kilobytes = match.captured(1).toDouble() * std::pow(1024, power);
    return kilobytes >= 1 && kilobytes <= 0x1p40 ? std::optional<qint64>(std::llround(kilobytes))
                                                 : std::nullopt;
}

QString size(const QString& text)
{
    return kilobytesIn(text) ? QString() : QObject::tr("“%1” is not a size such as 512K or 16M").arg(text);
}

QString board(const QString& text)
{
    if (fits(R"([^:]+:\d+)", text))
        return QObject::tr("put the number after the colon in Port");
    return fits(R"([^\s@-](\S*[^\s@])?)", text) ? QString()
                                                : QObject::tr("“%1” is not a host, or user@host").arg(text);
}

QString port(const QString& text)
{
    return isBetween(text, 1, 65535) ? QString() : QObject::tr("a port is a number from 1 to 65535");
}

QString sshOptions(const QString& text)
{
    return unlessWordsFit("[A-Za-z][A-Za-z0-9]*=.+", text,
                          QObject::tr("“%1” is not an option of ssh_config, such as ProxyJump=gateway"));
}

QString functions(const QString& text)
{
    return unlessAllFit(R"([\w.$*?\[!:][\w.$*?\[\]!^:-]*)", words::listed(text),
                        QObject::tr("“%1” is not a function's name, or a glob such as i2c_*"));
}

QString depth(const QString& text)
{
    return isBetween(text, 1, INT_MAX) ? QString() : QObject::tr("give a number of calls, from 1");
}

QString pids(const QString& text)
{
    for (const QString& word : words::listed(text)) {
        if (!isBetween(word, 0, INT_MAX))
            return QObject::tr("“%1” is not a pid").arg(word);
    }
    return {};
}

QString clock(const QString& text)
{
    return unlessAllFit(R"(\w[\w-]*)", {text}, QObject::tr("“%1” is not a clock, such as boot or global"));
}

QString polls(const QString& text)
{
    return unlessWordsFit("cpufreq|devfreq|thermal|gpu|meminfo|.*[/=].+", text,
                          QObject::tr("“%1” is not a path, cpufreq, devfreq, thermal, gpu or meminfo"));
}

QString quotes(const QString& text)
{
    return words::hasOpenQuote(text) ? QObject::tr("a quote is not closed") : QString();
}

QString environment(const QString& text)
{
    return unlessWordsFit(R"([A-Za-z_]\w*=.*)", text, QObject::tr("“%1” is not NAME=value"));
}

QString folder(const QString& text)
{
    const QString path = words::absolutePath(text);
    return QFileInfo(path).isDir() ? QString() : QObject::tr("there is no folder %1").arg(path);
}

QString newPath(const QString& text)
{
    return folder(QFileInfo(QDir::cleanPath(words::absolutePath(text))).path());
}

QString kernelFilter(const QString& text)
{
    static const QString comparison =
        R"([\w.]++\s*+(?:[=!<>]=|[<>~]|&(?!&))\s*+(?:"[^"]*+"|'[^']*+'|CPUS\s*\{[^}]*+\}|[^\s()&|"'=<>]++))";
    static const QString expression =
        R"(((?<term>[\s!]*+(?:\((?1)\)|)" + comparison + R"()\s*+)(?:(?:&&|\|\|)(?&term))*+))";
    static const QRegularExpression quoted(R"("[^"]*"|'[^']*')");
    if (fits(expression, text))
        return {};
    if (words::hasOpenQuote(text))
        return quotes(text);
    const QString bare = QString(text).remove(quoted);
    if (bare.count('(') != bare.count(')'))
        return QObject::tr("the brackets do not pair up");
    if (fits(".*[^=!<>]=([^=].*)?", bare))
        return QObject::tr("compare with ==, not =");
    return QObject::tr("a filter is comparisons such as pid == 7, joined by && or ||");
}

} // namespace tracefin::checks
