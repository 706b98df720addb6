#include "widgets/panels/record/record_form.h"

#include "widgets/common/theme.h"

#include <QEvent>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPainter>
#include <QToolButton>

#include <span>

namespace tracefin {
namespace {

/// An outline over a field that is wrong.
class ProblemMark final : public QWidget {
public:
    explicit ProblemMark(QWidget* field) : QWidget(field)
    {
        setObjectName("problemMark");
        setAttribute(Qt::WA_TransparentForMouseEvents);
        field->installEventFilter(this);
        hide();
    }

protected:
    bool eventFilter(QObject* /*field*/, QEvent* event) override
    {
        if (event->type() == QEvent::Resize)
            setGeometry(parentWidget()->rect());
        return false;
    }

    void paintEvent(QPaintEvent* /*event*/) override
    {
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(QPen(Theme::current().alarm, 2));
        painter.drawRoundedRect(rect().adjusted(1, 1, -1, -1), 3, 3);
    }
};

QLabel* labelFor(QWidget* field, const QString& text)
{
    auto* label = new QLabel(text);
    label->setBuddy(field);
    field->setAccessibleName(QString(text).remove('&').remove(':'));
    return label;
}

} // namespace

RecordForm::Values RecordForm::values() const
{
    Values values;
    for (const Field& field : m_fields)
        values[field.key] = field.read();
    return values;
}

void RecordForm::setValues(const Values& values)
{
    m_isFilling = true;
    for (const Field& field : m_fields)
        field.write(values.value(field.key, field.initial));
    m_isFilling = false;
    refresh();
}

bool RecordForm::holds(const Values& values) const
{
    return std::ranges::all_of(
        m_fields, [&](const Field& field) { return field.read() == values.value(field.key, field.initial); });
}

const RecordForm::Field* RecordForm::fieldToMend(const QStringList& keys) const
{
    const Field* found = nullptr;
    for (const Field& field : m_fields) {
        const bool isAsked = keys.isEmpty() || keys.contains(field.key);
        if (isAsked && !field.widget->accessibleDescription().isEmpty() &&
            (!found || field.widget->hasFocus()))
            found = &field;
    }
    return found;
}

QString RecordForm::problem() const
{
    const Field* field = fieldToMend();
    return field ? tr("%1: %2.").arg(field->widget->accessibleName(), field->widget->accessibleDescription())
                 : QString();
}

bool RecordForm::focusProblem(const QStringList& keys)
{
    // A folder may have been made, or a program built, since the last key.
    refresh();
    const Field* field = fieldToMend(keys);
    if (field)
        field->widget->setFocus();
    return field;
}

void RecordForm::addField(Field field)
{
    new ProblemMark(field.widget);
    m_fields.push_back(std::move(field));
}

QLineEdit* RecordForm::addLine(const QString& key, const QString& hint, const Check& check,
                               const QString& initial)
{
    auto* line = new QLineEdit;
    line->setPlaceholderText(hint);
    const auto write = [line](const QString& text) {
        line->setText(text);
        line->setCursorPosition(0);
    };
    addField({key, line, [line] { return line->text(); }, write, check, initial});
    connect(line, &QLineEdit::textChanged, this, &RecordForm::refresh);
    return line;
}

void RecordForm::addRow(QFormLayout& rows, const std::vector<std::pair<QString, QWidget*>>& fields)
{
    auto* row = new QHBoxLayout;
    row->addWidget(fields.front().second, 1);
    for (const auto& [text, widget] : std::span(fields).subspan(1)) {
        QLabel* label = labelFor(widget, text);
        label->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
        label->setMinimumWidth(label->fontMetrics().averageCharWidth() * 11);
        widget->setFixedWidth(widget->fontMetrics().averageCharWidth() * 14);
        row->addWidget(label);
        row->addWidget(widget);
    }
    rows.addRow(labelFor(fields.front().second, fields.front().first), row);
}

void RecordForm::addHeading(QFormLayout& rows, const QString& text)
{
    auto* heading = new QLabel(text);
    heading->setFont(emboldened(heading->font()));
    heading->setContentsMargins(0, rows.rowCount() > 0 ? 4 : 0, 0, 0);
    heading->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
    rows.addRow(heading);
}

void RecordForm::addPathRow(QFormLayout& rows, const QString& label, QLineEdit* line,
                            const std::function<QString()>& ask)
{
    auto* button = new QToolButton;
    auto* row = new QHBoxLayout;
    row->addWidget(line);
    row->addWidget(button);
    rows.addRow(labelFor(line, label), row);
    button->setText("…");
    button->setToolTip(tr("Browse"));
    button->setAccessibleName(tr("Browse for %1").arg(line->accessibleName()));
    connect(button, &QToolButton::clicked, line, [line, ask] {
        if (const QString path = ask(); !path.isEmpty())
            line->setText(path);
    });
}

const RecordForm::Field& RecordForm::field(const QString& key) const
{
    return *std::ranges::find(m_fields, key, &Field::key);
}

QString RecordForm::value(const QString& key) const
{
    return m_idleKeys.contains(key) ? QString() : field(key).read().trimmed();
}

void RecordForm::setApplies(const QString& key, bool applies)
{
    m_idleKeys.removeAll(key);
    if (!applies)
        m_idleKeys << key;
    for (QLabel* label : findChildren<QLabel*>()) {
        if (label->buddy() == field(key).widget)
            label->setEnabled(applies);
    }
}

void RecordForm::refresh()
{
    if (m_isFilling)
        return;
    follow();
    for (const Field& field : m_fields) {
        const QString text = value(field.key);
        const bool isChecked = field.check && !(text.isEmpty() && field.initial.isEmpty());
        const QString problem = isChecked ? field.check(text) : QString();
        field.widget->setAccessibleDescription(problem);
        field.widget->setToolTip(problem.isEmpty() ? QString() : "<qt>" + problem.toHtmlEscaped());
        auto* mark = field.widget->findChild<QWidget*>("problemMark", Qt::FindDirectChildrenOnly);
        mark->setVisible(!problem.isEmpty());
        mark->raise();
    }
    Q_EMIT changed();
}

} // namespace tracefin
