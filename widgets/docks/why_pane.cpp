#include "model/query/explanation_text.h"
#include "widgets/docks/rich_text.h"
#include "widgets/docks/text_panes.h"
#include "widgets/session/session.h"

#include <QApplication>
#include <QClipboard>

namespace tracefin {
namespace {

constexpr size_t kMostCulprits = 6;
constexpr size_t kMostSteps = 6;
constexpr size_t kMostFrames = 12;

QString splitBar(const Explanation& explanation)
{
    QString cells;
    for (const Culprit& culprit : explanation.culprits) {
        if (const double percent = 100 * share(culprit.time, explanation.place.range.length()); percent >= 1)
            cells += QString("<td width='%1%' bgcolor='%2' style='font-size:7px'>&nbsp;</td>")
                         .arg(percent, 0, 'f', 0)
                         .arg(Theme::current().colour(culprit.look).name());
    }
    return "<table width='100%' cellspacing='1' cellpadding='0'><tr>" + cells + "</tr></table>";
}

QString heading(const QString& text)
{
    return "<p style='margin-top:9px; margin-bottom:2px'><b>" + text + "</b></p>";
}

QString timedRow(Look look, const QString& html, Duration time)
{
    return QString("<tr><td width='14' style='color:%1'>■</td><td>%2</td><td "
                   "align='right'><nobr>%3</nobr></td></tr>")
        .arg(Theme::current().colour(look).name(), html, escaped(formatDuration(time)));
}

QString tableOf(const QString& rows)
{
    return "<table width='100%' cellspacing='0'>" + rows + "</table>";
}

QString taskLink(const ThreadTable& threads, ThreadId thread, Timestamp time)
{
    return anchor(QString("thread:%1").arg(raw(thread)),
                  "<nobr>" + escaped(threads[thread].label(time)) + "</nobr>");
}

QString causeLine(const Explanation& explanation)
{
    if (explanation.path.empty() || explanation.cause == "none")
        return {};
    const QString certainty = explanation.cause == "unknown" ? ""
                              : explanation.isProved         ? WhyPane::tr("proved")
                                                             : WhyPane::tr("inferred, not proved");
    QString words = escaped(causeInWords(explanation.cause));
    words[0] = words.contains('_') ? words[0] : words[0].toUpper();
    return QString("<p style='margin-bottom:4px'><b>%1</b> &nbsp;%2</p>").arg(words, faint(certainty));
}

QString culpritList(const Explanation& explanation, const ThreadTable& threads)
{
    if (explanation.culprits.empty() ||
        (explanation.culprits.size() == 1 && explanation.culprits.front().kind == "unknown"))
        return {};
    QString rows;
    Duration rest{};
    for (size_t count = 0; const Culprit& culprit : explanation.culprits) {
        const std::string& note = culprit.kind == "task"         ? culprit.priority
                                  : culprit.kind == culprit.name ? ""
                                                                 : culprit.kind;
        if (++count > kMostCulprits) {
            rest += culprit.time;
            continue;
        }
        const QString name = culprit.thread ? taskLink(threads, *culprit.thread, explanation.place.range.end)
                                            : escaped(culprit.name);
        rows +=
            timedRow(culprit.look, name + ' ' + faint(escaped(note).replace(' ', "&nbsp;")), culprit.time);
    }
    if (rest > 0ns)
        rows +=
            timedRow({Ink::Unknown},
                     faint(WhyPane::tr("%1 others").arg(explanation.culprits.size() - kMostCulprits)), rest);
    const bool isOneOfMany = explanation.place.range.length() < explanation.episodeOrPlace().length() / 2;
    return heading(isOneOfMany ? WhyPane::tr("Who had the time of one wait")
                               : WhyPane::tr("Who had the time")) +
           splitBar(explanation) + "<table width='100%' cellspacing='0' style='margin-top:4px'>" + rows +
           "</table>";
}

QString pathList(const Explanation& explanation, const ThreadTable& threads)
{
    if (explanation.path.size() < 2)
        return {};
    QString rows;
    for (const PathStep& step : mainSteps(explanation.path, kMostSteps)) {
        const bool isOther = step.thread && step.thread != explanation.place.thread;
        rows +=
            timedRow(step.look,
                     step.thread ? (isOther ? taskLink(threads, *step.thread, step.range.end) + ' ' : "") +
                                       escaped(step.detail)
                                 : faint(escaped(step.detail)),
                     step.range.length());
    }
    const QString usual =
        explanation.usual ? WhyPane::tr("usually %1").arg(escaped(formatDuration(*explanation.usual))) : "";
    return heading(WhyPane::tr("Critical path") + "</b> &nbsp;" + faint(usual) + "<b>") + tableOf(rows);
}

QString evidenceList(const Explanation& explanation)
{
    QString html = explanation.evidence.empty() ? "" : heading(WhyPane::tr("Evidence"));
    for (int index = 0; const Evidence& each : explanation.evidence) {
        const size_t colon = std::min(each.text.find(':'), each.text.size());
        html += QString("<p style='margin:0 0 2px 0'>%1 %2</p>")
                    .arg(anchor(QString("evidence:%1").arg(index++), escaped(each.text.substr(0, colon))),
                         faint(WhyPane::tr("at %1, CPU&nbsp;%2")
                                   .arg(escaped(formatSeconds(each.time, 6)))
                                   .arg(raw(each.cpu.value_or(Cpu{})))));
    }
    html += explanation.stack.empty() ? "" : heading(WhyPane::tr("Stack"));
    for (const std::string& frame :
         std::span(explanation.stack).first(std::min(explanation.stack.size(), kMostFrames)))
        html += "<p style='margin:0'>" + escaped(frame) + "</p>";
    return html;
}

} // namespace

WhyPane::WhyPane(Session& session) : TextPane(session, tr("Why"))
{
    for (const auto signal : {&Session::explanationChanged, &Session::tracesChanged})
        connect(&session, signal, this, [this] { refresh(); });
    connect(this, &QTextBrowser::anchorClicked, this, &WhyPane::follow);
}

QString WhyPane::html() const
{
    const auto& explanation = m_session.explanation();
    if (!explanation)
        return faint(tr("Click a finding, or a wait in a task's lane, to see who caused it."));
    const ThreadTable& threads = m_session.traces()[m_session.focus().trace].document->threads();
    return causeLine(*explanation) + "<p style='margin-top:0; margin-bottom:6px'>" +
           escaped(explanation->summary).replace(" ms", "&nbsp;ms").replace(" µs", "&nbsp;µs") + ' ' +
           anchor("copy", tr("Copy")) + "</p>" + pathList(*explanation, threads) +
           culpritList(*explanation, threads) + evidenceList(*explanation) + "<p>" +
           faint(escaped(explanation->advice)) + "</p>";
}

void WhyPane::follow(const QUrl& link)
{
    const auto explanation = m_session.explanation();
    if (!explanation)
        return;
    if (link.scheme() == "thread") {
        const LaneKey key = LaneKey::of(m_session.focus().trace, ThreadId{link.path().toUInt()});
        m_session.edit([&](Workspace& workspace) { workspace.show(key); });
        Q_EMIT m_session.laneWanted(key);
    } else if (link.scheme() == "evidence") {
        m_session.goToEvidence(explanation->evidence.at(link.path().toUInt()));
    } else {
        QApplication::clipboard()->setText(shown(explanation->summary));
    }
}

} // namespace tracefin
