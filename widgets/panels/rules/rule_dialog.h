#pragma once

#include "model/plugin/plugin.h"
#include "model/rules/rule.h"
#include "widgets/common/background.h"

#include <QDialog>

class QComboBox;
class QFormLayout;
class QLabel;
class QPlainTextEdit;

namespace tracefin {

/// A few choices, above the rule that they make, which can be edited too.
class RuleDialog : public QDialog {
public:
    /// What is shown, and what it stands for.
    using Options = std::vector<std::pair<QString, std::string>>;

    /// The new rules' tables must not clash with those of `others`.
    RuleDialog(const QString& title, std::vector<Plugin> others, QWidget* parent);

    QComboBox* addChoice(const QString& label, const Options& options, const std::string& chosen);
    static void setOptions(QComboBox& box, const Options& options, const std::string& chosen);
    static std::string choiceOf(const QComboBox& box);
    /// It is asked now, and whenever a choice changes.
    void setDraft(std::function<rules::Rule()> draft);
    /// From now on, says under the choices what each span rule would find.
    void countPairsIn(std::shared_ptr<const Document> document);

    /// `path` is empty unless they were saved.
    std::function<void(const std::vector<rules::Rule>& rules, const QString& path)> confirmed;

private:
    void redraft();
    void check();
    void countPairs();
    void confirm(const QString& path);
    void save();

    std::vector<Plugin> m_others;
    std::function<rules::Rule()> m_draft;
    /// Empty while the text is wrong.
    std::vector<rules::Rule> m_rules;
    QFormLayout* m_form;
    QPlainTextEdit* m_text;
    QLabel* m_problem;
    QPushButton* m_show = nullptr;
    QPushButton* m_save = nullptr;
    std::shared_ptr<const Document> m_document;
    QLabel* m_matches = nullptr;
    Background m_counting;
};

} // namespace tracefin
