#pragma once

#include "model/filter/expression.h"

#include <QLineEdit>

class QCompleter;
class QStringListModel;

namespace tracefin {

/// A line for typing filter terms. It completes the word at the cursor, and underlines a mistake.
class FilterEdit : public QLineEdit {
    Q_OBJECT

public:
    explicit FilterEdit(QWidget* parent = nullptr);

    /// Asked when the user first types, since it reads every field of the trace.
    void setVocabulary(std::function<QStringList()> source);
    void setError(std::optional<FilterError> error);
    const std::optional<FilterError>& error() const { return m_error; }
    void acceptSuggestion();

Q_SIGNALS:
    void errorChanged();
    void backspacedOut();

protected:
    bool event(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    int wordStart() const;
    void offerCompletions();
    /// Where the error lies in the text, in characters rather than bytes.
    std::pair<int, int> errorSpan() const;

    std::function<QStringList()> m_source;
    QStringListModel* m_words;
    QCompleter* m_completer;
    std::optional<FilterError> m_error;
};

} // namespace tracefin
