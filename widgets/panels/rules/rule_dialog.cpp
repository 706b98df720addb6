#include "widgets/panels/rules/rule_dialog.h"

#include "model/base/failure.h"
#include "model/base/file.h"
#include "model/open/extensions.h"
#include "model/rules/draft.h"
#include "model/rules/rule_plugin.h"
#include "widgets/common/theme.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QDir>
#include <QFormLayout>
#include <QLabel>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QPushButton>

namespace tracefin {

using namespace rules;

RuleDialog::RuleDialog(const QString& title, std::vector<Plugin> others, QWidget* parent)
    : QDialog(parent),
      m_others(std::move(others)),
      m_form(new QFormLayout),
      m_text(new QPlainTextEdit),
      m_problem(new QLabel),
      m_counting(tr("Counting matches"), [this](const QString& message) { m_matches->setText(message); })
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

void RuleDialog::countPairsIn(std::shared_ptr<const Document> document)
{
    m_document = std::move(document);
    m_matches = new QLabel;
    m_matches->setAccessibleName(tr("Matches"));
    m_matches->setTextFormat(Qt::PlainText);
    m_matches->setWordWrap(true);
    m_form->addRow(tr("Matches"), m_matches);
}

void RuleDialog::countPairs()
{
    m_counting.cancel();
    const auto rule = std::ranges::find(m_rules, Rule::Kind::Span, &Rule::kind);
    m_matches->setText(rule == m_rules.end() ? QString() : tr("Counting…"));
    if (rule != m_rules.end())
        m_counting.run([document = m_document, rule = *rule](
                           Progress& progress) { return describePairs(*document, rule, progress); },
                       [this](const std::string& text) { m_matches->setText(shown(text)); });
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
    if (m_matches)
        countPairs();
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

} // namespace tracefin
