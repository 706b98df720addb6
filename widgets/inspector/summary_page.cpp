#include "model/base/text.h"
#include "model/query/answer.h"
#include "model/query/explanation_text.h"
#include "model/query/summary.h"
#include "widgets/inspector/page.h"

namespace tracefin {
namespace {

void addRecorded(Page& page, const OpenTrace& open, const Digest& digest)
{
    const Trace& trace = open.document->trace();
    page.addHeading(unbroken(open.name()));
    std::string what = counted(trace.eventCount(), "event") + " in " + formatDuration(trace.range().length());
    if (trace.busyCpuCount() > 0)
        what += " on " + counted(trace.busyCpuCount(), "CPU");
    page.html +=
        "<p style='margin:0'>" +
        small(unbroken(what) + (digest.recorded.empty() ? "" : ": " + faint(unbroken(digest.recorded)))) +
        "</p>";
    if (trace.lostEventCount() > 0)
        page.addParagraph(QString("<span style='color:%1'>").arg(Theme::current().alarm.name()) +
                          Page::tr("%1 events were lost.").arg(shown(withCommas(trace.lostEventCount()))) +
                          "</span>");
}

void addRealTime(Page& page, size_t trace, const Digest& digest)
{
    if (!digest.realTime.empty())
        page.addHeading(Page::tr("Real-time tasks"), Page::tr("worst delay"));
    for (const auto& [task, worst] : digest.realTime) {
        QString remark = unbroken(task.priority);
        QString figure = faint(Page::tr("none seen"));
        if (worst) {
            const auto explainer = page.session.traces()[trace].document->explainer();
            if (const std::string then = explainer->priorityAt(task.thread, worst->place.range.start);
                then != task.priority)
                remark += Page::tr(", but %1 then").arg(unbroken(then));
            remark += worst->cause == "none" ? "" : ", " + unbroken(causeInWords(worst->cause));
            figure = page.link(
                unbroken(formatDuration(headlineLength(*worst))),
                [&session = page.session, trace, place = worst->place] { session.goTo(trace, place); });
        }
        page.addRow(page.swatch(trace, {Ink::Task, raw(task.thread)}),
                    page.taskLink(trace, task.thread, kMaxTime), small(figure));
        page.addRemark(remark);
    }
    if (digest.moreRealTime > 0)
        page.addParagraph(
            small(page.link(Page::tr("and %1 more, under Latency").arg(digest.moreRealTime),
                            [&session = page.session] { Q_EMIT session.tabWanted(Page::tr("Latency")); })));
}

void addBusiest(Page& page, size_t trace, const Digest& digest)
{
    if (!digest.busiest.empty())
        page.addHeading(Page::tr("Busiest tasks"), Page::tr("of one CPU"));
    for (const ThreadLoad& load : digest.busiest) {
        const double percent = 100 * share(load.running, digest.length);
        page.addRow(page.swatch(trace, {Ink::Task, raw(load.thread)}),
                    page.taskLink(trace, load.thread, kMaxTime),
                    small(QString("%1%").arg(percent, 0, 'f', percent < 10 ? 1 : 0)));
    }
}

} // namespace

void writeCounters(Page& page, const Overview& overview)
{
    for (const auto& [series, statistics] : overview.counters) {
        page.addHeading(unbroken(series->name));
        for (const auto& [name, value] : {std::pair{Page::tr("Minimum"), statistics.minimum},
                                          {Page::tr("Mean"), statistics.mean},
                                          {Page::tr("Maximum"), statistics.maximum}})
            page.addFact(small(faint(name)), small(escaped(series->format(value))));
    }
}

void writeSummary(Page& page, const Overview& overview)
{
    const Session& session = page.session;
    const bool isWhole = isWholeTrace(session.scope(0));
    const auto& findings = session.findings();
    if (!isWhole)
        page.addHeading(Page::tr("Within the filter and range"));
    for (size_t trace = 0; trace < session.traces().size(); ++trace) {
        const Digest digest = trace < overview.digests.size() ? overview.digests[trace] : Digest();
        if (isWhole || session.traces().size() > 1)
            addRecorded(page, session.traces()[trace], digest);
        if (const std::string nothing = session.nothingFound(trace); findings && !nothing.empty())
            page.addParagraph(small(unbroken(nothing)));
        if (findings && !findings->empty() && findings->front().trace == trace)
            page.addParagraph(page.link(Page::tr("Go to the worst finding"), [&own = page.session] {
                own.goToFinding(0);
            }) + small(faint(" &nbsp;N")));
        addRealTime(page, trace, digest);
        addBusiest(page, trace, digest);
    }
}

} // namespace tracefin
