#include "widgets/bars/legend.h"

#include "widgets/common/theme.h"

#include <QPainter>

namespace tracefin {
namespace {

constexpr int kSwatchWidth = 15;
constexpr int kEntryPadding = kSwatchWidth + 15;

/// Ink::Unknown stands for sleep, which is a line.
std::vector<std::pair<Ink, QString>> legendEntries()
{
    return {{Ink::Task, Legend::tr("running")},        {Ink::Runnable, Legend::tr("woken")},
            {Ink::Preempted, Legend::tr("preempted")}, {Ink::Blocked, Legend::tr("blocked")},
            {Ink::Unknown, Legend::tr("asleep")},      {Ink::HardIrq, Legend::tr("interrupt")}};
}

} // namespace

Legend::Legend(QWidget* parent) : QWidget(parent)
{
    setAccessibleName(tr("Legend"));
    setFont(smallFont());
    setToolTip(tr("<p>A task runs in a colour of its own. Warm colours mean that it waits: for a CPU, after "
                  "it was woken "
                  "or preempted; or uninterruptibly, as for a disk. Grey ticks are events, and red hatching "
                  "is lost events.</p>"));
}

QSize Legend::sizeHint() const
{
    int width = 0;
    for (const auto& [ink, name] : legendEntries())
        width += fontMetrics().horizontalAdvance(name) + kEntryPadding;
    return {width, fontMetrics().height()};
}

void Legend::paintEvent(QPaintEvent* /*event*/)
{
    const Theme& theme = Theme::current();
    QPainter painter(this);
    painter.setPen(theme.faintText);
    QRect swatch(0, height() / 2 - 4, kSwatchWidth, 9);
    for (const auto& [ink, name] : legendEntries()) {
        const QColor colour = theme.colour({ink});
        if (ink == Ink::Unknown) {
            painter.fillRect(swatch.adjusted(0, 4, 0, -4), theme.faintText);
        } else {
            painter.fillRect(swatch, colour);
            painter.fillRect(swatch, QBrush(mixed(colour, theme.base, 0.55F), Theme::pattern(ink)));
        }
        for (uint32_t key = 1; key < 3 && ink == Ink::Task; ++key)
            painter.fillRect(swatch.adjusted(static_cast<int>(key) * kSwatchWidth / 3, 0, 0, 0),
                             theme.colour({ink, key}));
        painter.drawText(rect().adjusted(swatch.right() + 5, 0, 0, 0), Qt::AlignVCenter, name);
        swatch.translate(fontMetrics().horizontalAdvance(name) + kEntryPadding, 0);
    }
}

} // namespace tracefin
