#include "model/query/event_details.h"
#include "widgets/inspector/page.h"

namespace tracefin {
namespace {

constexpr size_t kBytesPerLine = 8;
constexpr size_t kMostBytes = 1024;
constexpr size_t kMostWoken = 8;

QString dumpOf(const ByteDump& dump)
{
    QString lines;
    const size_t size = std::min(dump.bytes.size(), kMostBytes);
    for (size_t start = 0; start < size; start += kBytesPerLine) {
        QString hex;
        QString ascii;
        for (size_t at = start; at < start + kBytesPerLine; ++at) {
            const auto marked = [&](const QString& text) {
                return at < dump.marked.size() && dump.marked[at]
                           ? QString("<b style='color:%1'>%2</b>").arg(Theme::current().alarm.name(), text)
                           : text;
            };
            const uint8_t byte = at < size ? dump.bytes[at] : ' ';
            hex += at < size ? marked(QString("%1").arg(byte, 2, 16, QChar('0'))) + ' ' : "   ";
            ascii += marked(QString(QChar(byte >= ' ' && byte < 0x7f ? byte : '.')).toHtmlEscaped());
        }
        lines += (start ? "\n" : "") + hex + faint(ascii);
    }
    return QString("<p style='margin-top:6px; margin-bottom:0'>%1 %2</p><pre style='margin:0; "
                   "font-family:\"%3\"; font-size:%4pt'>%5</pre>")
        .arg(escaped(dump.name), faint(escaped(dump.note)), fixedFont().family(),
             QString::number(smallFont().pointSizeF()), lines);
}

void addFacts(Page& page, const Details& details,
              const std::function<void(const std::string&)>& openFieldMenu)
{
    for (const auto& [name, value] : details.facts) {
        const QString text = unbroken(value.substr(0, 1 << 14)).replace("\\n", "<br>");
        const auto open = [openFieldMenu, field = name] { openFieldMenu(field); };
        // A long name, such as that of an event, would leave its value no room.
        constexpr size_t kLongestBeside = 15;
        const auto fieldLink = [&, &field = name](const QString& html, const QColor& colour) {
            page.fields[QString::number(page.actions.size())] = field;
            return small(page.link(html, open, colour));
        };
        if (openFieldMenu)
            page.addFact(fieldLink(escaped(name), Theme::current().faintText),
                         fieldLink(text, Theme::current().text));
        else if (name.size() > kLongestBeside || value.size() > 4 * kLongestBeside)
            page.addParagraph(small(faint(escaped(name)) + "<br>" + text));
        else
            page.addFact(small(faint(escaped(name))), small(text));
    }
    for (const ByteDump& dump : details.dumps)
        page.html += dumpOf(dump);
}

void addJumps(Page& page)
{
    const Focus& focus = page.session.focus();
    QStringList jumps;
    for (const auto& [place, text] : {std::pair{&focus.details.cause, Page::tr("Cause")},
                                      {&focus.details.previous, Page::tr("Previous")},
                                      {&focus.details.next, Page::tr("Next")}}) {
        if (*place)
            jumps << page.link(text, [&session = page.session, trace = focus.trace, target = **place] {
                session.stepTo(trace, target);
            });
    }
    if (!jumps.isEmpty())
        page.addParagraph(jumps.join(" · "));
}

void addWoken(Page& page)
{
    const std::vector<Link>& woken = page.session.selected().woken;
    const size_t trace = page.session.focus().trace;
    if (!woken.empty())
        page.addHeading(Page::tr("It woke"),
                        woken.size() > kMostWoken
                            ? Page::tr("the first %1 of %2").arg(kMostWoken).arg(woken.size())
                            : Page::tr("and they waited"));
    for (const Link& link : std::span(woken).first(std::min(woken.size(), kMostWoken))) {
        const Thread& thread = page.session.traces()[trace].document->threads()[*link.to.thread];
        page.addRow(page.swatch(trace, {Ink::Task, raw(*link.to.thread)}),
                    page.link(unbroken(thread.label(link.to.range.end)),
                              [&session = page.session, trace, link] { session.stepTo(trace, link.to); }),
                    small(unbroken(formatDuration(link.to.range.length()))));
    }
}

} // namespace

void writeDetails(Page& page, const std::function<void(const std::string&)>& openFieldMenu)
{
    const Session& session = page.session;
    const Focus& focus = session.focus();
    if (focus.span) {
        const Span& span = focus.span->span;
        page.addHeading(unbroken(focus.details.title));
        page.addFact(small(faint(Page::tr("Start"))),
                     small(escaped(formatSeconds(span.start + session.traces()[focus.trace].offset))));
        page.addFact(small(faint(Page::tr("Duration"))), small(escaped(formatDuration(span.duration))));
        addFacts(page, focus.details, {});
        addJumps(page);
        addWoken(page);
    }
    if (const EventList& events = session.rows().events(); focus.event) {
        const Details details = detailsOf(events.documentOf(*focus.event), *events.read(*focus.event));
        page.addHeading(unbroken(details.title));
        page.addFact(small(faint(Page::tr("Time"))),
                     small(escaped(formatSeconds(events.timeOf(*focus.event)))));
        addFacts(page, details, openFieldMenu);
    }
}

} // namespace tracefin
