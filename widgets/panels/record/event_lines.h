#pragma once

#include <QSet>
#include <QStringList>

#include <optional>
#include <vector>

namespace tracefin {

/// Events as they are typed: on each line some names or globs, then perhaps `if` and a kernel filter.
class EventLines {
public:
    /// `known` is what the kernel has, each as `system:event`, or nothing before that is listed.
    EventLines(const QString& text, QStringList known);

    /// The recorder's -e and -f.
    QStringList arguments() const;
    QString problem() const;
    /// Those of the known events that the lines name.
    QSet<QString> events() const;
    /// A text that names just these of the known events. Filters stay, and so do globs that still hold.
    QString rewrittenFor(QSet<QString> wanted) const;

private:
    struct Line {
        QStringList patterns;
        std::optional<QString> filter;
    };

    QStringList matching(QString pattern) const;

    std::vector<Line> m_lines;
    QStringList m_known;
};

} // namespace tracefin
