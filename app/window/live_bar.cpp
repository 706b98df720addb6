#include "app/window/live_bar.h"

#include "app/window/live_view.h"
#include "model/base/text.h"
#include "widgets/common/theme.h"

#include <QAction>
#include <QBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QToolButton>

namespace tracefin {
namespace {

using Source = LiveView::Status::Source;

constexpr int kDotRoom = 26;

bool isRecording(const LiveView::Status& status)
{
    return status.source == Source::Running || status.source == Source::Stopping;
}

QString detailsOf(const LiveView::Status& status)
{
    QStringList parts{status.name};
    const auto seconds = [](Duration time) {
        return QString::number(share(time, 1s), 'f', time < 10s ? 1 : 0);
    };
    if (!status.held)
        parts << (isRecording(status) ? LiveBar::tr("waiting for the first event")
                                      : LiveBar::tr("no event came"));
    else if (isRecording(status) && status.silence > LiveView::kLongSilence)
        parts << LiveBar::tr("nothing has come for %1 s").arg(status.silence / 1s);
    else if (isRecording(status))
        parts
            << LiveBar::tr("%1 events a second").arg(shown(withCommas(std::llround(status.eventsPerSecond))));
    if (status.held)
        parts << LiveBar::tr("the last %1 s are held").arg(seconds(status.held->length()));
    if (status.isBehind && isRecording(status))
        parts << LiveBar::tr("catching up");
    if (status.isPaused && status.findingsSincePause > 0)
        parts << shown(counted(status.findingsSincePause, "new finding"));
    return parts.join("  ·  ");
}

} // namespace

LiveBar::LiveBar(const LiveView& view, QAction& pause, QAction& stop, QAction& save)
    : m_view(view), m_pause(pause), m_stop(stop), m_save(save), m_state(new QLabel), m_details(new QLabel)
{
    setAccessibleName(tr("Live trace"));
    m_state->setAccessibleName(tr("State of the live trace"));
    m_state->setFont(emboldened(font()));
    m_details->setAccessibleName(tr("Source of the live trace"));
    m_details->setTextFormat(Qt::PlainText);
    // A text that changes at every step must not lay the window out again.
    m_details->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(kDotRoom, 2, 4, 3);
    row->addWidget(m_state);
    row->addSpacing(6);
    row->addWidget(m_details, 1);
    for (QAction* action : {&pause, &stop, &save}) {
        auto* button = new QToolButton;
        button->setDefaultAction(action);
        button->setAccessibleName(action->iconText());
        button->setFocusPolicy(Qt::TabFocus);
        row->addWidget(button);
    }
    connect(&view, &LiveView::statusChanged, this, &LiveBar::refresh);
    refresh();
}

void LiveBar::refresh()
{
    const LiveView::Status& status = m_view.status();
    setVisible(m_view.isOpen());
    m_state->setText(status.source == Source::Failed     ? tr("Broken off")
                     : status.source == Source::Ended    ? tr("Ended")
                     : status.source == Source::Stopping ? tr("Stopping…")
                     : status.isPaused                   ? tr("Paused, still recording")
                                                         : tr("Live"));
    m_details->setText(detailsOf(status));
    m_pause.setIconText(!status.isPaused      ? tr("Pause (L)")
                        : isRecording(status) ? tr("Resume (L)")
                                              : tr("To the End (L)"));
    m_pause.setEnabled(status.held && (isRecording(status) || status.isPaused));
    m_stop.setEnabled(status.source == Source::Running);
    m_save.setEnabled(status.held.has_value());
    update();
}

void LiveBar::paintEvent(QPaintEvent* /*event*/)
{
    const Theme& theme = Theme::current();
    const LiveView::Status& status = m_view.status();
    QPainter painter(this);
    painter.fillRect(rect(), theme.stripe);
    painter.fillRect(0, height() - 1, width(), 1, theme.grid);
    painter.setRenderHint(QPainter::Antialiasing);
    const QColor colour = isRecording(status) ? theme.alarm : theme.faintText;
    painter.setPen(QPen(colour, 1.5));
    painter.setBrush(status.isPaused ? QBrush() : colour);
    painter.drawEllipse(QPointF(kDotRoom / 2.0 + 1, (height() - 1) / 2.0), 4.5, 4.5);
}

} // namespace tracefin
