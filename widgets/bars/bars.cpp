#include "widgets/bars/bars.h"

#include "model/base/text.h"
#include "model/query/summary.h"
#include "widgets/bars/legend.h"
#include "widgets/common/files.h"
#include "widgets/common/icons.h"
#include "widgets/common/theme.h"
#include "widgets/session/session.h"

#include <QApplication>
#include <QBoxLayout>
#include <QLineEdit>
#include <QPainter>
#include <QProgressBar>
#include <QPushButton>
#include <QTimer>
#include <QToolButton>

namespace tracefin {
namespace {

constexpr int kPollMs = 100;

QToolButton* flatButton(const QString& text, const QString& name, const std::function<void()>& action)
{
    auto* button = new QToolButton;
    button->setText(text);
    button->setAccessibleName(name);
    button->setToolTip(name);
    button->setAutoRaise(true);
    QObject::connect(button, &QToolButton::clicked, action);
    return button;
}

} // namespace

SearchBar::SearchBar(Session& session, QWidget* parent)
    : QWidget(parent), m_session(session), m_edit(new QLineEdit), m_count(new QLabel)
{
    m_edit->setAccessibleName(tr("Find"));
    m_edit->setPlaceholderText(tr("Find text in the rows, or a filter such as next_prio < 100"));
    m_count->setAccessibleName(tr("Hits"));
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(4, 2, 4, 2);
    layout->addWidget(m_edit, 1);
    layout->addWidget(m_count);
    layout->addWidget(iconButton(Icon::Up, tr("Previous hit (Shift+F3)"), [this] { go(-1); }));
    layout->addWidget(iconButton(Icon::Down, tr("Next hit (F3)"), [this] { go(1); }));
    layout->addWidget(iconButton(Icon::Close, tr("Close the search (Esc)"), [this] { endSearch(); }));
    hide();

    connect(m_edit, &QLineEdit::textChanged, this, [this](const QString& text) {
        m_pendingStep = 0;
        m_session.search(text.toStdString());
        refresh();
    });
    connect(m_edit, &QLineEdit::returnPressed, this,
            [this] { go(QApplication::keyboardModifiers() & Qt::ShiftModifier ? -1 : 1); });
    connect(&session.hits(), &Matches::changed, this, [this] {
        if (m_pendingStep != 0)
            go(m_pendingStep);
        refresh();
    });
    connect(&session, &Session::focusChanged, this, &SearchBar::refresh);
    connect(&session, &Session::inputsCleared, this, &SearchBar::endSearch);
}

void SearchBar::startSearch()
{
    show();
    m_edit->setFocus();
    m_edit->selectAll();
}

bool SearchBar::endSearch()
{
    const bool wasShown = !isHidden();
    m_edit->clear();
    hide();
    return wasShown;
}

void SearchBar::go(int direction)
{
    m_pendingStep = m_session.hits().events().size() == 0 && !m_session.hits().isComplete() ? direction : 0;
    m_session.goToHit(direction);
}

void SearchBar::refresh()
{
    const EventList& hits = m_session.hits().events();
    const auto& event = m_session.focus().event;
    const QString total = shown(withCommas(hits.size())) + (m_session.hits().isComplete() ? "" : "…");
    const bool isOnHit = hits.size() > 0 && event && hits.contains(*event);
    m_count->setText(m_edit->text().isEmpty() ? QString()
                     : isOnHit ? tr("%1 of %2").arg(shown(withCommas(raw(hits.rowOf(*event)) + 1)), total)
                               : tr("%1 found").arg(total));
}

NoticeBar::NoticeBar(QWidget* parent) : QWidget(parent), m_text(new QLabel), m_offer(new QPushButton)
{
    setAccessibleName(tr("Notice"));
    m_text->setTextFormat(Qt::PlainText);
    m_text->setWordWrap(true);
    m_text->setTextInteractionFlags(Qt::TextSelectableByMouse);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(10, 3, 4, 3);
    layout->addWidget(m_text, 1);
    layout->addWidget(m_offer);
    layout->addWidget(iconButton(Icon::Close, tr("Dismiss"), [this] { hide(); }));
    connect(m_offer, &QPushButton::clicked, this, [this] {
        hide();
        std::exchange(m_accept, {})();
    });
    m_expiry.setSingleShot(true);
    connect(&m_expiry, &QTimer::timeout, this, &QWidget::hide);
    hide();
}

void NoticeBar::post(const QString& message, const QString& offer, std::function<void()> accept)
{
    m_text->setText(message);
    m_offer->setText(offer);
    m_offer->setVisible(accept != nullptr);
    m_accept = std::move(accept);
    m_expiry.stop();
    setVisible(!message.isEmpty());
    update();
}

void NoticeBar::postSuccess(const QString& message)
{
    constexpr int kShownMs = 6000;
    post(message);
    m_expiry.start(kShownMs);
}

void NoticeBar::paintEvent(QPaintEvent* /*event*/)
{
    QPainter(this).fillRect(rect(), m_expiry.isActive() ? Theme::current().success : Theme::current().notice);
}

StatusBar::StatusBar(Session& session, QWidget* parent)
    : QStatusBar(parent),
      m_session(session),
      m_summary(new QLabel),
      m_warnings(flatButton({}, tr("About this trace"), [this] { showAbout(); })),
      m_legend(new Legend),
      m_activity(new QLabel),
      m_progress(new QProgressBar),
      m_cancel(flatButton(tr("Cancel"), tr("Cancel"), [] {
          if (Background* work = Background::busyOnes().empty() ? nullptr : Background::busyOnes().front()) {
              work->cancel();
              Q_EMIT work->abandoned();
          }
      }))
{
    setSizeGripEnabled(false);
    m_summary->setTextFormat(Qt::PlainText);
    m_summary->setIndent(6);
    m_summary->setFont(smallFont());
    m_summary->setMinimumWidth(1);
    m_activity->setTextFormat(Qt::PlainText);
    m_progress->setFixedSize(160, 12);
    m_progress->setTextVisible(false);
    m_progress->setAccessibleName(tr("Progress"));
    addWidget(m_summary);
    addWidget(m_warnings);
    addPermanentWidget(m_legend);
    for (QWidget* each : std::initializer_list<QWidget*>{m_activity, m_progress, m_cancel})
        addPermanentWidget(each);
    setFixedHeight(fontMetrics().height() + 10);

    auto* timer = new QTimer(this);
    connect(timer, &QTimer::timeout, this, &StatusBar::poll);
    timer->start(kPollMs);
    connect(&session, &Session::tracesChanged, this, &StatusBar::refresh);
    refresh();
}

void StatusBar::refresh()
{
    QStringList parts;
    size_t warnings = 0;
    for (const OpenTrace& each : m_session.traces()) {
        const Trace& trace = each.document->trace();
        const Recording& recording = trace.recording();
        warnings += each.isPreview ? 0 : each.document->warnings().size();
        if (m_session.traces().size() > 1) {
            parts << QString("%1: %2").arg(parts.size() + 1).arg(shown(each.name())) +
                         (each.offset == 0ns ? ""
                                             : tr(", moved by %1").arg(shown(formatDuration(each.offset))));
            continue;
        }
        parts << shown(recording.format) << shown(recording.kernel)
              << (recording.clock.empty() ? "" : tr("%1 clock").arg(shown(recording.clock)))
              << (trace.busyCpuCount() > 0 ? shown(counted(trace.busyCpuCount(), "CPU")) : "")
              << shown(formatDuration(trace.range().length())) << shown(counted(trace.eventCount(), "event"))
              << (trace.lostEventCount() > 0 ? tr("%1 lost").arg(shown(withCommas(trace.lostEventCount())))
                                             : "");
    }
    parts.removeAll({});
    m_summary->setText(parts.join("  ·  "));
    m_warnings->setText(warnings == 1 ? tr("⚠ 1 warning") : tr("⚠ %1 warnings").arg(warnings));
    m_warnings->setVisible(warnings > 0);
    // The poll below must not count as time that has passed. The work that follows each snapshot of a live
    // trace is not worth a progress bar.
    constexpr int kPollsOfGrace = 5;
    m_busyPolls = m_session.carrying() ? -kPollsOfGrace : std::max(m_busyPolls - 1, 0);
    poll();
}

void StatusBar::poll()
{
    const auto& busy = Background::busyOnes();
    m_busyPolls = busy.empty() ? 0 : m_busyPolls + 1;
    // Work that is over at once should not flicker by.
    const bool showsWork = m_busyPolls > 1 && !busy.front()->activity().isEmpty();
    for (QWidget* each : std::initializer_list<QWidget*>{m_activity, m_progress, m_cancel})
        each->setVisible(showsWork);
    const bool hasStates = std::ranges::any_of(
        m_session.documents(), [](const Document* each) { return each->explainer() != nullptr; });
    m_legend->setVisible(hasStates && !showsWork);
    if (!showsWork)
        return;
    m_activity->setText(busy.front()->activity() + "…");
    m_progress->setRange(0, busy.front()->fraction() > 0 ? 1000 : 0);
    m_progress->setValue(static_cast<int>(1000 * busy.front()->fraction()));
}

void StatusBar::showAbout()
{
    QString html;
    for (const OpenTrace& trace : m_session.traces()) {
        html += "<h3>" + escaped(trace.name()) + "</h3>";
        for (const std::string& warning : trace.document->warnings())
            html += "<p>⚠ " + escaped(warning) + "</p>";
        html += "<table>";
        for (const auto& [name, value] : summaryOf(trace.document->trace()))
            html += "<tr><td style='padding-right:12px'><nobr>" + escaped(name) + "</nobr></td><td>" +
                    escaped(value) + "</td></tr>";
        html += "</table>";
    }
    showPage(this, tr("About This Trace"), html, {620, 380});
}

} // namespace tracefin
