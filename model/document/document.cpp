// Running the plugins. document_results.cpp combines what they return.

#include "model/document/document.h"

#include "model/document/finding_tables.h"
#include "model/load/indexer.h"
#include "model/load/reread.h"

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

} // namespace

/// Some plugins' analyses, from their start to their results.
class Document::Run {
public:
    Run(Document& document, const Recording& recording, const std::vector<Plugin>& plugins)
        : m_document(document)
    {
        for (const Plugin& plugin : plugins) {
            guarded(plugin.name, [&] {
                auto analysis = plugin.start(recording);
                if (document.m_trace)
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
        for (size_t index = 0; index < m_analyses.size(); ++index) {
            guarded(m_analyses[index].first, [&] {
                if (const auto& failure = m_subscribers[index].failure())
                    throw Failure(*failure);
                publish(m_analyses[index].first, m_analyses[index].second->finish(m_document));
            });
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
    std::vector<std::pair<std::string, std::unique_ptr<Analysis>>> m_analyses;
    std::vector<Subscriber> m_subscribers;
};

Document::Document(std::string path, std::shared_ptr<const Recording> recording, std::vector<Plugin> plugins,
                   Progress& progress, const ChunkSelection* part)
    : m_path(std::move(path))
{
    const auto early = withNeeds(plugins, [&](const Plugin& plugin) {
        return plugin.runsDuringLoad ||
               (!plugin.runsDuringLoadOf.empty() && plugin.runsDuringLoadOf == recording->format);
    });
    for (Plugin& plugin : plugins)
        addPlugin(std::move(plugin));
    Run run(*this, *recording, early);
    m_trace = buildTrace(std::move(recording), part, run.subscribers(), progress);
    adoptThreads(run.takeThreads());
    run.finish();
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
