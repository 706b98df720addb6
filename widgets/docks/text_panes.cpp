#include "widgets/docks/text_panes.h"

#include "model/query/event_details.h"
#include "widgets/docks/rich_text.h"
#include "widgets/session/menus.h"

#include <QApplication>
#include <QClipboard>
#include <QContextMenuEvent>
#include <QMenu>

namespace tracefin {
namespace {

constexpr size_t kBytesPerLine = 8;
constexpr size_t kMostBytes = 1024;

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
             QString::number(fixedFont().pointSizeF()), lines);
}

QString factRow(const QString& name, const QString& value)
{
    return "<tr><td style='padding-right:8px'><nobr>" + name + "</nobr></td><td>" + value + "</td></tr>";
}

QString sectionOf(const Details& details, const QString& lead, bool linksFields)
{
    QString html = "<p style='margin-bottom:3px'><b>" + escaped(details.title) +
                   "</b></p><table cellspacing='0'>" + lead;
    for (const auto& [name, value] : details.facts) {
        QString text = escaped(value.substr(0, 1 << 14)).replace("\\n", "<br>");
        const QString target = "field:" + QString::fromLatin1(QByteArray::fromStdString(name).toHex());
        html += linksFields ? factRow(anchor(target, escaped(name), Theme::current().faintText),
                                      anchor(target, text, Theme::current().text))
                            : factRow(faint(escaped(name)), text);
    }
    html += "</table>";
    for (const ByteDump& dump : details.dumps)
        html += dumpOf(dump);
    return html;
}

} // namespace

TextPane::TextPane(Session& session, const QString& name) : m_session(session)
{
    setAccessibleName(name);
    setFrameShape(NoFrame);
    setOpenLinks(false);
    document()->setDocumentMargin(8);
}

void TextPane::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange && isVisible())
        refresh();
    QTextBrowser::changeEvent(event);
}

DetailsPane::DetailsPane(Session& session) : TextPane(session, tr("Details"))
{
    for (const auto signal : {&Session::focusChanged, &Session::tracesChanged})
        connect(&session, signal, this, [this] { refresh(); });
    connect(this, &QTextBrowser::anchorClicked, this, &DetailsPane::follow);
}

QString DetailsPane::html() const
{
    const Focus& focus = m_session.focus();
    if (!focus.span && !focus.event)
        return faint(tr("Click an event or a span."));
    QString html;
    if (focus.span) {
        const Span& span = focus.span->span;
        html =
            sectionOf(focus.details,
                      factRow(faint(tr("Start")),
                              escaped(formatSeconds(span.start + m_session.traces()[focus.trace].offset))) +
                          factRow(faint(tr("Duration")), escaped(formatDuration(span.duration))),
                      false);
        QStringList jumps;
        for (const auto& [place, target, text] : {std::tuple{&focus.details.cause, "cause", tr("Cause")},
                                                  {&focus.details.previous, "previous", tr("Previous")},
                                                  {&focus.details.next, "next", tr("Next")}}) {
            if (*place)
                jumps << anchor(target, text);
        }
        html += jumps.isEmpty() ? "" : "<p style='margin-top:4px'>" + jumps.join(" · ") + "</p>";
    }
    if (const EventList& events = m_session.rows().events(); focus.event)
        html +=
            sectionOf(detailsOf(events.documentOf(*focus.event), *events.read(*focus.event)),
                      factRow(faint(tr("Time")), escaped(formatSeconds(events.timeOf(*focus.event)))), true);
    return html;
}

void DetailsPane::follow(const QUrl& link)
{
    const Focus focus = m_session.focus();
    if (link.scheme() == "field")
        showFieldMenu(link.toString(), mapToGlobal(cursorRect().bottomLeft()));
    else if (const auto& place = link.path() == "cause"  ? focus.details.cause
                                 : link.path() == "next" ? focus.details.next
                                                         : focus.details.previous)
        m_session.stepTo(focus.trace, *place);
}

void DetailsPane::contextMenuEvent(QContextMenuEvent* event)
{
    showFieldMenu(anchorAt(event->pos()), event->globalPos());
}

void DetailsPane::showFieldMenu(const QString& link, const QPoint& point)
{
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    connect(&m_session, &Session::tracesChanged, menu, &QMenu::close);
    if (const auto& event = m_session.focus().event)
        addEventActions(*menu, m_session, *event,
                        QByteArray::fromHex(link.section(':', 1).toLatin1()).toStdString());
    menu->addSeparator();
    menu->addAction(tr("Copy Details"), [this] {
        QApplication::clipboard()->setText(textCursor().hasSelection() ? textCursor().selectedText()
                                                                       : toPlainText());
    });
    menu->popup(point);
}

} // namespace tracefin
