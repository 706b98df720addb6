#pragma once

#include <QSettings>

#include <QSize>

class QWidget;

namespace tracefin {

/// The user's settings, with the version of their layout in "version".
class Settings : public QSettings {
public:
    Settings();
};

/// Asks where to save. Empty if the user declines. A name without an ending gets that of the chosen type.
QString askToSave(QWidget* parent, const QString& title, const QString& suggestion, const QString& types);
/// A file's path with another ending; only its name, if its folder cannot be written to.
QString beside(const std::string& path, const QString& ending);
/// The trace's folder if `path` is the file that stands for one, such as uftrace's "info". Otherwise `path`.
QString pathOfWholeTrace(const std::string& path);
/// Shows rich text in a window of its own, without blocking.
void showPage(QWidget* parent, const QString& title, const QString& html, QSize size);

} // namespace tracefin
