#pragma once

#include "widgets/panels/record/record_form.h"

#include <tl/expected.hpp>

#include <optional>

namespace tracefin {

/// The named profiles of one dialog, in record-profiles.json beside the settings.
/// A file that cannot be read is never written over.
class ProfileFile {
public:
    using Profiles = QMap<QString, RecordForm::Values>;

    /// `kind` is the dialog's key in the file.
    explicit ProfileFile(QString kind) : m_kind(std::move(kind)) {}

    tl::expected<Profiles, QString> read() const;
    /// Without values, the profile is deleted.
    tl::expected<void, QString> write(const QString& name,
                                      const std::optional<RecordForm::Values>& values) const;

private:
    QString m_kind;
};

} // namespace tracefin
