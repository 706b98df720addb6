// Running the plugins. document_results.cpp combines what they return.

#include "model/document/document.h"

#include "model/document/finding_tables.h"
#include "model/load/indexer.h"
#include "model/load/reread.h"
#include "model/store/cache_records.h"

namespace tracefin {
namespace {

/// The wanted plugins and all they need, each after what it needs.
std::vector<Plugin> withNeeds(const std::vector<Plugin>& all,
                              const std::function<bool(const Plugin&)>& wanted)
{
    std::vector<Plugin> ordered;
    std::set<std::string> visited;
    const auto visit = [&](const auto& self, const Plugin& plugin) -> void {
        if (!visited.insert(plugin.name).second)
            return;
        for (const std::string& need : plugin.needs) {
            if (const auto found = std::ranges::find(all, need, &Plugin::name); found != all.end())
                self(self, *found);
        }
        ordered.push_back(plugin);
    };
    for (const Plugin& plugin : all) {
        if (wanted(plugin))
            visit(visit, plugin);
    }
    return ordered;
}

std::vector<Plugin> pluginsOfLoad(const std::vector<Plugin>& all, const Recording& recording)
{
    return withNeeds(all, [&](const Plugin& plugin) {
        return plugin.runsDuringLoad ||
               (!plugin.runsDuringLoadOf.empty() && plugin.runsDuringLoadOf == recording.format);
    });
}

std::vector<std::string> namesOfRestorable(const std::vector<Plugin>& plugins)
{
    std::vector<std::string> names;
    for (const Plugin& plugin : plugins) {
        if (plugin.restore)
            names.push_back(plugin.name);
    }
    return names;
}

} // namespace

/// Some plugins' analyses, from their start to their results.
class Document::Run {
public:
    /// With a `reader`, those that can be restored are.
    Run(Document& document, const Recording& recording, std::vector<Plugin> plugins,
        CacheReader* reader = nullptr)
        : m_document(document), m_plugins(std::move(plugins)), m_reader(reader)
    {
        for (const Plugin& plugin : m_plugins) {
            if (m_reader && plugin.restore)
                continue;
            guarded(plugin.name, [&] {
                auto analysis = plugin.start(recording);
                if (document.m_trace && !m_reader)
                    analysis->attach(document);
                m_subscribers.emplace_back(*analysis, recording, m_subscribers.size());
                m_analyses.emplace_back(plugin.name, std::move(analysis));
            });
        }
    }

    std::span<Subscriber> subscribers() { return m_subscribers; }

    ThreadTable takeThreads()
    {
        std::optional<ThreadTable> threads;
        for (size_t index = 0; index < m_analyses.size() && !threads; ++index) {
            if (!m_subscribers[index].failure())
                threads = m_analyses[index].second->takeThreads(m_document.trace());
        }
        return std::move(threads).value_or(ThreadTable());
    }

    void finish()
    {
        for (size_t index = 0; const Plugin& plugin : m_plugins) {
            // Not guarded: if one cannot be restored, nothing of that index on disk may be used.
            if (m_reader && plugin.restore)
                publish(plugin.name, plugin.restore(*m_reader, m_document));
            if (index == m_analyses.size() || m_analyses[index].first != plugin.name)
                continue;
            guarded(plugin.name, [&] {
                if (const auto& failure = m_subscribers[index].failure())
                    throw Failure(*failure);
                publish(plugin.name, m_analyses[index].second->finish(m_document));
            });
            ++index;
        }
    }

private:
    void guarded(const std::string& plugin, const std::function<void()>& work)
    {
        const std::string subject = "The plugin " + plugin + " failed";
        try {
            if (const auto outcome = attempt(subject, work); !outcome)
                publish(plugin, {.warnings = {outcome.error()}});
        } catch (...) {
            publish(plugin, {.warnings = {subject + "."}});
        }
    }

    void publish(const std::string& plugin, Results results)
    {
        const std::scoped_lock lock(m_document.m_mutex);
        const auto entry = std::ranges::find(m_document.m_entries, plugin,
                                             [](const Entry& each) { return each.plugin.name; });
        entry->results = std::make_shared<const Results>(std::move(results));
    }

    Document& m_document;
    std::vector<Plugin> m_plugins;
    CacheReader* m_reader;
    std::vector<std::pair<std::string, std::unique_ptr<Analysis>>> m_analyses;
    std::vector<Subscriber> m_subscribers;
};

Document::Document(std::string path, std::shared_ptr<const Recording> recording, std::vector<Plugin> plugins,
                   Progress& progress, const ChunkSelection* part)
    : m_path(std::move(path))
{
    const auto early = pluginsOfLoad(plugins, *recording);
    m_restorable = namesOfRestorable(early);
    for (Plugin& plugin : plugins)
        addPlugin(std::move(plugin));
    Run run(*this, *recording, early);
    m_trace = buildTrace(std::move(recording), part, run.subscribers(), progress);
    adoptThreads(run.takeThreads());
    run.finish();
}

Document::Document(std::string path, std::shared_ptr<const Recording> recording, std::vector<Plugin> plugins,
                   CacheReader& reader, Progress& progress)
    : m_path(std::move(path)), m_isCached(true)
{
    const auto early = pluginsOfLoad(plugins, *recording);
    if (reader(m_restorable); m_restorable != namesOfRestorable(early))
        throw Failure("it was written with other plugins");
    for (Plugin& plugin : plugins)
        addPlugin(std::move(plugin));
    m_trace = std::make_shared<const Trace>(std::move(recording), reader);
    size_t threadCount = 0;
    for (reader(threadCount); m_threads.size() < threadCount;) {
        Thread thread;
        reader(thread);
        m_threads.add(std::move(thread));
    }
    Run run(*this, m_trace->recording(), early, &reader);
    reread(*m_trace, run.subscribers(), progress, true);
    run.finish();
}

void Document::save(CacheWriter& writer) const
{
    writer(m_restorable);
    m_trace->save(writer);
    writer(m_threads.size());
    for (const ThreadId thread : m_threads.ids())
        writer(m_threads[thread]);
    for (const std::string& name : m_restorable) {
        std::unique_lock lock(m_mutex);
        const auto results =
            std::ranges::find(m_entries, name, [](const Entry& each) { return each.plugin.name; })->results;
        lock.unlock();
        if (!results || !results->save)
            throw Failure("the plugin " + name + " has failed");
        results->save(writer);
    }
}

namespace {

void describeThread(ThreadTable& threads, Pid pid, const RecordedTask& task)
{
    if (threads.withPid(pid).empty())
        return;
    Thread& thread =
        threads[task.listedAt ? *threads.find(pid, *task.listedAt) : threads.withPid(pid).back()];
    if (thread.names.empty() && !task.name.empty())
        thread.names.push_back({kMinTime, task.name});
    const bool wasBornLater = task.listedAt && thread.life.start > *task.listedAt;
    if (task.process && !(wasBornLater && thread.process))
        thread.process = task.process;
}

} // namespace

/// Completes the table with the pids and names that no analysis has accounted for.
void Document::adoptThreads(ThreadTable threads)
{
    m_threads = std::move(threads);
    for (const Pid pid : m_trace->pids()) {
        if (m_threads.withPid(pid).empty())
            m_threads.add({.pid = pid});
    }
    const Recording& recording = m_trace->recording();
    std::vector<Pid> listed;
    for (const auto& [pid, task] : recording.tasks) {
        if (task.listedAt && m_threads.withPid(pid).empty())
            listed.push_back(pid);
    }
    std::ranges::sort(listed);
    for (const Pid pid : listed)
        m_threads.add({.pid = pid});
    for (const auto& [pid, task] : recording.tasks)
        describeThread(m_threads, pid, task);
    for (const auto& [pid, task] : recording.earlierTasks) {
        const auto later = recording.tasks.at(pid).listedAt.value_or(kMaxTime);
        if (m_threads.find(pid, task.listedAt.value_or(kMaxTime)) != m_threads.find(pid, later))
            describeThread(m_threads, pid, task);
    }
    // A new thread's process is at first taken to be its maker's pid, but that need not be the leader.
    for (const ThreadId id : m_threads.ids()) {
        Thread& thread = m_threads[id];
        const auto leader = thread.process && thread.life.start != kMinTime
                                ? m_threads.find(*thread.process, thread.life.start)
                                : std::nullopt;
        if (leader && m_threads[*leader].process)
            thread.process = m_threads[*leader].process;
    }
    for (const ThreadId id : m_threads.withPid(kIdlePid)) {
        if (m_threads[id].names.empty())
            m_threads[id].names.push_back({kMinTime, "<idle>"});
    }
}

std::string_view Document::taskName(Pid pid, Timestamp time) const
{
    const auto& recorded = m_trace->recording().tasks;
    const auto found = recorded.find(pid);
    if (pid == kIdlePid && !m_trace->recording().streams.empty() && m_trace->cpuOf(StreamId{0}))
        return "<idle>";
    const auto& holders = m_threads.withPid(pid);
    const Timestamp listedAt = found == recorded.end() ? kMaxTime : found->second.listedAt.value_or(kMaxTime);
    const bool isReused = holders.size() > 1 && !m_threads[holders.back()].tookOverPid &&
                          m_threads.find(pid, time) != m_threads.find(pid, listedAt);
    if (found != recorded.end() && !found->second.name.empty() && !isReused)
        return found->second.name;
    const auto thread = m_threads.find(pid, time);
    return thread ? m_threads[*thread].nameAt(time) : "<...>";
}

void Document::analyse(Progress& progress)
{
    analyseIf([](const Plugin&) { return true; }, progress);
}

void Document::analyseFor(std::string_view table, Progress& progress)
{
    analyseIf(
        [&](const Plugin& plugin) {
            return findingTable(*this, table) ||
                   std::ranges::count(plugin.tables, table, &TableInfo::name) > 0;
        },
        progress);
}

void Document::analyseIf(const std::function<bool(const Plugin&)>& wanted, Progress& progress)
{
    const std::scoped_lock oneAtATime(m_analysing);
    auto due =
        withNeeds(plugins(), [&](const Plugin& plugin) { return wanted(plugin) && isEnabled(plugin.name); });
    {
        const std::scoped_lock lock(m_mutex);
        for (const Entry& entry : m_entries)
            std::erase_if(
                due, [&](const Plugin& plugin) { return entry.results && plugin.name == entry.plugin.name; });
    }
    Run run(*this, m_trace->recording(), due);
    reread(*m_trace, run.subscribers(), progress);
    run.finish();
}

std::vector<Plugin> Document::plugins() const
{
    const std::scoped_lock lock(m_mutex);
    std::vector<Plugin> all;
    std::ranges::transform(m_entries, std::back_inserter(all), &Entry::plugin);
    return all;
}

void Document::addPlugin(Plugin plugin)
{
    const std::scoped_lock lock(m_mutex);
    std::erase_if(m_entries, [&](const Entry& entry) { return entry.plugin.name == plugin.name; });
    m_entries.push_back({std::move(plugin)});
}

void Document::setEnabled(std::string_view plugin, bool enabled)
{
    const std::scoped_lock lock(m_mutex);
    for (Entry& entry : m_entries) {
        if (entry.plugin.name == plugin)
            entry.enabled = enabled;
    }
}

bool Document::isEnabled(std::string_view plugin) const
{
    const std::scoped_lock lock(m_mutex);
    return std::ranges::any_of(
        m_entries, [&](const Entry& entry) { return entry.plugin.name == plugin && entry.enabled; });
}

std::vector<std::shared_ptr<const Results>> Document::results(bool includeDisabled) const
{
    const std::scoped_lock lock(m_mutex);
    std::vector<std::shared_ptr<const Results>> all;
    for (const Entry& entry : m_entries) {
        if (entry.results && (entry.enabled || includeDisabled))
            all.push_back(entry.results);
    }
    return all;
}

} // namespace tracefin
