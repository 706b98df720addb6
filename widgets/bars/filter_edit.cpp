#include "widgets/bars/filter_edit.h"

#include "widgets/common/theme.h"

#include <QAbstractItemView>
#include <QCompleter>
#include <QKeyEvent>
#include <QPainter>
#include <QRegularExpression>
#include <QStringListModel>

namespace tracefin {

FilterEdit::FilterEdit(QWidget* parent)
    : QLineEdit(parent), m_words(new QStringListModel(this)), m_completer(new QCompleter(m_words, this))
{
    setAccessibleName(tr("Filter"));
    setFrame(false);
    m_completer->setWidget(this);
    m_completer->setFilterMode(Qt::MatchContains);
    m_completer->setCaseSensitivity(Qt::CaseInsensitive);
    connect(m_completer, qOverload<const QString&>(&QCompleter::activated), this,
            [this](const QString& word) {
                const int start = wordStart();
                setSelection(start, cursorPosition() - start);
                insert(word);
                m_completer->popup()->hide();
            });
    connect(this, &QLineEdit::textChanged, this, [this] { setError({}); });
    connect(this, &QLineEdit::textEdited, this, &FilterEdit::offerCompletions);
}

void FilterEdit::setVocabulary(std::function<QStringList()> source)
{
    m_source = std::move(source);
    m_words->setStringList({});
}

int FilterEdit::wordStart() const
{
    static const QRegularExpression lastWord(R"([^\s()!&|=<>~-][^\s()!&|=<>~]*$)");
    const auto match = lastWord.match(text().left(cursorPosition()));
    return match.hasMatch() ? static_cast<int>(match.capturedStart()) : cursorPosition();
}

void FilterEdit::offerCompletions()
{
    if (m_words->rowCount() == 0 && m_source)
        m_words->setStringList(m_source());
    const QString word = text().mid(wordStart(), cursorPosition() - wordStart());
    const QString before = text().left(wordStart()).trimmed();
    m_completer->setCompletionPrefix(word);
    const bool isValue = !before.isEmpty() && QString("=<>~").contains(before.back());
    if (word.isEmpty() || isValue || m_completer->completionCount() == 0 ||
        (m_completer->completionCount() == 1 && m_completer->currentCompletion() == word))
        return m_completer->popup()->hide();
    m_completer->complete(
        QRect(cursorRect().left() - fontMetrics().horizontalAdvance(word), 0, 320, height()));
}

void FilterEdit::setError(std::optional<FilterError> error)
{
    m_error = std::move(error);
    update();
    Q_EMIT errorChanged();
}

std::pair<int, int> FilterEdit::errorSpan() const
{
    const QByteArray bytes = text().toUtf8();
    const auto characters = [&](size_t count) {
        return static_cast<int>(QString::fromUtf8(bytes.left(static_cast<qsizetype>(count))).size());
    };
    return {characters(m_error->position), characters(m_error->position + m_error->length)};
}

void FilterEdit::acceptSuggestion()
{
    if (!m_error || m_error->suggestion.empty())
        return;
    const auto [start, end] = errorSpan();
    setText(text().replace(start, end - start, QString::fromStdString(m_error->suggestion)));
}

bool FilterEdit::event(QEvent* event)
{
    // With nothing typed, undo is for the window's history.
    if (const auto* key =
            event->type() == QEvent::ShortcutOverride ? static_cast<QKeyEvent*>(event) : nullptr;
        key && text().isEmpty() && (key->matches(QKeySequence::Undo) || key->matches(QKeySequence::Redo)))
        return false;
    if (event->type() == QEvent::KeyPress && static_cast<QKeyEvent*>(event)->key() == Qt::Key_Tab) {
        if (const QModelIndex chosen = m_completer->popup()->currentIndex();
            m_completer->popup()->isVisible()) {
            Q_EMIT m_completer->activated(chosen.isValid() ? chosen.data().toString()
                                                           : m_completer->currentCompletion());
            return true;
        }
        if (m_error && !m_error->suggestion.empty()) {
            acceptSuggestion();
            return true;
        }
    }
    return QLineEdit::event(event);
}

void FilterEdit::keyPressEvent(QKeyEvent* event)
{
    const bool isEnter = event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter;
    if (isEnter && m_completer->popup()->isVisible() && m_completer->popup()->currentIndex().isValid())
        return event->ignore(); // The completer takes it.
    if (isEnter)
        m_completer->popup()->hide();
    if (event->key() == Qt::Key_Backspace && text().isEmpty())
        Q_EMIT backspacedOut();
    else
        QLineEdit::keyPressEvent(event);
}

void FilterEdit::paintEvent(QPaintEvent* event)
{
    QLineEdit::paintEvent(event);
    if (!m_error)
        return;
    const auto [start, end] = errorSpan();
    const auto advance = [&](int count) { return fontMetrics().horizontalAdvance(text(), count); };
    const int origin = cursorRect().center().x() + 1 - advance(cursorPosition());
    QPolygonF wave;
    for (int x = origin + advance(start); x <= std::max(origin + advance(end), origin + advance(start) + 8);
         x += 2)
        wave << QPointF(x, cursorRect().bottom() - (wave.size() % 2 ? 0.5 : -1.5));
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(Theme::current().alarm, 1.2));
    painter.drawPolyline(wave);
}

} // namespace tracefin
