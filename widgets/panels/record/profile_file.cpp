#include "widgets/panels/record/profile_file.h"

#include "widgets/common/files.h"

#include <QDir>
#include <QJsonDocument>
#include <QJsonObject>
#include <QSaveFile>

namespace tracefin {
namespace {

constexpr int kProfilesVersion = 1;

QString profilesPath()
{
    return QFileInfo(Settings().fileName()).dir().filePath("record-profiles.json");
}

tl::expected<QJsonObject, QString> readProfilesFile(const QString& kind)
{
    QFile file(profilesPath());
    const auto refuse = [&](const QString& cause) {
        return tl::unexpected(
            QObject::tr("The profiles in %1 cannot be read: %2.").arg(file.fileName(), cause));
    };
    if (!file.exists())
        return QJsonObject{{"version", kProfilesVersion}};
    if (!file.open(QFile::ReadOnly))
        return refuse(file.errorString());
    QJsonParseError error;
    const QByteArray bytes = file.readAll();
    QJsonObject all = QJsonDocument::fromJson(bytes, &error).object();
    if (error.error != QJsonParseError::NoError)
        return refuse(QObject::tr("%1 in line %2")
                          .arg(error.errorString())
                          .arg(bytes.left(error.offset).count('\n') + 1));
    const int version = all.value("version").toInt();
    if (version < 1)
        return refuse(QObject::tr("the file has no version"));
    if (version > kProfilesVersion)
        return refuse(QObject::tr("they are of version %1, from a later Tracefin").arg(version));
    if (all.contains(kind) && !all.value(kind).isObject())
        return refuse(QObject::tr("“%1” is not an object").arg(kind));
    const QJsonObject profiles = all.value(kind).toObject();
    for (const QString& name : profiles.keys()) {
        const QJsonObject fields = profiles[name].toObject();
        const auto isNested = [](const QJsonValue& value) { return value.isArray() || value.isObject(); };
        if (!profiles[name].isObject() || std::any_of(fields.begin(), fields.end(), isNested))
            return refuse(QObject::tr("“%1” is not an object of texts").arg(name));
    }
    return all;
}

} // namespace

tl::expected<ProfileFile::Profiles, QString> ProfileFile::read() const
{
    return readProfilesFile(m_kind).map([&](const QJsonObject& all) {
        Profiles profiles;
        const QJsonObject named = all[m_kind].toObject();
        for (const QString& name : named.keys()) {
            const QJsonObject fields = named[name].toObject();
            RecordForm::Values& values = profiles[name];
            for (const QString& key : fields.keys())
                values[key] = fields[key].toVariant().toString();
        }
        return profiles;
    });
}

tl::expected<void, QString> ProfileFile::write(const QString& name,
                                               const std::optional<RecordForm::Values>& values) const
{
    // Another window may have changed the file since this one read it.
    auto all = readProfilesFile(m_kind);
    if (!all)
        return tl::unexpected(all.error());
    QJsonObject named = all->value(m_kind).toObject();
    if (values) {
        QJsonObject fields = named.value(name).toObject();
        for (const auto& [key, text] : values->asKeyValueRange())
            fields[key] = text;
        named[name] = fields;
    } else {
        named.remove(name);
    }
    all->insert(m_kind, named);

    QSaveFile file(profilesPath());
    QFileInfo(file.fileName()).dir().mkpath(".");
    if (!file.open(QFile::WriteOnly) || file.write(QJsonDocument(*all).toJson()) < 0 || !file.commit())
        return tl::unexpected(
            QObject::tr("%1 cannot be written: %2.").arg(file.fileName(), file.errorString()));
    return {};
}

} // namespace tracefin
