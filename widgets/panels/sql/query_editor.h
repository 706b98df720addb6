#pragma once

#include <QAbstractItemView>
#include <QCompleter>
#include <QKeyEvent>
#include <QPlainTextEdit>
#include <QStringListModel>

namespace tracefin {

/// Completes names as they are typed, and on Ctrl+Space. Ctrl+Enter asks for the query to be run.
class QueryEditor : public QPlainTextEdit {
public:
    explicit QueryEditor(std::function<void()> run) : m_run(std::move(run))
    {
        setTabChangesFocus(true);
        m_completer->setWidget(this);
        m_completer->setCaseSensitivity(Qt::CaseInsensitive);
        connect(m_completer, qOverload<const QString&>(&QCompleter::activated), this,
                [this](const QString& word) {
                    QTextCursor cursor = textCursor();
                    cursor.movePosition(QTextCursor::Left, QTextCursor::KeepAnchor,
                                        static_cast<int>(wordSoFar().size()));
                    cursor.insertText(word);
                });
    }

    void setWords(QStringList words)
    {
        words.sort();
        words.removeDuplicates();
        m_words->setStringList(words);
    }

protected:
    bool focusNextPrevChild(bool next) override
    {
        return !m_completer->popup()->isVisible() && QPlainTextEdit::focusNextPrevChild(next);
    }

    void keyPressEvent(QKeyEvent* event) override
    {
        const bool isEnter = event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter;
        const bool hasControl = event->modifiers().testFlag(Qt::ControlModifier);
        if (isEnter && hasControl) {
            m_completer->popup()->hide();
            return m_run();
        }
        if (m_completer->popup()->isVisible() &&
            (isEnter || event->key() == Qt::Key_Tab || event->key() == Qt::Key_Escape))
            return event->ignore(); // These are the completer's.
        const bool isAsked = hasControl && event->key() == Qt::Key_Space;
        if (!isAsked)
            QPlainTextEdit::keyPressEvent(event);
        offerWords(isAsked || (!hasControl && !event->text().isEmpty() && wordSoFar().size() >= 2));
    }

private:
    QString wordSoFar() const
    {
        const QString before = toPlainText().left(textCursor().position());
        const auto isOutside = [](QChar c) { return !c.isLetterOrNumber() && c != '_'; };
        return before.right(std::find_if(before.rbegin(), before.rend(), isOutside) - before.rbegin());
    }

    void offerWords(bool isWanted)
    {
        constexpr int kPopupWidth = 260;
        m_completer->setCompletionPrefix(wordSoFar());
        if (!isWanted || m_words->stringList().contains(wordSoFar(), Qt::CaseInsensitive))
            return m_completer->popup()->hide();
        m_completer->complete(QRect(cursorRect().topLeft(), QSize(kPopupWidth, cursorRect().height())));
        m_completer->popup()->setCurrentIndex(m_completer->completionModel()->index(0, 0));
    }

    std::function<void()> m_run;
    QStringListModel* m_words = new QStringListModel(this);
    QCompleter* m_completer = new QCompleter(m_words, this);
};

} // namespace tracefin
