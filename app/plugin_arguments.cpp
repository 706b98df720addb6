#include "app/console.h"
#include "app/trace_arguments.h"
#include "model/open/open_document.h"
#include "plugins/plugins.h"

#include <fmt/core.h>

namespace tracefin {
namespace {

/// What is wrong with a plugin or a rule is said when it loads, and is among each document's warnings too.
class Problems {
public:
    void say(const std::string& problem)
    {
        const std::scoped_lock lock(m_mutex);
        if (m_said.insert(problem).second)
            complain("warning: " + problem);
    }
    bool wasSaid(const std::string& problem)
    {
        const std::scoped_lock lock(m_mutex);
        return m_said.contains(problem);
    }

private:
    std::mutex m_mutex;
    std::set<std::string> m_said;
};

Problems problems;
std::shared_ptr<Document> sharedDocument;

/// Says which flags would make the trace fit.
std::string adviceFor(const TraceTooLarge& failure, bool canLoadPart)
{
    const Duration fitting = failure.estimate.longestThatFits(failure.limits);
    if (fitting < 1ms)
        return "Close other programs, or use a larger machine.";
    return fmt::format("{} with --from and --to, or fewer CPUs with --cpu: of its {}, about {} fit, as in "
                       "--from +0s --to +{}s.",
                       canLoadPart ? "Load a part" : "Have tracefin export cut out a part",
                       formatDuration(failure.estimate.range().length()), formatDuration(fitting),
                       formatSeconds(fitting, 3));
}

std::shared_ptr<Document> openAndWarn(const DocumentRequest& request)
{
    std::shared_ptr<Document> document;
    try {
        Progress progress;
        document = openDocument(request, progress);
    } catch (const TraceTooLarge& failure) {
        throw DoesNotFit(fmt::format("{}{} {}", failure.what(), failure.estimate.obstacleToFiles(),
                                     adviceFor(failure, request.limits != nullptr)));
    }
    for (const std::string& warning : document->warnings()) {
        if (!problems.wasSaid(warning))
            warn(nameOfInput(request.path), warning);
    }
    return document;
}

} // namespace

void PluginArguments::declare(Arguments& arguments)
{
    arguments.repeated("--rules", "FILE", m_files.rules, "Also use the rules of this TOML file");
    arguments.repeated("--plugin", "FILE", m_files.plugins, "Also run the plugin in this shared object");
    arguments.optional("--sysroot", "FOLDER", m_sysroot,
                       "Symbols: the recorded machine's programs and libraries");
    arguments.optional("--kallsyms", "FILE", m_kallsyms, "Symbols: a copy of its /proc/kallsyms");
    arguments.optional("--vmlinux", "FILE", m_vmlinux, "Symbols: its kernel, for source lines too");
    arguments.flag("--no-cache", m_ignoresCache, "Neither use nor write an index on disk");
}

SymbolSources PluginArguments::symbols() const
{
    return {m_sysroot.value_or(""), m_kallsyms.value_or(""), m_vmlinux.value_or("")};
}

std::vector<Plugin> PluginArguments::plugins() const
{
    return withExtensions(builtInPlugins(), m_files,
                          [](const std::string& problem) { problems.say(problem); });
}

CacheUse PluginArguments::cacheUse() const
{
    return m_ignoresCache ? CacheUse::None : CacheUse::Usual;
}

DocumentRequest PluginArguments::requestFor(const std::string& path) const
{
    return {.path = path,
            .plugins = plugins(),
            .symbols = symbols(),
            .cache = cacheUse(),
            .staysInMemory = m_staysInMemory,
            .warn = [path](const std::string& warning) { warn(nameOfInput(path), warning); }};
}

std::shared_ptr<Document> PluginArguments::load(const std::string& path, const SelectionArguments* selection,
                                                const std::optional<SymbolSources>& sources) const
{
    DocumentRequest request = requestFor(path);
    request.symbols = sources.value_or(request.symbols);
    if (selection)
        request.limits = std::bind_front(&SelectionArguments::limits, selection);
    return openAndWarn(request);
}

std::shared_ptr<Document> PluginArguments::index(const std::string& path) const
{
    DocumentRequest request = requestFor(path);
    request.cache = CacheUse::Build;
    return openAndWarn(request);
}

std::shared_ptr<Document> PluginArguments::open(const std::string& path, const SelectionArguments* selection,
                                                const std::optional<SymbolSources>& sources) const
{
    // A command ends when it is done with its traces, and freeing them piece by piece would only delay that.
    static auto& kept = *new std::vector<std::shared_ptr<Document>>;
    if (sharedDocument)
        return sharedDocument->path() == path ? sharedDocument : load(path, selection, sources);
    return kept.emplace_back(load(path, selection, sources));
}

void PluginArguments::share(std::shared_ptr<Document> document)
{
    sharedDocument = std::move(document);
}

} // namespace tracefin
