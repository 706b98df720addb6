// "Plot" and "Pair" in the context menu of an event.

#include "model/base/failure.h"
#include "model/base/file.h"
#include "model/base/text.h"
#include "model/query/vocabulary.h"
#include "model/rules/draft.h"
#include "model/rules/extensions.h"
#include "model/rules/rule_plugin.h"
#include "widgets/common/theme.h"
#include "widgets/panel.h"
#include "widgets/session/session.h"

#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QDir>
#include <QFormLayout>
#include <QLabel>
#include <QMenuBar>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QPushButton>

#include <fmt/format.h>

namespace tracefin {
namespace {

using namespace rules;

/// What is shown, and what it stands for.
using Options = std::vector<std::pair<QString, std::string>>;

/// A few choices, above the rule that they make, which can be edited too.
class RuleDialog : public QDialog {
public:
    /// The new rules' tables must not clash with those of `others`.
    RuleDialog(const QString& title, std::vector<Plugin> others, QWidget* parent);

    QComboBox* addChoice(const QString& label, const Options& options, const std::string& chosen);
    static void setOptions(QComboBox& box, const Options& options, const std::string& chosen);
    static std::string choiceOf(const QComboBox& box);
    /// It is asked now, and whenever a choice changes.
    void setDraft(std::function<Rule()> draft);

    /// `path` is empty unless they were saved.
    std::function<void(const std::vector<Rule>& rules, const QString& path)> confirmed;

private:
    void redraft();
    void check();
    void confirm(const QString& path);
    void save();

    std::vector<Plugin> m_others;
    std::function<Rule()> m_draft;
    /// Empty while the text is wrong.
    std::vector<Rule> m_rules;
    QFormLayout* m_form;
    QPlainTextEdit* m_text;
    QLabel* m_problem;
    QPushButton* m_show = nullptr;
    QPushButton* m_save = nullptr;
};

RuleDialog::RuleDialog(const QString& title, std::vector<Plugin> others, QWidget* parent)
    : QDialog(parent),
      m_others(std::move(others)),
      m_form(new QFormLayout),
      m_text(new QPlainTextEdit),
      m_problem(new QLabel)
{
    setWindowTitle(title);
    setAttribute(Qt::WA_DeleteOnClose);
    m_text->setAccessibleName(tr("Rule"));
    m_text->setFont(fixedFont());
    m_text->setTabChangesFocus(true);
    m_text->setLineWrapMode(QPlainTextEdit::NoWrap);
    m_problem->setAccessibleName(tr("Problem"));
    m_problem->setTextFormat(Qt::PlainText);
    m_problem->setWordWrap(true);
    m_problem->setStyleSheet("color: " + Theme::current().alarm.name());

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    m_show = buttons->addButton(tr("S&how"), QDialogButtonBox::AcceptRole);
    m_save = buttons->addButton(tr("&Save and Show"), QDialogButtonBox::ActionRole);
    m_save->setToolTip(
        tr("Keeps the rule in %1, for every trace and command.").arg(escaped(userRuleFolder())));

    auto* layout = new QVBoxLayout(this);
    layout->addLayout(m_form);
    layout->addSpacing(6);
    layout->addWidget(new QLabel(tr("The rule. Edit it to add a filter, a unit or a scale:")));
    for (QWidget* each : std::initializer_list<QWidget*>{m_text, m_problem, buttons})
        layout->addWidget(each);
    m_show->setDefault(true);
    resize(640, 440);

    connect(m_text, &QPlainTextEdit::textChanged, this, &RuleDialog::check);
    connect(m_show, &QPushButton::clicked, this, [this] { confirm({}); });
    connect(m_save, &QPushButton::clicked, this, &RuleDialog::save);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
}

QComboBox* RuleDialog::addChoice(const QString& label, const Options& options, const std::string& chosen)
{
    auto* box = new QComboBox;
    box->setAccessibleName(QString(label).remove('&'));
    setOptions(*box, options, chosen);
    m_form->addRow(label, box);
    if (m_form->rowCount() == 1)
        box->setFocus();
    else
        setTabOrder(m_form->itemAt(m_form->rowCount() - 2, QFormLayout::FieldRole)->widget(), box);
    setTabOrder(box, m_text);
    connect(box, &QComboBox::currentIndexChanged, this, &RuleDialog::redraft);
    return box;
}

void RuleDialog::setOptions(QComboBox& box, const Options& options, const std::string& chosen)
{
    box.clear();
    for (const auto& [text, value] : options)
        box.addItem(text, QByteArray::fromStdString(value));
    box.setCurrentIndex(std::max(box.findData(QByteArray::fromStdString(chosen)), 0));
}

std::string RuleDialog::choiceOf(const QComboBox& box)
{
    return box.currentData().toByteArray().toStdString();
}

void RuleDialog::setDraft(std::function<Rule()> draft)
{
    m_draft = std::move(draft);
    redraft();
}

void RuleDialog::redraft()
{
    if (m_draft)
        m_text->setPlainText(QString::fromStdString(ruleText(m_draft())));
}

void RuleDialog::check()
{
    m_problem->clear();
    try {
        m_rules = parseRules(m_text->toPlainText().toStdString(), "line").rules;
        for (const Rule& rule : m_rules)
            pluginOf(rule, Strictness::Silent, m_others);
    } catch (const Failure& failure) {
        m_rules.clear();
        m_problem->setText(shown(failure.what()).replace(0, qsizetype{sizeof "line"}, tr("Line ")));
    }
    m_problem->setVisible(!m_problem->text().isEmpty());
    m_show->setEnabled(!m_rules.empty());
    m_save->setEnabled(!m_rules.empty() && !userRuleFolder().empty());
}

void RuleDialog::confirm(const QString& path)
{
    for (Rule& rule : m_rules)
        rule.file = path.isEmpty() ? "new rule" : path.toStdString();
    confirmed(m_rules, path);
    accept();
}

void RuleDialog::save()
{
    const QDir folder(QString::fromStdString(userRuleFolder()));
    const QString path = folder.filePath(QString::fromStdString(m_rules.front().name) + ".toml");
    if (QFile::exists(path) &&
        QMessageBox::question(this, windowTitle(),
                              tr("Replace the saved rule %1?").arg(shown(m_rules.front().name))) !=
            QMessageBox::Yes)
        return;
    folder.mkpath(".");
    const auto saved = attempt(path.toStdString(),
                               [&] { replaceFile(path.toStdString(), m_text->toPlainText().toStdString()); });
    if (saved)
        return confirm(path);
    m_problem->setText(shown(saved.error()));
    m_problem->show();
}

Options optionsOf(const std::vector<std::string>& names, Options first = {})
{
    for (const std::string& name : names)
        first.emplace_back(shown(name), name);
    return first;
}

Options fieldOptions(const EventType& type, Options first)
{
    for (const Field& field : type.fields())
        first.emplace_back(shown(field.name), field.name);
    return first;
}

Options commonOptions(const QString& nothing)
{
    return {
        {nothing, ""}, {RuleDialog::tr("the CPU"), "common_cpu"}, {RuleDialog::tr("the task"), "common_pid"}};
}

/// A key of several fields is one option, with commas.
void offerKeys(QComboBox& box, const EventType& type, const std::vector<std::string>& likely)
{
    const std::string chosen = fmt::format("{}", fmt::join(likely, ","));
    Options options = fieldOptions(type, commonOptions(RuleDialog::tr("none: the next event ends it")));
    if (likely.size() > 1)
        options.emplace_back(shown(chosen).replace(",", " and ").replace("common_cpu", options[1].first),
                             chosen);
    RuleDialog::setOptions(box, options, chosen);
}

Trigger triggerOf(const std::string& event, const QComboBox& keyBox)
{
    Trigger trigger{{event}};
    const std::string key = RuleDialog::choiceOf(keyBox);
    for (std::string_view rest = key; !rest.empty();)
        trigger.key.emplace_back(takeUntil(rest, ','));
    return trigger;
}

class RuleMaker final : public QObject {
public:
    RuleMaker(QWidget& window, Session& session) : QObject(&window), m_window(window), m_session(session)
    {
        connect(&session, &Session::eventMenuOpening, this, &RuleMaker::extendMenu);
        connect(&session, &Session::tracesChanged, this, &RuleMaker::showOutcome);
        connect(&session, &Session::tracesChanged, this, &RuleMaker::applySaved, Qt::QueuedConnection);
    }

private:
    /// It keeps `type` alive, even if another trace opens meanwhile.
    struct Subject {
        std::shared_ptr<const Document> document;
        const EventType* type;
    };

    void extendMenu(QMenu* menu, const EventRef& event, const std::string& field)
    {
        const auto document = m_session.traces()[event.part].document;
        const EventHandle example = m_session.rows().events().read(event);
        const Subject subject{document, &document->trace().schema()[example->type]};
        const auto numbers = numericFields(*subject.type, *example);
        const QString plot = std::ranges::count(numbers, field) > 0
                                 ? RuleDialog::tr("Plot %1…").arg(menuText(field))
                                 : RuleDialog::tr("Plot a Field…");
        menu->addAction(plot, this, [=, this] { askToPlot(subject, numbers, field); })
            ->setEnabled(!numbers.empty());
        menu->addAction(RuleDialog::tr("Pair with Another Event…"), this, [=, this] { askToPair(subject); });
    }

    RuleDialog* makeDialog(const QString& title, const Subject& subject)
    {
        auto* dialog =
            new RuleDialog(title.arg(shown(subject.type->name())), subject.document->plugins(), &m_window);
        dialog->confirmed = std::bind_front(&RuleMaker::run, this);
        return dialog;
    }

    static QComboBox* addSplit(RuleDialog& dialog, const EventType& type)
    {
        return dialog.addChoice(RuleDialog::tr("Split &by"),
                                fieldOptions(type, commonOptions(RuleDialog::tr("nothing"))), "");
    }

    void askToPlot(const Subject& subject, const std::vector<std::string>& numbers,
                   const std::string& clicked)
    {
        RuleDialog* dialog = makeDialog(RuleDialog::tr("Plot a Field of %1"), subject);
        const QComboBox* field = dialog->addChoice(RuleDialog::tr("&Field"), optionsOf(numbers), clicked);
        const QComboBox* split = addSplit(*dialog, *subject.type);
        dialog->setDraft([=] {
            return plotRule(*subject.type, RuleDialog::choiceOf(*field), RuleDialog::choiceOf(*split));
        });
        dialog->open();
    }

    void askToPair(const Subject& subject)
    {
        const Trace& trace = subject.document->trace();
        const EventType& start = *subject.type;
        auto names = eventNames(trace);
        std::ranges::sort(names);
        RuleDialog* dialog = makeDialog(RuleDialog::tr("Pair %1 with Another Event"), subject);
        QComboBox* end =
            dialog->addChoice(RuleDialog::tr("&Ends at"), optionsOf(names), likelyEnd(trace, start));
        QComboBox* startKey = dialog->addChoice(RuleDialog::tr("&Key of the start"), {}, "");
        QComboBox* endKey = dialog->addChoice(RuleDialog::tr("Key of the e&nd"), {}, "");
        const QComboBox* label = dialog->addChoice(
            RuleDialog::tr("&Label"), fieldOptions(start, {{RuleDialog::tr("the event's name"), ""}}), "");
        const QComboBox* split = addSplit(*dialog, start);

        const auto suggestKeys = [=] {
            const EventType* found = subject.document->trace().schema().find(RuleDialog::choiceOf(*end));
            const EventType& last = found ? *found : *subject.type;
            const auto keys = likelyKeys(*subject.type, last);
            offerKeys(*startKey, *subject.type, keys.first);
            offerKeys(*endKey, last, keys.second);
        };
        suggestKeys();
        connect(end, &QComboBox::currentIndexChanged, dialog, suggestKeys);
        connect(startKey, &QComboBox::activated, dialog, [=] {
            if (const int same = endKey->findData(startKey->currentData()); same >= 0)
                endKey->setCurrentIndex(same);
        });
        dialog->setDraft([=] {
            return pairRule(triggerOf(subject.type->name(), *startKey),
                            triggerOf(RuleDialog::choiceOf(*end), *endKey), RuleDialog::choiceOf(*label),
                            RuleDialog::choiceOf(*split));
        });
        dialog->open();
    }

    void run(const std::vector<Rule>& rules, const QString& path)
    {
        for (const Rule& rule : rules) {
            for (const OpenTrace& trace : m_session.traces())
                trace.document->addPlugin(pluginOf(rule, Strictness::Events, {}));
            if (!path.isEmpty())
                m_saved[rule.name] = pluginOf(rule, Strictness::Fields, {});
        }
        m_awaited = rules.front().name;
        m_known.clear();
        for (const OpenTrace& trace : m_session.traces())
            m_known.insert(trace.document);
        m_session.reanalyse();
    }

    /// Scrolls to the new lane, or says why there is none.
    void showOutcome()
    {
        const std::string rule = std::exchange(m_awaited, {});
        if (rule.empty())
            return;
        for (const Document* document : m_session.documents()) {
            for (const std::string& warning : document->warnings()) {
                if (const auto reason = after(warning, "rule " + rule + ": "); !reason.empty())
                    Q_EMIT m_session.noticed(
                        RuleDialog::tr("The rule %1: %2").arg(shown(rule), shown(reason)));
            }
        }
        const auto lane = std::ranges::find_if(m_session.lanes(), [&](const ShownLane& each) {
            return (each.key.id + "/").find("rule/" + rule + "/") != std::string::npos;
        });
        if (lane != m_session.lanes().end())
            Q_EMIT m_session.laneWanted(LaneKey(lane->key));
    }

    /// The folder is read when the program starts, so traces that open later lack what was saved since.
    void applySaved()
    {
        bool isAnyNew = false;
        for (const OpenTrace& trace : m_session.traces()) {
            if (m_saved.empty() || trace.isPreview || !m_known.insert(trace.document).second)
                continue;
            for (const auto& [name, plugin] : m_saved)
                trace.document->addPlugin(plugin);
            isAnyNew = true;
        }
        if (isAnyNew)
            m_session.reanalyse();
    }

    QWidget& m_window;
    Session& m_session;
    std::map<std::string, Plugin> m_saved;
    /// The documents that have all of those.
    std::set<std::weak_ptr<Document>, std::owner_less<>> m_known;
    std::string m_awaited;
};

} // namespace

PanelType rulesPanel()
{
    return {.install = [](QMenuBar& menus, Session& session) { new RuleMaker(*menus.window(), session); }};
}

} // namespace tracefin
