#include "widgets/bars/filter_bar.h"

#include "model/base/text.h"
#include "model/query/vocabulary.h"
#include "widgets/bars/filter_edit.h"
#include "widgets/common/files.h"
#include "widgets/common/icons.h"
#include "widgets/common/theme.h"
#include "widgets/session/menus.h"

#include <QApplication>
#include <QBoxLayout>
#include <QInputDialog>
#include <QLabel>
#include <QMenu>
#include <QPainter>
#include <QStyleOption>
#include <QToolButton>

namespace tracefin {
namespace {

constexpr size_t kMostChips = 6;
constexpr int kWidestChip = 220;
const QString kNamedFilters = "filters";

/// Looks like one line edit, around the chips and the real one.
class FilterField final : public QWidget {
public:
    explicit FilterField(QWidget& edit) : m_edit(edit)
    {
        connect(qApp, &QApplication::focusChanged, this, qOverload<>(&QWidget::update));
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override
    {
        QStyleOptionFrame option;
        option.initFrom(&m_edit);
        option.rect = rect();
        option.lineWidth = 1;
        QPainter painter(this);
        style()->drawPrimitive(QStyle::PE_PanelLineEdit, &option, &painter, this);
    }

private:
    QWidget& m_edit;
};

QString rangeInWords(const Workspace& workspace)
{
    const QString length = shown(formatDuration(workspace.selectedRange->length()));
    const auto lanes = std::ssize(workspace.selectedLanes);
    return lanes == 0 ? FilterBar::tr("range of %1").arg(length)
                      : FilterBar::tr("%1 of %2").arg(length, shown(counted(lanes, "lane")));
}

} // namespace

FilterBar::FilterBar(Session& session, QWidget* parent)
    : QWidget(parent),
      m_session(session),
      m_chips(new QHBoxLayout),
      m_edit(new FilterEdit),
      m_onlyThese(new QToolButton),
      m_error(new QLabel),
      m_count(new QLabel),
      m_markers(new QLabel),
      m_named(new QMenu(tr("&Saved Filters"), this))
{
    auto* field = new FilterField(*m_edit);
    m_onlyThese->setText(tr("Only these lanes"));
    m_onlyThese->setAccessibleName(m_onlyThese->text());
    m_onlyThese->setToolTip(tr("Hide the lanes of other tasks and CPUs (O)"));
    QToolButton* named = iconButton(Icon::Star, tr("Saved filters"));
    named->setMenu(m_named);
    m_count->setAccessibleName(tr("Matching events"));
    m_markers->setAccessibleName(tr("Markers"));
    m_error->setAccessibleName(tr("Mistake in the filter"));
    m_error->setWordWrap(true);
    m_error->hide();
    m_chips->setSpacing(3);

    auto* inside = new QHBoxLayout(field);
    inside->setContentsMargins(3, 2, 3, 2);
    inside->setSpacing(3);
    inside->addLayout(m_chips);
    inside->addWidget(m_edit, 1);
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins(4, 0, 8, 0);
    grid->setHorizontalSpacing(6);
    grid->setVerticalSpacing(2);
    grid->addWidget(field, 0, 0);
    for (int column = 1;
         QWidget * each : std::initializer_list<QWidget*>{m_onlyThese, named, m_count, m_markers})
        grid->addWidget(each, 0, column++);
    grid->addWidget(m_error, 1, 0, 1, -1);
    grid->setColumnStretch(0, 1);

    connect(m_edit, &QLineEdit::returnPressed, this, &FilterBar::commit);
    connect(m_edit, &FilterEdit::backspacedOut, this, &FilterBar::editLastChip);
    connect(m_edit, &FilterEdit::errorChanged, this, &FilterBar::refreshError);
    connect(m_error, &QLabel::linkActivated, this, [this] {
        m_edit->acceptSuggestion();
        commit();
    });
    connect(m_named, &QMenu::aboutToShow, this, &FilterBar::fillNamedFilters);
    connect(m_onlyThese, &QToolButton::clicked, this,
            [this] { m_session.edit(&Workspace::showOnlySelected); });
    connect(&session, &Session::inputsCleared, m_edit, &QLineEdit::clear);
    connect(&session, &Session::lanesChanged, this, &FilterBar::refreshMarkers);
    connect(&session, &Session::scopeChanged, this, &FilterBar::refreshChips);
    connect(&session, &Session::marksChanged, this, &FilterBar::refreshMarkers);
    connect(&session.rows(), &Matches::changed, this, &FilterBar::refreshCount);
    connect(&session, &Session::tracesChanged, this, [this] {
        m_edit->setVocabulary([this] { return vocabulary(); });
        refreshChips();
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
    Filter filter = m_session.workspace().parsedFilter();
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
    // A button that is down has the colour of the accent.
    chip->setAutoRaise(true);
    chip->setCheckable(true);
    chip->setChecked(true);
    chip->setFixedHeight(m_edit->sizeHint().height());
    connect(chip, &QToolButton::clicked, this, remove);
    m_chips->addWidget(chip);
}

void FilterBar::refreshChips()
{
    while (const std::unique_ptr<QLayoutItem> item{m_chips->takeAt(0)}) {
        item->widget()->hide();
        item->widget()->deleteLater();
    }
    const Filter filter = m_session.workspace().parsedFilter();
    for (size_t index = 0; index < std::min(filter.terms.size(), kMostChips); ++index) {
        const size_t count = index + 1 == kMostChips ? filter.terms.size() - index : 1;
        addChip(count > 1 ? tr("%1 more terms").arg(count) : shown(filter.terms[index].text),
                [this, rest = filter, index, count]() mutable {
                    rest.terms.erase(rest.terms.begin() + static_cast<ptrdiff_t>(index),
                                     rest.terms.begin() + static_cast<ptrdiff_t>(index + count));
                    m_session.setFilter(rest.text());
                });
    }
    if (m_session.workspace().selectedRange) {
        addChip(rangeInWords(m_session.workspace()), [this] {
            m_session.edit([](Workspace& workspace) {
                workspace.selectedRange.reset();
                workspace.selectedLanes.clear();
            });
        });
    }
    m_edit->setPlaceholderText(
        m_chips->count() == 0 ? tr("Filter:  task:NAME   cpu:1   event:irq_*   next_prio < 100   -task:NAME")
                              : tr("and…"));
    refreshCount();
    refreshMarkers();
}

void FilterBar::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange) {
        refreshMarkers();
        refreshError();
    }
    QWidget::changeEvent(event);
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
    m_onlyThese->setVisible(hasLanesToHide(m_session));
    const auto& [a, b] = m_session.workspace().markers;
    const auto name = [](size_t index) {
        return QString("<b style='color:%1'>%2</b>")
            .arg(Theme::current().markers[index].name(), index ? "B" : "A");
    };
    m_markers->setText("&nbsp;" + name(0) + "–" + name(1) + "&nbsp; " +
                       (a && b ? "<b>" + shown(formatDuration(std::chrono::abs(*b - *a))) + "</b>"
                        : a    ? tr("Shift+click sets B")
                               : tr("click sets A")));
    m_markers->setMinimumWidth(fontMetrics().horizontalAdvance(" A–B  " + tr("Shift+click sets B")) + 6);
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
