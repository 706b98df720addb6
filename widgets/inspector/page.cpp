#include "widgets/inspector/page.h"

#include <QFontMetrics>
#include <QRegularExpression>

namespace tracefin {

QString unbroken(std::string_view text)
{
    static const QRegularExpression breaks(R"((?<=\S)([-/:])(?=\S))");
    static const QRegularExpression units(R"((?<=\d) (?=(ns|µs|ms|s)\b)|(?<=\bCPU|\bFIFO|\bnice) (?=-?\d))");
    return shown(text)
        .replace(breaks, QString("\\1") + kWordJoiner)
        .replace(units, QString(QChar::Nbsp))
        .toHtmlEscaped();
}

QString faint(const QString& html)
{
    return QString("<span style='color:%1'>%2</span>").arg(Theme::current().faintText.name(), html);
}

QString small(const QString& html)
{
    return QString("<span style='font-size:%1pt'>").arg(smallFont().pointSizeF()) + html + "</span>";
}

QString Page::link(const QString& text, std::function<void()> action, const QColor& colour)
{
    actions.push_back(std::move(action));
    return QString("<a href='%1' style='text-decoration:none; color:%2'>")
               .arg(actions.size() - 1)
               .arg(colour.name()) +
           text + "</a>";
}

QString Page::taskLink(size_t trace, ThreadId thread, Timestamp time)
{
    return link(unbroken(session.traces()[trace].document->threads()[thread].label(time)),
                [&own = session, key = LaneKey::of(trace, thread)] { own.showLane(key); });
}

QString Page::swatch(size_t trace, Look look) const
{
    return QString("<span style='color:%1'>■</span>")
        .arg(Theme::current().colour(look, session.traces()[trace].document->threads()).name());
}

void Page::addHeading(const QString& text, const QString& remark)
{
    html += QString("<p style='margin-top:%1px; margin-bottom:3px'><b>").arg(html.isEmpty() ? 0 : 12) + text +
            "</b> &nbsp;" + small(faint(remark)) + "</p>";
}

void Page::addParagraph(const QString& text)
{
    html += "<p style='margin-top:5px; margin-bottom:0'>" + text + "</p>";
}

void Page::addCells(const QString& cells)
{
    const QString end = "</tr></table>";
    if (html.endsWith(end))
        html.chop(QString("</table>").size());
    else
        html += "<table width='100%' cellspacing='0' cellpadding='1'>";
    html += "<tr>" + cells + end;
}

void Page::addRow(const QString& mark, const QString& text, const QString& figure)
{
    const int width = QFontMetrics(smallFont()).horizontalAdvance("000.000 ms") + 4;
    addCells("<td width='13'>" + mark + "</td><td>" + text +
             QString("</td><td width='%1' align='right' style='white-space:nowrap'>").arg(width) + figure +
             "</td>");
}

void Page::addRemark(const QString& text)
{
    addCells("<td></td><td colspan='2' style='padding-top:0; padding-bottom:3px'>" + small(faint(text)) +
             "</td>");
}

void Page::addFact(const QString& name, const QString& value)
{
    addCells("<td style='white-space:nowrap; padding-right:8px'>" + name + "</td><td width='100%'>" + value +
             "</td>");
}

} // namespace tracefin
