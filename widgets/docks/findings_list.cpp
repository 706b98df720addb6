#include "widgets/docks/findings_list.h"

#include "model/base/text.h"
#include "model/query/explanation_text.h"
#include "widgets/common/theme.h"
#include "widgets/session/session.h"

#include <QPainter>
#include <QStaticText>
#include <QStyledItemDelegate>

namespace tracefin {
namespace {

enum Role : int { Length = Qt::UserRole, Kind };
constexpr int kPadding = 6;

/// The length in bold with the kind beside it, then the title.
class FindingDelegate final : public QStyledItemDelegate {
public:
    explicit FindingDelegate(QListWidget& list) : QStyledItemDelegate(&list), m_list(list) {}

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override
    {
        return {0,
                option.fontMetrics.height() + qCeil(titleOf(option, index).size().height()) + 2 * kPadding};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override
    {
        const Theme& theme = Theme::current();
        const bool isSelected = option.state.testFlag(QStyle::State_Selected);
        painter->save();
        painter->fillRect(option.rect, isSelected ? option.palette.highlight().color()
                                       : option.state & QStyle::State_MouseOver ? theme.stripe
                                                                                : theme.base);
        painter->fillRect(option.rect.left(), option.rect.bottom(), option.rect.width(), 1, theme.grid);
        if (index.row() == 0)
            painter->fillRect(option.rect.left(), option.rect.top(), 3, option.rect.height() - 1,
                              theme.alarm);
        const QRect text = option.rect.adjusted(kPadding + 3, kPadding - 1, -kPadding, 0);
        painter->setPen(theme.text);
        painter->setFont(option.font);
        painter->drawStaticText(text.left(), text.top() + option.fontMetrics.height() + 1,
                                titleOf(option, index));
        QFont bold = option.font;
        bold.setBold(true);
        painter->setFont(bold);
        painter->drawText(text, Qt::AlignTop, index.data(Length).toString());
        const int room =
            text.width() - painter->fontMetrics().horizontalAdvance(index.data(Length).toString()) - kPadding;
        painter->setFont(smallFont());
        painter->setPen(theme.faintText);
        painter->drawText(
            text.adjusted(0, 1, 0, 0), Qt::AlignTop | Qt::AlignRight,
            painter->fontMetrics().elidedText(index.data(Kind).toString(), Qt::ElideLeft, room));
        painter->restore();
    }

private:
    /// A function's name may be wider than the list.
    QStaticText titleOf(const QStyleOptionViewItem& option, const QModelIndex& index) const
    {
        QTextOption wrapping;
        wrapping.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
        QStaticText title(index.data().toString());
        title.setTextFormat(Qt::PlainText);
        title.setTextOption(wrapping);
        title.setTextWidth(m_list.viewport()->width() - 2 * kPadding - 3);
        title.prepare({}, option.font);
        return title;
    }

    const QListWidget& m_list;
};

QString kindOf(const Finding& finding)
{
    const std::map<std::string, QString> names{
        {"slow_spi_transfer", FindingsList::tr("SPI transfer")},
        {"spi_queue_wait", FindingsList::tr("SPI queue")},
        {"spi_transfer_never_stopped", FindingsList::tr("SPI failure")}};
    QString name =
        names.contains(finding.kind) ? names.at(finding.kind) : shown(finding.kind).replace('_', ' ');
    if (const auto& why = finding.explanation) {
        name = shown(causeInWords(why->cause));
        if (!why->isProved && why->cause != "unknown")
            name = FindingsList::tr("%1, inferred").arg(name);
    }
    return finding.count > 1 ? QString("%1 ×%2").arg(name, shown(withCommas(finding.count))) : name;
}

} // namespace

FindingsList::FindingsList(Session& session, QWidget* parent) : QListWidget(parent), m_session(session)
{
    setAccessibleName(tr("Findings"));
    setFrameShape(NoFrame);
    setItemDelegate(new FindingDelegate(*this));
    setResizeMode(Adjust);
    setWordWrap(true);
    setMouseTracking(true);
    setVerticalScrollMode(ScrollPerPixel);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    connect(&session, &Session::findingsChanged, this, &FindingsList::refresh);
    for (const auto signal : {&QListWidget::clicked, &QListWidget::activated})
        connect(this, signal, this, [this](const QModelIndex& index) {
            m_session.goToFinding(static_cast<size_t>(index.row()));
        });
}

void FindingsList::refresh()
{
    const auto& findings = m_session.findings();
    if (!findings)
        clear();
    for (auto index = static_cast<size_t>(count()); findings && index < findings->size(); ++index) {
        const Finding& finding = (*findings)[index].finding;
        auto* item = new QListWidgetItem(shown(finding.title), this);
        const Duration heldUp = finding.explanation ? finding.explanation->heldUp : 0ns;
        const Duration longest = finding.place.range.length();
        // Many short waits are shown as their sum.
        item->setData(Length, shown(formatDuration(heldUp > scaled(longest, 1.2) ? heldUp : longest)));
        item->setData(Kind, kindOf(finding));
        item->setData(Qt::AccessibleTextRole, shown(finding.summary));
        item->setToolTip("<p>" + escaped(finding.summary) + "</p>");
    }
    // Qt would wait a tenth of a second, and a picture of the window would show an empty list.
    doItemsLayout();
    setCurrentRow(m_session.currentFinding() ? static_cast<int>(*m_session.currentFinding()) : -1);
    viewport()->update();
}

void FindingsList::paintEvent(QPaintEvent* event)
{
    QListWidget::paintEvent(event);
    if (count() > 0 || m_session.isEmpty())
        return;
    const Scope& scope = m_session.scope(0);
    QPainter painter(viewport());
    painter.setPen(Theme::current().faintText);
    painter.drawText(viewport()->rect().adjusted(10, 10, -10, -10), Qt::TextWordWrap,
                     !m_session.findings() ? tr("Looking for spikes…")
                     : scope.range != TimeRange() || scope.cpus || scope.threads
                         ? tr("Nothing stands out within the filter and the selected range.")
                         : shown(m_session.nothingFound()));
}

} // namespace tracefin
