#pragma once

#include <QMap>
#include <QWidget>

#include <functional>

class QFormLayout;
class QLineEdit;

namespace tracefin {

/// Fields whose values are texts with a key each. Those that are wrong are marked as they are typed.
class RecordForm : public QWidget {
    Q_OBJECT

public:
    /// Settings and profiles store these, so a key never changes its meaning.
    using Values = QMap<QString, QString>;
    /// Says what is wrong with a text, or nothing.
    using Check = std::function<QString(const QString&)>;

    Values values() const;
    /// A field that has no value here gets its default.
    void setValues(const Values& values);
    /// Whether setValues() would change nothing.
    bool holds(const Values& values) const;
    /// What is wrong with the field that has the focus, or else with the first that is marked.
    QString problem() const;
    /// Returns false if no field is marked, or none of those with these keys.
    bool focusProblem(const QStringList& keys = {});

Q_SIGNALS:
    void changed();

protected:
    struct Field {
        QString key;
        QWidget* widget;
        std::function<QString()> read;
        std::function<void(const QString&)> write;
        /// Unlike the others, a field with a default is checked when it is empty too.
        Check check;
        QString initial;
    };

    /// The widget's accessible name heads its problems. Call refresh() when its value changes.
    void addField(Field field);
    QLineEdit* addLine(const QString& key, const QString& hint, const Check& check = {},
                       const QString& initial = {});
    /// Puts labelled fields side by side. The first gets the spare room.
    static void addRow(QFormLayout& rows, const std::vector<std::pair<QString, QWidget*>>& fields);
    static void addHeading(QFormLayout& rows, const QString& text);
    /// A row whose button fills the line with what `ask` gives, unless that is empty.
    static void addPathRow(QFormLayout& rows, const QString& label, QLineEdit* line,
                           const std::function<QString()>& ask);

    /// Without blanks around it. Empty while the field does not apply.
    QString value(const QString& key) const;
    /// Only the label turns grey. After a click on a disabled field, keys would land in another.
    void setApplies(const QString& key, bool applies);
    void refresh();
    /// Called at each change, before the checks.
    virtual void follow() {}

private:
    const Field& field(const QString& key) const;
    const Field* fieldToMend(const QStringList& keys = {}) const;

    std::vector<Field> m_fields;
    QStringList m_idleKeys;
    bool m_isFilling = false;
};

} // namespace tracefin
