#pragma once

#include "widgets/panels/record/profile_file.h"

class QComboBox;
class QPushButton;

namespace tracefin {

/// Saves a form under a name, and fills it from one. It shows a name while the form equals that profile.
class ProfileBar final : public QWidget {
public:
    ProfileBar(const QString& kind, RecordForm& form, std::function<void(const QString&)> complain);

private:
    void reload();
    void followForm();
    void save();
    void store(const QString& name, const std::optional<RecordForm::Values>& values);

    ProfileFile m_file;
    RecordForm& m_form;
    std::function<void(const QString&)> m_complain;
    ProfileFile::Profiles m_profiles;
    /// The profile that the form last equalled.
    QString m_origin;
    QComboBox* m_names;
    QPushButton* m_delete;
};

} // namespace tracefin
