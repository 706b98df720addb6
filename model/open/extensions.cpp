#include "model/open/extensions.h"

#include "model/base/failure.h"
#include "model/document/document.h"
#include "model/document/shared_object.h"
#include "model/results/counter_table.h"
#include "model/rules/found_spans.h"
#include "model/rules/rule_plugin.h"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>

namespace tracefin {
namespace {

using namespace rules;
namespace fs = std::filesystem;

std::string userFolder(const char* name)
{
    const char* config = std::getenv("XDG_CONFIG_HOME");
    const char* home = std::getenv("HOME");
    // A relative folder would run code from wherever Tracefin is started.
    const fs::path base = config && config[0] == '/' ? fs::path(config)
                          : home && home[0] == '/'   ? fs::path(home) / ".config"
                                                     : fs::path();
    return base.empty() ? "" : base / "tracefin" / name;
}

std::set<std::string> filesIn(const std::string& folder, std::string_view extension)
{
    std::set<std::string> paths;
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
        if (entry.path().extension() == extension && entry.is_regular_file(absent))
            paths.insert(entry.path());
    }
    return paths;
}

/// As a stream, so that it may be a pipe.
std::string readRules(const std::string& path)
{
    constexpr size_t kLargest = 1 << 20;
    std::ifstream file(path, std::ios::binary);
    std::string text(kLargest, '\0');
    file.read(text.data(), kLargest);
    if (!file.eof())
        throw Failure(
            path + ": " +
            (file ? "it is too large for a rule file, which has at most 1 MiB" : std::strerror(errno)));
    return text.substr(0, static_cast<size_t>(file.gcount()));
}

/// A plugin that has its results from the start.
Plugin constantPlugin(std::string name, std::string description, const Results& results)
{
    struct Constant final : Analysis {
        Results results;
        Results finish(const Document& /*document*/) override { return results; }
    };
    return {.name = std::move(name),
            .description = std::move(description),
            .runsDuringLoad = true,
            .start = [results](const Recording&) {
                auto analysis = std::make_unique<Constant>();
                analysis->results = results;
                return analysis;
            }};
}

/// What users have written since release 1 may use any other name, so any other table of ours gives way.
void markNewTables(Plugin& plugin)
{
    static const std::set<std::string_view> kReleased{"functions",
                                                      "counters",
                                                      "event_counts",
                                                      "irqs",
                                                      "latency",
                                                      "tasks",
                                                      "cpus",
                                                      "wakeups",
                                                      "delays",
                                                      "markers",
                                                      "skipped_lines",
                                                      "spi",
                                                      "spi_messages",
                                                      "spi_devices",
                                                      "cpu_slices",
                                                      "thread_states",
                                                      "flows",
                                                      "block",
                                                      "block_summary",
                                                      "clock_gates",
                                                      "clock_gates_summary",
                                                      "hrtimers",
                                                      "hrtimers_summary",
                                                      "i2c",
                                                      "i2c_summary",
                                                      "smbus",
                                                      "smbus_summary",
                                                      "syscalls",
                                                      "syscalls_summary",
                                                      "raw_syscalls",
                                                      "raw_syscalls_summary",
                                                      "work",
                                                      "work_summary",
                                                      "work_waits",
                                                      "work_waits_summary"};
    for (TableInfo& table : plugin.tables)
        table.givesWay = !kReleased.contains(table.name);
}

/// Plugins may share a table, but only with the same columns.
void checkTables(const Plugin& plugin, const std::vector<Plugin>& others, const std::string& source,
                 bool mayShare)
{
    std::vector<Plugin> rest;
    std::ranges::copy_if(others, std::back_inserter(rest),
                         [&](const Plugin& each) { return each.name != plugin.name; });
    for (const TableInfo& taken : tablesOf(rest)) {
        const auto own = std::ranges::find(plugin.tables, taken.name, &TableInfo::name);
        if (own != plugin.tables.end() && !taken.givesWay &&
            !(mayShare && std::ranges::equal(own->columns, taken.columns, {}, &Column::name, &Column::name)))
            throw Failure(fmt::format("{}: there is a table named {} already; choose another name", source,
                                      taken.name));
    }
}

class Collection {
public:
    Collection(std::vector<Plugin> builtIn, ProblemSink report)
        : m_plugins(std::move(builtIn)), m_builtInCount(m_plugins.size()), m_report(std::move(report))
    {
    }

    /// Call it once the shipped rules are in.
    void markOwnTables() { std::ranges::for_each(m_plugins, markNewTables); }

    void addRules(std::string_view text, const std::string& file, Strictness strictness)
    {
        const RuleFile found = parseRules(text, file);
        for (const Rule& rule : found.rules)
            add(pluginOf(rule, strictness, m_plugins));
        m_protocols.insert(m_protocols.end(), found.protocols.begin(), found.protocols.end());
    }

    void addSharedObject(const std::string& path)
    {
        Plugin plugin = loadSharedObject(path, m_report);
        if (std::ranges::count(std::span(m_plugins).first(m_builtInCount), plugin.name, &Plugin::name) > 0)
            throw Failure(fmt::format("{}: a built-in plugin is named {} already", path, plugin.name));
        checkTables(plugin, m_plugins, path, true);
        add(std::move(plugin));
    }

    /// The rest goes on if this fails.
    void tryTo(const std::function<void()>& work)
    {
        try {
            work();
        } catch (const Failure& failure) {
            m_report(m_problems.emplace_back(failure.what()));
        }
    }

    std::vector<Plugin> take()
    {
        if (!m_protocols.empty())
            add(constantPlugin(kSpiProtocolsPlugin, "What rule files say of SPI devices",
                               {.shared = std::make_shared<const SpiProtocols>(m_protocols)}));
        if (!m_problems.empty())
            add(constantPlugin("left_out", "Warnings of rules and plugins that did not load",
                               {.warnings = m_problems}));
        return std::move(m_plugins);
    }

private:
    void add(Plugin plugin)
    {
        std::erase_if(m_plugins, [&](const Plugin& each) { return each.name == plugin.name; });
        m_plugins.push_back(std::move(plugin));
    }

    std::vector<Plugin> m_plugins;
    size_t m_builtInCount;
    ProblemSink m_report;
    SpiProtocols m_protocols;
    std::vector<std::string> m_problems;
};

} // namespace

Plugin rules::pluginOf(const Rule& rule, Strictness strictness, const std::vector<Plugin>& others)
{
    const bool isCounter = rule.kind == Rule::Kind::Counter;
    Plugin plugin{.name = "rule:" + rule.name,
                  .description = rule.title,
                  .tables = isCounter ? std::vector{countersTable()} : spanTableInfos(rule),
                  .start = std::bind_front(isCounter ? startCounters : startSpans, rule, strictness)};
    checkTables(plugin, others, fmt::format("{}:{}", rule.file, rule.line), isCounter);
    return plugin;
}

std::string userRuleFolder()
{
    return userFolder("rules");
}

std::vector<Plugin> withExtensions(std::vector<Plugin> builtIn, const ExtensionFiles& named,
                                   const ProblemSink& report)
{
    Collection all(std::move(builtIn), report);
    for (const auto& file : shippedRules())
        all.tryTo([&] { all.addRules(file.second, file.first, Strictness::Silent); });
    all.markOwnTables();
    for (const std::string& path : filesIn(userRuleFolder(), ".toml"))
        all.tryTo([&] { all.addRules(readRules(path), path, Strictness::Fields); });
    for (const std::string& path : named.rules)
        all.addRules(readRules(path), path, Strictness::Events);
    for (const std::string& path : filesIn(userFolder("plugins"), ".so"))
        all.tryTo([&] { all.addSharedObject(path); });
    for (const std::string& path : named.plugins) {
        if (!std::ifstream(path))
            throw Failure(path + ": " + std::strerror(errno));
        all.tryTo([&] { all.addSharedObject(path); });
    }
    return all.take();
}

} // namespace tracefin
