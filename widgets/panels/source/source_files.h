#pragma once

// From the paths that a compiler wrote down to this machine's files, and from there to an editor.

#include <QStringList>

class QWidget;

namespace tracefin {

struct OpenTrace;

/// Tries the user's mappings, the sysroot, the path itself, and for a relative one the folders of the program
/// and the recording. Empty if it is none of those.
QString findSource(const QString& recorded, const OpenTrace& trace);
/// Keeps what the two paths do not end in as a mapping, which then serves the files around this one too.
void rememberSource(const QString& recorded, const QString& local);

/// Asks for the editor's command if none is kept, or if `asks`. Returns what went wrong, if anything.
QString openInEditor(QWidget* parent, const QString& path, int line, bool asks);

} // namespace tracefin
