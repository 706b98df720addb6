#pragma once

// The inspector's rich text. Each of the functions at the end writes one part of it.

#include "model/query/digest.h"
#include "widgets/common/theme.h"
#include "widgets/session/session.h"

#include <QCoreApplication>

namespace tracefin {

/// Text with links, each of which runs a function.
class Page {
    Q_DECLARE_TR_FUNCTIONS(Page)

public:
    explicit Page(Session& owner) : session(owner) {}

    Session& session;
    QString html;
    std::vector<std::function<void()>> actions;

    /// The links that stand for a field of the selected event, by their targets.
    std::map<QString, std::string> fields;

    QString link(const QString& text, std::function<void()> action,
                 const QColor& colour = Theme::current().accent);
    /// A thread's name, which leads to its lane.
    QString taskLink(size_t trace, ThreadId thread, Timestamp time);
    QString swatch(size_t trace, Look look) const;
    void addHeading(const QString& text, const QString& remark = {});
    void addParagraph(const QString& text);
    /// A row with a mark on the left and a figure on the right. Consecutive rows make one table.
    void addRow(const QString& mark, const QString& text, const QString& figure);
    /// Under the last row.
    void addRemark(const QString& text);
    void addFact(const QString& name, const QString& value);

private:
    void addCells(const QString& cells);
};

/// Qt would break a line at any hyphen or slash. This character, which has no width, forbids that.
constexpr char16_t kWordJoiner = u'\u2060';
/// Escaped, with every name, and every number with its unit, kept in one piece.
QString unbroken(std::string_view text);
QString faint(const QString& html);
QString small(const QString& html);

/// The card, the critical path, who had the time, and the evidence.
void writeAnswer(Page& page, const Explanation& explanation);
/// The selected span and event. A field's link calls `openFieldMenu` with its name.
void writeDetails(Page& page, const std::function<void(const std::string&)>& openFieldMenu);

/// What is worked out in the background for when nothing is selected.
struct Overview {
    struct Counter {
        std::shared_ptr<const CounterSeries> series;
        CounterStatistics statistics;
    };

    /// By trace.
    std::vector<Digest> digests;
    /// Within the selected range.
    std::vector<Counter> counters;
};
void writeCounters(Page& page, const Overview& overview);
/// What was recorded, the busiest tasks, and each real-time task's worst delay.
void writeSummary(Page& page, const Overview& overview);

} // namespace tracefin
