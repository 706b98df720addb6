#include "widgets/panels/record/event_lines.h"

#include "widgets/panels/record/checks.h"
#include "widgets/panels/record/words.h"

#include <QMap>
#include <QRegularExpression>

namespace tracefin {

EventLines::EventLines(const QString& text, QStringList known) : m_known(std::move(known))
{
    static const QRegularExpression keyword(R"((?:^|\s)if\b)");
    for (const QString& line : text.split('\n')) {
        const QRegularExpressionMatch match = keyword.match(line);
        m_lines.push_back({words::listed(line.left(match.capturedStart()))});
        if (match.hasMatch())
            m_lines.back().filter = line.sliced(match.capturedEnd()).trimmed();
    }
}

QStringList EventLines::arguments() const
{
    QStringList arguments;
    for (const auto& [patterns, filter] : m_lines) {
        for (const QString& pattern : patterns) {
            arguments << "-e" << pattern;
            if (filter)
                arguments << "-f" << *filter;
        }
    }
    return arguments;
}

QString EventLines::problem() const
{
    static const QRegularExpression name(R"(^[\w*?\[][\w*?\[\]!^.-]*([:/][\w*?\[\]!^.-]*)?$)");
    for (const auto& [patterns, filter] : m_lines) {
        if (patterns.isEmpty() && filter)
            return QObject::tr("name an event before “if”, on the same line");
        for (const QString& pattern : patterns) {
            if (!name.match(pattern).hasMatch())
                return QObject::tr(
                           "“%1” is not an event. A filter follows “if”, as in sched_waking if pid == 7")
                    .arg(pattern);
        }
        for (const QString& pattern : patterns) {
            if (!m_known.isEmpty() && matching(pattern).isEmpty())
                return QObject::tr("this kernel has no event “%1”").arg(pattern);
        }
        if (const QString problem = filter ? checks::kernelFilter(*filter) : QString(); !problem.isEmpty())
            return QObject::tr("for %1, %2").arg(patterns.first(), problem);
    }
    return {};
}

// As the recorder reads -e.
QStringList EventLines::matching(QString pattern) const
{
    pattern.replace('/', ':');
    // Ticks make hundreds of plain names, and each key reads them all.
    if (m_known.contains(pattern))
        return {pattern};
    if (pattern == "all" || pattern.endsWith(':'))
        pattern = pattern == "all" ? "*" : pattern + '*';
    const auto glob = [](const QString& text) {
        return QRegularExpression::wildcardToRegularExpression(text);
    };
    const QRegularExpression expression(
        pattern.contains(':') ? glob(pattern) : glob(pattern + ":*") + '|' + glob("*:" + pattern));
    return expression.isValid() ? m_known.filter(expression) : QStringList();
}

QSet<QString> EventLines::events() const
{
    QSet<QString> events;
    for (const Line& line : m_lines) {
        for (const QString& pattern : line.patterns) {
            for (const QString& event : matching(pattern))
                events << event;
        }
    }
    return events;
}

QString EventLines::rewrittenFor(QSet<QString> wanted) const
{
    QStringList lines;
    QSet<QString> named;
    for (const auto& [patterns, filter] : m_lines) {
        QStringList kept;
        for (const QString& pattern : patterns) {
            QStringList events = matching(pattern);
            const bool isPlain = events == QStringList{pattern};
            const bool isWhole =
                events.removeIf([&](const QString& event) { return !wanted.contains(event); }) == 0;
            // Plain names are written anew below, where those of a whole system become one.
            if (!filter && (isPlain || !isWhole))
                continue;
            kept += isWhole ? QStringList{pattern} : events;
            named += QSet<QString>(events.begin(), events.end());
        }
        if (!kept.isEmpty())
            lines << kept.join(' ') + (filter ? " if " + *filter : QString());
    }

    wanted -= named;
    QMap<QString, QStringList> systems;
    for (const QString& event : m_known)
        systems[event.section(':', 0, 0)] << event;
    for (auto&& [system, events] : systems.asKeyValueRange()) {
        // A system's name alone also matches an event of that name in another system.
        const QString whole = events.size() == matching(system).size() ? system : system + ":*";
        const bool isWhole =
            events.removeIf([&](const QString& event) { return !wanted.contains(event); }) == 0;
        if (!events.isEmpty())
            lines << (isWhole ? whole : events.join(' '));
    }
    return lines.join('\n');
}

} // namespace tracefin
