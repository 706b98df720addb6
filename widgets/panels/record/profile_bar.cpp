#include "widgets/panels/record/profile_bar.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QInputDialog>
#include <QLabel>
#include <QMessageBox>
#include <QPushButton>

namespace tracefin {

ProfileBar::ProfileBar(const QString& kind, RecordForm& form, std::function<void(const QString&)> complain)
    : m_file(kind),
      m_form(form),
      m_complain(std::move(complain)),
      m_names(new QComboBox),
      m_delete(new QPushButton(tr("Delete")))
{
    auto* label = new QLabel(tr("Pro&file:"));
    auto* saveAs = new QPushButton(tr("Save…"));
    label->setBuddy(m_names);
    m_names->setAccessibleName(tr("Profile"));
    m_names->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_names->setMinimumContentsLength(28);
    saveAs->setAccessibleName(tr("Save the profile"));
    saveAs->setToolTip(tr("Keep all these fields under a name"));
    saveAs->setAutoDefault(false);
    m_delete->setAccessibleName(tr("Delete the profile"));
    m_delete->setToolTip(tr("Forget the profile. The fields stay as they are"));
    m_delete->setAutoDefault(false);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    for (QWidget* widget : std::initializer_list<QWidget*>{label, m_names, saveAs, m_delete})
        row->addWidget(widget);
    row->addStretch();

    connect(m_names, &QComboBox::activated, this, [this](int index) {
        m_origin = m_names->itemData(index).toString();
        m_form.setValues(m_profiles.value(m_origin));
    });
    connect(saveAs, &QPushButton::clicked, this, &ProfileBar::save);
    connect(m_delete, &QPushButton::clicked, this, [this] { store(m_names->currentText(), std::nullopt); });
    connect(&m_form, &RecordForm::changed, this, &ProfileBar::followForm);
    reload();
}

void ProfileBar::reload()
{
    const auto profiles = m_file.read();
    if (!profiles)
        m_complain(profiles.error());
    m_profiles = profiles.value_or(ProfileFile::Profiles());
    m_names->clear();
    m_names->addItem(tr("Defaults"));
    for (const QString& name : m_profiles.keys())
        m_names->addItem(name, name);
    followForm();
}

void ProfileBar::followForm()
{
    int shown = -1;
    for (int index = 0; index < m_names->count(); ++index) {
        const QString name = m_names->itemData(index).toString();
        if (m_form.holds(m_profiles.value(name)) && (shown < 0 || name == m_origin))
            shown = index;
    }
    if (shown >= 0)
        m_origin = m_names->itemData(shown).toString();
    m_names->setPlaceholderText(m_profiles.contains(m_origin) ? tr("%1, changed").arg(m_origin)
                                                              : tr("Not saved"));
    m_names->setCurrentIndex(shown);
    m_names->update();
    m_delete->setEnabled(shown > 0);
}

void ProfileBar::save()
{
    const QString name =
        QInputDialog::getText(this, tr("Save the Profile"), tr("Name:"), QLineEdit::Normal, m_origin)
            .simplified();
    if (name.isEmpty())
        return;
    if (name != m_origin && m_file.read().value_or(ProfileFile::Profiles()).contains(name)) {
        QMessageBox question(QMessageBox::Question, tr("Save the Profile"),
                             tr("Replace the profile “%1”?").arg(name), QMessageBox::Yes | QMessageBox::No,
                             this);
        question.setTextFormat(Qt::PlainText);
        if (question.exec() != QMessageBox::Yes)
            return;
    }
    store(name, m_form.values());
}

void ProfileBar::store(const QString& name, const std::optional<RecordForm::Values>& values)
{
    if (const auto written = m_file.write(name, values); !written)
        return m_complain(written.error());
    m_origin = name;
    reload();
}

} // namespace tracefin
