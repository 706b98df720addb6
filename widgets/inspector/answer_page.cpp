#include "model/base/text.h"
#include "model/query/answer.h"
#include "model/query/explanation_text.h"
#include "widgets/inspector/page.h"

#include <QGuiApplication>

namespace tracefin {
namespace {

constexpr size_t kMostCulprits = 6;
constexpr size_t kMostSteps = 6;
constexpr size_t kMostFrames = 12;

QString partyRows(Page& page, const Answer& answer, size_t trace, Timestamp time)
{
    QString rows;
    for (const Answer::Party& party : answer.parties) {
        const QString name = party.thread ? page.swatch(trace, {Ink::Task, raw(*party.thread)}) + "&nbsp;" +
                                                page.taskLink(trace, *party.thread, time)
                                          : unbroken(party.name);
        const bool isCulprit = party.part == Answer::Party::Part::Culprit;
        rows += "<tr><td style='white-space:nowrap; padding-right:5px' valign='middle'>" +
                small(faint(escaped(party.role))) + "</td><td width='100%'>" +
                (isCulprit ? "<b>" + name + "</b>" : name) + ' ' + small(faint(unbroken(party.priority))) +
                "</td></tr>";
    }
    return rows.isEmpty() ? rows
                          : "<table width='100%' cellspacing='0' cellpadding='1' style='margin-top:6px'>" +
                                rows + "</table>";
}

void addCard(Page& page, const Explanation& explanation, const Answer& answer, size_t trace)
{
    const Theme& theme = Theme::current();
    const bool isTrouble =
        explanation.cause != "none" && explanation.kind != "none" && !explanation.kind.empty();
    const QColor ink = isTrouble ? theme.alarm : theme.accent;
    const double size = QGuiApplication::font().pointSizeF();
    const QString certainty = explanation.isProved ? small(faint(escaped(answer.certainty)))
                                                   : small("<i>" + escaped(answer.certainty) + "</i>");
    QString card =
        QString("<span style='font-size:%1pt; font-weight:600'>").arg(size * 2) +
        unbroken(formatDuration(answer.length)) +
        QString("</span><br><b style='font-size:%1pt; color:%2'>").arg(size * 1.15).arg(ink.name()) +
        escaped(answer.cause) + "</b> &nbsp;" + certainty;
    if (!answer.rarity.empty())
        card += "<br>" + small(faint(unbroken(answer.rarity)));
    else if (!answer.certainty.empty() && explanation.place.thread && explanation.place.lane.empty() &&
             page.session.traces()[trace].document->explainer())
        card += "<br>" + small(faint(Page::tr("too few cycles to know its usual")));
    if (page.session.traces().size() > 1)
        card += "<br>" + small(faint(Page::tr("in %1").arg(unbroken(page.session.traces()[trace].name()))));
    card += partyRows(page, answer, trace, explanation.place.range.end);
    page.html +=
        QString("<table width='100%' cellspacing='0' cellpadding='0'><tr><td width='3' bgcolor='%1'></td>"
                "<td bgcolor='%2' style='padding:5px 4px 6px 7px'>")
            .arg(ink.name(), mixed(theme.base, ink, 0.07F).name()) +
        card + "</td></tr></table>";
    page.addParagraph(unbroken(answer.story));
}

void addPath(Page& page, const Explanation& explanation, size_t trace)
{
    if (explanation.path.size() < 2)
        return;
    const ThreadTable& threads = page.session.traces()[trace].document->threads();
    page.addHeading(Page::tr("Critical path"),
                    unbroken(formatDuration(explanation.episodeOrPlace().length())));
    for (const PathStep& step : mainSteps(explanation.path, kMostSteps)) {
        const QString words = unbroken(stepInWords(step, explanation.place.thread, threads));
        page.addRow(page.swatch(trace, step.look), small(step.thread ? words : faint(words)),
                    small(unbroken(formatDuration(step.range.length()))));
    }
}

void addCulprits(Page& page, const Explanation& explanation, size_t trace)
{
    const auto& culprits = explanation.culprits;
    if (culprits.empty() || (culprits.size() == 1 && culprits.front().kind == "unknown"))
        return;
    const bool isOneOfMany = explanation.place.range.length() < explanation.episodeOrPlace().length() / 2;
    page.addHeading(isOneOfMany ? Page::tr("Who had the time of one wait") : Page::tr("Who had the time"));
    Duration rest{};
    for (size_t count = 0; const Culprit& culprit : culprits) {
        if (++count > kMostCulprits) {
            rest += culprit.time;
            continue;
        }
        const std::string& note = culprit.kind == "task"         ? culprit.priority
                                  : culprit.kind == culprit.name ? ""
                                                                 : culprit.kind;
        const QString name = culprit.thread
                                 ? page.taskLink(trace, *culprit.thread, explanation.place.range.end)
                                 : unbroken(culprit.name);
        page.addRow(page.swatch(trace, culprit.look), small(name + ' ' + faint(unbroken(note))),
                    small(unbroken(formatDuration(culprit.time))));
    }
    if (rest > 0ns)
        page.addRow({}, small(faint(Page::tr("%1 others").arg(culprits.size() - kMostCulprits))),
                    small(unbroken(formatDuration(rest))));
}

void addEvidence(Page& page, const Explanation& explanation)
{
    if (!explanation.evidence.empty())
        page.addHeading(Page::tr("Evidence"));
    for (const Evidence& each : explanation.evidence) {
        page.addFact(small(page.link(escaped(each.text.substr(0, each.text.find(':'))),
                                     [&session = page.session, each] { session.goToEvidence(each); })),
                     small(faint(unbroken(formatSeconds(each.time, 6) + ", CPU " +
                                          std::to_string(raw(each.cpu.value_or(Cpu{})))))));
    }
    if (!explanation.stack.empty())
        page.addHeading(Page::tr("Stack"));
    for (const std::string& frame :
         std::span(explanation.stack).first(std::min(explanation.stack.size(), kMostFrames)))
        page.html += "<p style='margin:0'>" + small(unbroken(frame)) + "</p>";
}

} // namespace

void writeAnswer(Page& page, const Explanation& explanation)
{
    const size_t trace = page.session.focus().trace;
    addCard(page, explanation, answerOf(explanation, *page.session.traces()[trace].document), trace);
    if (!explanation.advice.empty()) {
        page.addHeading(Page::tr("What to try"));
        page.html += "<p style='margin:0'>" + unbroken(explanation.advice) + "</p>";
    }
    addPath(page, explanation, trace);
    addCulprits(page, explanation, trace);
    addEvidence(page, explanation);
}

} // namespace tracefin
