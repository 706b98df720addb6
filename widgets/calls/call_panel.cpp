#include "widgets/calls/call_panel.h"

#include "model/calls/call_cursor.h"
#include "widgets/calls/symbol_bar.h"
#include "widgets/common/theme.h"
#include "widgets/session/menus.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QMenu>
#include <QToolButton>

namespace tracefin {

bool CallPanel::hasCalls(const Session& session)
{
    return std::ranges::any_of(session.traces(), [](const OpenTrace& trace) {
        return trace.document->shared<Calls>() && trace.document->isEnabled("calls");
    });
}

CallPanel::CallPanel(Session& session)
    : m_session(session),
      m_bar(new QHBoxLayout),
      m_sources(new QComboBox),
      m_filter(new QLineEdit),
      m_idle(new QCheckBox(tr("Idle"))),
      m_mine(new QCheckBox(tr("Only my code"))),
      m_symbols(new SymbolBar)
{
    m_sources->setAccessibleName(tr("Source of calls"));
    m_sources->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_filter->setAccessibleName(tr("Call filters"));
    m_filter->setClearButtonEnabled(true);
    m_filter->setPlaceholderText(tr("Call filters: -D 3 -F main -t 10us"));
    m_filter->setToolTip(
        tr("As in uftrace:\n-D DEPTH\tat most this many levels\n-F FUNC\tonly this, and what it calls\n"
           "-N FUNC\tneither this, nor what it calls\n-C FUNC\tonly this, and its callers\n"
           "-H FUNC\tnot this, but what it calls\n-t TIME\tnothing quicker\n--no-libcall, --no-event, "
           "--no-idle"));
    m_bar->setContentsMargins(4, 4, 4, 4);
    m_bar->setSpacing(6);
    m_bar->addWidget(m_sources);
    m_idle->setAccessibleName(tr("Show idle"));
    m_idle->setToolTip(tr("Include the samples of the idle task"));
    m_bar->addWidget(m_idle);
    m_bar->addWidget(m_filter, 3);
    m_mine->setAccessibleName(m_mine->text());
    m_mine->setToolTip(tr("Hide the standard library, the system's libraries and the kernel,\nand give their "
                          "time to the caller (--mine)"));
    m_bar->insertWidget(m_bar->indexOf(m_filter), m_mine);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addLayout(m_bar);
    column->addWidget(m_symbols);

    connect(m_symbols, &SymbolBar::folderChosen, this,
            [this](const std::string& folder) { Q_EMIT m_session.sysrootChosen(m_trace, folder); });
    connect(m_idle, &QCheckBox::clicked, this, [this](bool isShown) {
        CallView view = m_calls->view();
        view.filter.noIdle = !isShown;
        setView(view);
    });
    connect(m_sources, &QComboBox::activated, this, &CallPanel::chooseSource);
    connect(m_mine, &QCheckBox::clicked, this, [this](bool isOn) {
        CallView view = m_calls->view();
        view.filter.onlyMine = isOn;
        setView(view);
    });
    connect(m_filter, &QLineEdit::returnPressed, this, &CallPanel::applyTypedFilter);
    connect(m_filter, &QLineEdit::textEdited, this, [this](const QString& text) {
        if (text.isEmpty())
            applyTypedFilter();
    });
    connect(&session, &Session::tracesChanged, this, &CallPanel::adoptTraces);
    connect(&session, &Session::scopeChanged, this, &CallPanel::refreshWhenVisible);
    adoptTraces();
}

void CallPanel::setBody(QWidget* body)
{
    static_cast<QBoxLayout*>(layout())->addWidget(body, 1);
}

QAbstractButton& CallPanel::addCallersButton(QWidget& relatives)
{
    auto* button = new QToolButton;
    button->setText(tr("Callers"));
    button->setAccessibleName(tr("Show callers"));
    button->setToolTip(tr("Show the callers and callees of the chosen function"));
    button->setCheckable(true);
    m_bar->addWidget(button);
    relatives.hide();
    connect(button, &QToolButton::toggled, &relatives, &QWidget::setVisible);
    return *button;
}

void CallPanel::adoptTraces()
{
    const auto& traces = m_session.traces();
    const auto previous = std::exchange(m_calls, nullptr);
    m_sources->clear();
    for (size_t trace = 0; trace < traces.size(); ++trace) {
        const auto calls = traces[trace].document->shared<Calls>();
        if (!calls)
            continue;
        const int first = m_sources->count();
        for (int source = 0; const std::string& name : calls->sourceNames())
            m_sources->addItem(shown(traces.size() > 1 ? traces[trace].name() + ": " + name : name),
                               QPoint(static_cast<int>(trace), source++));
        if (!m_calls || calls == previous) {
            m_calls = calls;
            m_trace = trace;
            m_sources->setCurrentIndex(first + static_cast<int>(calls->view().source));
        }
    }
    // With samples it also says which event they are of.
    m_sources->setVisible(m_sources->count() > 1 || (m_calls && m_calls->samplesOf(0)));
    m_idle->setVisible(m_calls && m_calls->samplesOf(m_calls->view().source) &&
                       !m_calls->idleThreads.empty());
    m_idle->setChecked(m_calls && !m_calls->view().filter.noIdle);
    m_calls ? m_symbols->setMissing(m_calls->missingSymbols, traces[m_trace].symbols.sysroot)
            : m_symbols->hide();
    CallFilter typed = m_calls ? m_calls->view().filter : CallFilter();
    m_mine->setVisible(m_calls && (m_calls->functions.areMixed() || typed.onlyMine));
    m_mine->setChecked(std::exchange(typed.onlyMine, false));
    m_filter->setText(QString::fromStdString(toText(typed)));
    refreshWhenVisible();
}

void CallPanel::chooseSource(int index)
{
    const QPoint choice = m_sources->itemData(index).toPoint();
    m_trace = static_cast<size_t>(choice.x());
    m_calls = document()->shared<Calls>();
    setView({m_calls->view().filter, static_cast<size_t>(choice.y())});
}

void CallPanel::applyTypedFilter()
{
    if (!m_calls)
        return;
    const auto filter =
        parseCallFilter((m_mine->isChecked() ? "--mine " : "") + m_filter->text().toStdString());
    if (!filter)
        Q_EMIT m_session.noticed(shown(filter.error()));
    else if (const auto unmatched = unmatchedPatterns(m_calls->functions, *filter); !unmatched.empty())
        Q_EMIT m_session.noticed(
            tr("No function that was called matches “%1”.").arg(shown(unmatched.front())));
    else
        setView({*filter, m_calls->view().source});
}

void CallPanel::setView(const CallView& view)
{
    m_session.setCallView(m_trace, view);
}

void CallPanel::showMenu(FunctionId function, const QPoint& globalPosition)
{
    if (!m_calls || function == FunctionId::Unknown)
        return;
    QMenu* menu = newContextMenu(this, m_session);
    addCallActions(*menu, m_session, m_trace, function);
    menu->popup(globalPosition);
}

} // namespace tracefin
