#include "widgets/docks/findings_list.h"

#include "model/base/text.h"
#include "model/query/answer.h"
#include "widgets/common/theme.h"
#include "widgets/session/session.h"

#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>
#include <QStyledItemDelegate>

namespace tracefin {
namespace {

/// The first line has two parts, and any further lines follow it.
enum Role : int { Length = Qt::UserRole, Time, Repeats, Lines };
constexpr int kPadding = 5;
constexpr int kArrowWidth = 15;

class FindingDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override
    {
        const int line = QFontMetrics(smallFont()).height();
        return {0, index.parent().isValid()
                       ? line + 4
                       : option.fontMetrics.height() +
                             line * static_cast<int>(index.data(Lines).toStringList().size()) + 2 * kPadding};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override
    {
        const Theme& theme = Theme::current();
        const bool isFinding = !index.parent().isValid();
        painter->save();
        painter->fillRect(option.rect, option.state & QStyle::State_Selected
                                           ? option.palette.highlight().color()
                                       : option.state & QStyle::State_MouseOver ? theme.window
                                                                                : theme.base);
        if (isFinding && index.row() > 0)
            painter->fillRect(option.rect.left(), option.rect.top(), option.rect.width(), 1, theme.grid);
        QRect row = option.rect.adjusted(kArrowWidth, isFinding ? kPadding : 0, -kPadding, 0);
        if (isFinding)
            row.setHeight(option.fontMetrics.height());
        painter->setPen(theme.text);
        painter->setFont(isFinding ? emboldened(option.font) : smallFont());
        QRect used;
        painter->drawText(row, Qt::AlignVCenter, index.data(Length).toString(), &used);
        painter->setFont(smallFont());
        painter->setPen(theme.faintText);
        const auto draw = [&](const QRect& rect, int alignment, const QString& text) {
            painter->drawText(rect, alignment | Qt::AlignVCenter,
                              painter->fontMetrics().elidedText(text, Qt::ElideMiddle, rect.width()));
        };
        draw(row.adjusted(used.width() + 4, 0, 0, 0), Qt::AlignRight,
             index.data(isFinding ? Repeats : Time).toString());
        if (option.state & QStyle::State_Children)
            painter->drawText(QRect(option.rect.left(), row.top(), kArrowWidth, row.height()),
                              Qt::AlignCenter, option.state & QStyle::State_Open ? "▾" : "▸");
        const QStringList lines = index.data(Lines).toStringList();
        for (qsizetype line = 0; line < lines.size(); ++line) {
            row = {row.left(), row.bottom() + 1, row.width(), painter->fontMetrics().height()};
            painter->setPen(line == 0 ? theme.alarm : line == 1 ? theme.text : theme.faintText);
            draw(row, Qt::AlignLeft, lines[line]);
        }
        painter->restore();
    }
};

QString startOf(const Place& place, const OpenTrace& trace)
{
    return FindingsList::tr("at %1 s").arg(shown(formatSeconds(place.range.start + trace.offset, 3)));
}

/// The cause, then "victim ← culprit", then when, and in which trace.
QStringList linesOf(const Finding& finding, const Session& session, size_t trace)
{
    const OpenTrace& open = session.traces()[trace];
    const ThreadTable& threads = open.document->threads();
    const auto& why = finding.explanation;
    const bool isInferred = why && !why->isProved && why->cause != "unknown";
    QString who = shown(finding.title);
    if (why && why->blame && finding.place.thread && finding.place.lane.empty())
        who = shown(threads[*finding.place.thread].nameAt(finding.place.range.end - 1ns)) + " ← " +
              shown(why->blame->name);
    QStringList lines{shown(kindInWords(finding)) + (isInferred ? FindingsList::tr(", inferred") : ""), who,
                      startOf(finding.place, open)};
    if (session.traces().size() > 1)
        lines << FindingsList::tr("in %1: %2").arg(trace + 1).arg(shown(open.name()));
    return lines;
}

} // namespace

FindingsList::FindingsList(Session& session, QWidget* parent) : QTreeWidget(parent), m_session(session)
{
    setAccessibleName(tr("Findings"));
    setFrameShape(NoFrame);
    setHeaderHidden(true);
    setIndentation(0);
    setItemDelegate(new FindingDelegate(this));
    setMouseTracking(true);
    setVerticalScrollMode(ScrollPerPixel);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    connect(&session, &Session::findingsChanged, this, &FindingsList::refill);
    connect(&session, &Session::focusChanged, this, &FindingsList::follow);
    connect(this, &QTreeWidget::itemExpanded, this, &FindingsList::addOccurrences);
    for (const auto signal : {&QTreeWidget::clicked, &QTreeWidget::activated})
        connect(this, signal, this, &FindingsList::goTo);
}

void FindingsList::refill()
{
    const int scrolled = m_session.carrying() ? verticalScrollBar()->value() : 0;
    clear();
    if (!m_session.findings())
        return;
    for (const auto& [trace, finding] : *m_session.findings()) {
        auto* item = new QTreeWidgetItem(this, {shown(finding.title)});
        item->setData(0, Length, shown(formatDuration(headlineLength(finding))));
        item->setData(0, Repeats, finding.count > 1 ? "×" + shown(withCommas(finding.count)) : "");
        item->setData(0, Lines, linesOf(finding, m_session, trace));
        item->setData(0, Qt::AccessibleTextRole,
                      item->data(0, Lines).toStringList().join(", ") + ". " + shown(finding.summary));
        item->setToolTip(0, "<p>" + escaped(finding.summary) + "</p>");
        if (finding.incidents.size() > 1)
            item->setChildIndicatorPolicy(QTreeWidgetItem::ShowIndicator);
    }
    // Qt would wait a tenth of a second, and a picture of the window would show an empty list.
    doItemsLayout();
    follow();
    if (m_session.carrying())
        verticalScrollBar()->setValue(scrolled);
}

void FindingsList::addOccurrences(QTreeWidgetItem* item)
{
    constexpr size_t kMostListed = 1000;
    const auto& [trace, finding] = (*m_session.findings())[static_cast<size_t>(indexOfTopLevelItem(item))];
    for (auto index = static_cast<size_t>(item->childCount());
         index < std::min(finding.incidents.size(), kMostListed); ++index) {
        const Place& place = finding.incidents[index];
        auto* child = new QTreeWidgetItem(item, {shown(formatDuration(place.range.length()))});
        child->setData(0, Length, child->text(0));
        child->setData(0, Time, startOf(place, m_session.traces()[trace]));
    }
}

void FindingsList::follow()
{
    const auto current = m_session.currentFinding();
    QTreeWidgetItem* item = current ? topLevelItem(static_cast<int>(*current)) : nullptr;
    if (item && item->isExpanded()) {
        const auto& incidents = (*m_session.findings())[*current].finding.incidents;
        const auto own = std::ranges::find(incidents, m_session.selected().visited->range, &Place::range);
        if (QTreeWidgetItem* child = item->child(static_cast<int>(own - incidents.begin()));
            child && currentItem() != item)
            item = child;
    }
    if (item)
        setCurrentItem(item);
    else
        clearSelection();
}

void FindingsList::goTo(const QModelIndex& index)
{
    if (index.parent().isValid())
        m_session.goToFinding(static_cast<size_t>(index.parent().row()), index.row());
    else
        m_session.goToFinding(static_cast<size_t>(index.row()));
}

void FindingsList::mousePressEvent(QMouseEvent* event)
{
    QTreeWidgetItem* item = itemAt(event->pos());
    if (item && event->pos().x() < kArrowWidth &&
        item->childIndicatorPolicy() == QTreeWidgetItem::ShowIndicator)
        item->setExpanded(!item->isExpanded());
    QTreeWidget::mousePressEvent(event);
}

void FindingsList::paintEvent(QPaintEvent* event)
{
    QTreeWidget::paintEvent(event);
    if (m_session.findings() || m_session.isEmpty())
        return;
    QPainter painter(viewport());
    painter.setPen(Theme::current().faintText);
    painter.drawText(viewport()->rect().adjusted(10, 10, -10, -10), Qt::TextWordWrap,
                     tr("Looking for spikes…"));
}

} // namespace tracefin
