#include "widgets/bars/filter_bar.h"

#include "model/base/text.h"
#include "model/query/vocabulary.h"
#include "widgets/bars/filter_edit.h"
#include "widgets/common/files.h"
#include "widgets/common/theme.h"
#include "widgets/session/session.h"

#include <QBoxLayout>
#include <QInputDialog>
#include <QLabel>
#include <QMenu>
#include <QToolButton>

namespace tracefin {
namespace {

constexpr size_t kMostChips = 6;
constexpr int kWidestChip = 220;
const QString kNamedFilters = "filters";

Filter activeFilter(const Session& session)
{
    return Filter::parse(session.workspace().arrangement.filter).value_or(Filter());
}

} // namespace

FilterBar::FilterBar(Session& session, QWidget* parent)
    : QWidget(parent),
      m_session(session),
      m_chips(new QHBoxLayout),
      m_edit(new FilterEdit),
      m_error(new QLabel),
      m_count(new QLabel),
      m_markers(new QLabel),
      m_named(new QMenu(tr("&Named Filters"), this))
{
    auto* field = new QFrame;
    field->setFrameShape(QFrame::StyledPanel);
    field->setAutoFillBackground(true);
    field->setBackgroundRole(QPalette::Base);
    auto* named = new QToolButton;
    named->setText(tr("Named"));
    named->setAccessibleName(tr("Named filters"));
    named->setToolTip(tr("Keep this filter under a name, or use one that you have kept"));
    named->setAutoRaise(true);
    named->setPopupMode(QToolButton::InstantPopup);
    named->setMenu(m_named);
    m_count->setAccessibleName(tr("Matching events"));
    m_markers->setAccessibleName(tr("Markers"));
    m_error->setAccessibleName(tr("Mistake in the filter"));
    m_error->setWordWrap(true);
    m_error->hide();
    m_chips->setSpacing(3);

    auto* inside = new QHBoxLayout(field);
    inside->setContentsMargins(3, 1, 1, 1);
    inside->setSpacing(3);
    inside->addLayout(m_chips);
    inside->addWidget(m_edit, 1);
    inside->addWidget(named);
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins(4, 1, 8, 1);
    grid->setHorizontalSpacing(14);
    grid->setVerticalSpacing(2);
    grid->addWidget(field, 0, 0);
    grid->addWidget(m_count, 0, 1);
    grid->addWidget(m_markers, 0, 2);
    grid->addWidget(m_error, 1, 0, 1, 3);
    grid->setColumnStretch(0, 1);

    connect(m_edit, &QLineEdit::returnPressed, this, &FilterBar::commit);
    connect(m_edit, &FilterEdit::backspacedOut, this, &FilterBar::editLastChip);
    connect(m_edit, &FilterEdit::errorChanged, this, &FilterBar::refreshError);
    connect(m_error, &QLabel::linkActivated, this, [this] {
        m_edit->acceptSuggestion();
        commit();
    });
    connect(m_named, &QMenu::aboutToShow, this, &FilterBar::fillNamedFilters);
    connect(&session, &Session::scopeChanged, this, &FilterBar::refreshChips);
    connect(&session, &Session::marksChanged, this, &FilterBar::refreshMarkers);
    connect(&session.rows(), &Matches::changed, this, &FilterBar::refreshCount);
    connect(&session, &Session::tracesChanged, this, [this] {
        m_edit->setVocabulary([this] { return vocabulary(); });
        refreshChips();
        refreshMarkers();
    });
}

void FilterBar::startTyping()
{
    m_edit->setFocus();
    m_edit->selectAll();
}

QStringList FilterBar::vocabulary() const
{
    QStringList words;
    for (const Document* document : m_session.documents()) {
        for (const std::string& name : fieldNames(document->trace()))
            words << shown(name);
        for (const std::string& name : taskNames(document->threads()))
            words << shown(shorthand("task", name));
        for (const std::string& name : eventNames(document->trace()))
            words << shown(shorthand("event", name));
        for (const Cpu cpu : document->trace().cpus())
            words << QString("cpu:%1").arg(raw(cpu));
    }
    words.removeDuplicates();
    return words;
}

void FilterBar::commit()
{
    const std::string text = m_edit->text().toStdString();
    const auto typed = Filter::parse(text);
    const auto checked = typed.and_then(
        [&](const Filter& filter) { return checkFields(filter.expression(), m_session.documents()); });
    if (!checked)
        return m_edit->setError(checked.error());
    // A name that is not in the trace is most likely a slip. A second Enter insists on it.
    if (const auto unmatched = unmatchedNames(typed->expression(), m_session.documents());
        !unmatched.empty() && !m_edit->error())
        return m_edit->setError(unmatched.front());
    m_session.setFilter(m_session.workspace().arrangement.filter + ' ' + text);
    m_edit->clear();
}

void FilterBar::editLastChip()
{
    Filter filter = activeFilter(m_session);
    if (filter.terms.empty())
        return;
    m_edit->setText(QString::fromStdString(filter.terms.back().text));
    filter.terms.pop_back();
    m_session.setFilter(filter.text());
}

void FilterBar::addChip(const QString& text, const std::function<void()>& remove)
{
    auto* chip = new QToolButton;
    chip->setText(fontMetrics().elidedText(text, Qt::ElideMiddle, kWidestChip).replace('&', "&&") + "  ×");
    chip->setAccessibleName(tr("Remove %1").arg(text));
    chip->setToolTip("<p>" + chip->accessibleName().toHtmlEscaped() + "</p>");
    chip->setStyleSheet("QToolButton { background: rgba(64, 140, 230, 60); border: 1px solid transparent; "
                        "border-radius: 4px; padding: 1px 3px }"
                        "QToolButton:hover, QToolButton:focus { border-color: rgb(64, 140, 230) }");
    connect(chip, &QToolButton::clicked, this, remove);
    m_chips->addWidget(chip);
}

void FilterBar::refreshChips()
{
    while (const std::unique_ptr<QLayoutItem> item{m_chips->takeAt(0)}) {
        item->widget()->hide();
        item->widget()->deleteLater();
    }
    const Filter filter = activeFilter(m_session);
    for (size_t index = 0; index < std::min(filter.terms.size(), kMostChips); ++index) {
        const size_t count = index + 1 == kMostChips ? filter.terms.size() - index : 1;
        addChip(count > 1 ? tr("%1 more terms").arg(count) : shown(filter.terms[index].text),
                [this, rest = filter, index, count]() mutable {
                    rest.terms.erase(rest.terms.begin() + static_cast<ptrdiff_t>(index),
                                     rest.terms.begin() + static_cast<ptrdiff_t>(index + count));
                    m_session.setFilter(rest.text());
                });
    }
    if (const auto& range = m_session.workspace().selectedRange)
        addChip(tr("range of %1").arg(shown(formatDuration(range->length()))),
                [this] { m_session.edit([](Workspace& workspace) { workspace.selectedRange.reset(); }); });
    m_edit->setPlaceholderText(
        m_chips->count() == 0 ? tr("Filter:  task:NAME   cpu:1   event:irq_*   next_prio < 100   -task:NAME")
                              : tr("and…"));
    refreshCount();
}

void FilterBar::refreshCount()
{
    int64_t total = 0;
    for (const Document* document : m_session.documents())
        total += document->trace().eventCount();
    const QString all = shown(withCommas(total));
    const QString kept = shown(withCommas(m_session.rows().events().size()));
    m_count->setText(m_chips->count() == 0           ? tr("%1 events").arg(all)
                     : m_session.rows().hasFailed()  ? tr("The filter failed")
                     : m_session.rows().isComplete() ? tr("%1 of %2 events").arg(kept, all)
                                                     : tr("%1 so far, of %2 events").arg(kept, all));
}

void FilterBar::refreshMarkers()
{
    const auto& [a, b] = m_session.workspace().markers;
    const auto name = [](size_t index) {
        return QString("<b style='color:%1'>%2</b>")
            .arg(Theme::current().markers[index].name(), index ? "B" : "A");
    };
    m_markers->setText(name(0) + "–" + name(1) + "&nbsp; " +
                       (a && b ? "<b>" + shown(formatDuration(*b - *a)) + "</b>"
                        : a    ? tr("Shift+click sets B")
                               : tr("click sets A")));
    m_markers->setMinimumWidth(fontMetrics().horizontalAdvance("A–B  " + tr("Shift+click sets B")) + 6);
    m_markers->setToolTip(
        QString("A %1\nB %2").arg(a ? shown(formatSeconds(*a)) : "–", b ? shown(formatSeconds(*b)) : "–"));
}

void FilterBar::refreshError()
{
    const auto& error = m_edit->error();
    m_error->setVisible(error.has_value());
    if (error)
        m_error->setText(QString("<span style='color:%1'>%2</span> ")
                             .arg(Theme::current().alarm.name(), escaped(error->message)) +
                         (error->suggestion.empty() ? "" : "<a href='fix'>" + tr("Use it (Tab)") + "</a>"));
}

void FilterBar::fillNamedFilters()
{
    m_named->clear();
    const QVariantMap kept = Settings().value(kNamedFilters).toMap();
    const auto store = [](const QString& name, const QString& filter) {
        QVariantMap all = Settings().value(kNamedFilters).toMap();
        filter.isEmpty() ? void(all.remove(name)) : void(all[name] = filter);
        Settings().setValue(kNamedFilters, all);
    };
    for (auto entry = kept.begin(); entry != kept.end(); ++entry) {
        m_named->addAction(menuText(entry.key().toStdString()), this,
                           [this, filter = entry.value().toString()] {
                               if (const auto applied = m_session.setFilter(filter.toStdString()); !applied) {
                                   m_edit->setText(filter);
                                   m_edit->setError(applied.error());
                               }
                           });
    }
    m_named->addSeparator();
    const QString filter = QString::fromStdString(m_session.workspace().arrangement.filter);
    m_named
        ->addAction(tr("Keep This Filter As…"), this,
                    [this, store, filter] {
                        if (const QString name =
                                QInputDialog::getText(this, tr("Keep Filter"), tr("Name:")).trimmed();
                            !name.isEmpty())
                            store(name, filter);
                    })
        ->setEnabled(!filter.isEmpty());
    auto* forget = new QMenu(tr("Forget"), m_named);
    connect(m_named, &QMenu::aboutToShow, forget, &QObject::deleteLater);
    m_named->addMenu(forget)->setEnabled(!kept.isEmpty());
    for (const QString& name : kept.keys())
        forget->addAction(menuText(name.toStdString()), this, [store, name] { store(name, {}); });
}

} // namespace tracefin
