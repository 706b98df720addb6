#pragma once

// An open trace with its analyses: the one object that commands, SQL and the window ask.
//
// Constructing it is the load. That builds the index and, in the same pass, runs the plugins that nearly
// every use needs. The others run at `analyse`, on a reread of just the chunks that hold their events. Each
// plugin runs once, after those that it needs, and its results never change.
//
// The trace and the threads are fixed after the load. The list of results grows under a lock, so any thread
// may ask while another analyses; it gets what has finished so far. Use openDocument, in model/open, to make
// one from a path.

#include "model/base/failure.h"
#include "model/plugin/plugin.h"

namespace tracefin {

struct ChunkSelection;

/// An open trace, with what its plugins have found. Commands and widgets both work from this. Thread-safe.
class Document {
public:
    /// Indexes the recording or a part of it, and runs the plugins that ask to run during the load.
    Document(std::string path, std::shared_ptr<const Recording> recording, std::vector<Plugin> plugins,
             Progress& progress, const ChunkSelection* part = nullptr);
    /// The same from what `save` wrote. Throws Failure if that does not suit this recording or these plugins.
    Document(std::string path, std::shared_ptr<const Recording> recording, std::vector<Plugin> plugins,
             CacheReader& reader, Progress& progress);
    /// Writes what the load has found. Throws Failure.
    void save(CacheWriter& writer) const;
    /// It came from an index on disk.
    bool isCached() const { return m_isCached; }

    const std::string& path() const { return m_path; }
    const Trace& trace() const { return *m_trace; }
    const ThreadTable& threads() const { return m_threads; }
    /// The name for an event's row: the one in the file's list of tasks, unless the pid has been reused.
    std::string_view taskName(Pid pid, Timestamp time) const;
    /// The trace's, then the plugins'.
    std::vector<std::string> warnings() const;

    /// Runs, in one reread, the enabled plugins that have not run yet. A plugin that throws becomes a
    /// warning.
    void analyse(Progress& progress);
    /// The same for just what one table needs.
    void analyseFor(std::string_view table, Progress& progress);
    std::vector<Plugin> plugins() const;
    /// Replaces any plugin of the same name. It runs at the next `analyse`.
    void addPlugin(Plugin plugin);
    /// A disabled plugin shows nothing, but still serves those that need it.
    void setEnabled(std::string_view plugin, bool enabled);
    bool isEnabled(std::string_view plugin) const;

    /// What some plugin has put into Results::shared, or null.
    template <typename T>
    std::shared_ptr<const T> shared() const
    {
        for (const auto& each : results(true)) {
            if (const auto* found = std::any_cast<std::shared_ptr<const T>>(&each->shared))
                return *found;
        }
        return nullptr;
    }

    /// All but the threads' lanes; each parent comes right before its children.
    std::vector<Lane> lanes() const;
    /// The thread's main lane, then any others.
    std::vector<Lane> threadLanes(ThreadId thread) const;
    std::vector<ThreadId> threadsShownAtFirst() const;
    /// Includes `spikes`. Plugins may share a table, and then each adds its rows. Empty if none has any.
    std::optional<TableSource> table(const std::string& name) const;
    /// The most important first.
    std::vector<Finding> findings(const Scope& scope) const;
    std::shared_ptr<const Explainer> explainer() const;

private:
    struct Entry {
        Plugin plugin;
        bool enabled = true;
        std::shared_ptr<const Results> results;
    };
    class Run;

    void analyseIf(const std::function<bool(const Plugin&)>& wanted, Progress& progress);
    void adoptThreads(ThreadTable threads);
    std::vector<std::shared_ptr<const Results>> results(bool includeDisabled = false) const;

    std::string m_path;
    std::shared_ptr<const Trace> m_trace;
    ThreadTable m_threads;
    /// The plugins of the load that can be restored, in the order in which they finished.
    std::vector<std::string> m_restorable;
    bool m_isCached = false;

    std::mutex m_analysing;
    mutable std::mutex m_mutex;
    std::vector<Entry> m_entries;
};

/// The findings of all plugins, as a table.
constexpr const char* kSpikesTable = "spikes";

/// The tables that these plugins can fill, and `spikes`.
std::vector<TableInfo> tablesOf(const std::vector<Plugin>& plugins);

} // namespace tracefin
