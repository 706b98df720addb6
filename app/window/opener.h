#pragma once

#include "model/open/open_document.h"
#include "model/view/saved_view.h"
#include "widgets/session/session.h"

#include <QFileSystemWatcher>

namespace tracefin {

struct OpenRequest {
    /// Traces, and at most one view, which applies to them. A view alone names its own traces.
    std::vector<std::string> paths;
    /// In place of paths: text from the clipboard.
    std::shared_ptr<File> pasted;
    /// Keeps the traces that are open, and adds these.
    bool appends = false;
    /// What the command line asks for. The last view of the file does not come back if this is set.
    std::function<void(Workspace&)> adjust;
    /// The view file that the paths came from.
    std::string viewPath;
    /// What to load of a trace that does not fit in memory, given when it starts. The user is asked if that
    /// does not fit either.
    std::function<LoadLimits(Timestamp)> limits;
    SymbolSources symbols;
    /// The user has chosen to load all of such a trace, into files.
    bool exceedsMemory = false;
};

/// Opens files into a session, in the background. Until one has opened, the session stays as it is.
class Opener : public QObject {
    Q_OBJECT

public:
    Opener(Session& session, std::vector<Plugin> plugins, QWidget& window);

    void open(OpenRequest request);
    /// Opens the same files again, and keeps the view.
    void reload();
    /// Stores the view, to come back when the file is next opened.
    void remember() const;
    /// For tests, which must not depend on what the user did last.
    void forgetViews() { m_remembers = false; }
    void cancel()
    {
        m_loading.cancel();
        endPreview();
    }
    bool isBusy() const { return m_loading.isBusy(); }

    /// The view file that was opened or last saved.
    QString viewPath;

    static QStringList recentFiles();
    /// The built-in example, as a file.
    static std::string examplePath();

Q_SIGNALS:
    void failed(const QString& message);
    void opened(const QStringList& warnings);
    void changedOnDisk(const QString& name);

private:
    std::string askForTrace(const std::string& viewFile, const SavedView::Source& source) const;
    void reloadView(SavedView view);
    void load(const OpenRequest& request, const std::optional<SavedView>& view);
    void askForLimits(OpenRequest request, const std::optional<SavedView>& view, const std::string& path,
                      const MemoryEstimate& estimate);
    void showPreview(const OpenTrace& trace);
    void adopt(const std::vector<OpenTrace>& traces, const OpenRequest& request,
               std::optional<SavedView> view);
    void writeIndexes(std::vector<std::pair<QString, IndexJob>> jobs);
    void endPreview();
    void watchFiles();

    Session& m_session;
    std::vector<Plugin> m_plugins;
    QWidget& m_window;
    bool m_remembers = true;
    Background m_loading;
    Background m_indexing;
    /// How the open traces were cut to fit, which a reload does again.
    std::function<LoadLimits(Timestamp)> m_limits;
    bool m_exceedsMemory = false;
    /// What to return to if the file that is being previewed fails to open.
    std::optional<Workspace> m_beforePreview;
    Arrangement m_previewArrangement;
    QFileSystemWatcher m_watcher;
};

} // namespace tracefin
