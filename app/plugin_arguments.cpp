#include "app/console.h"
#include "app/trace_arguments.h"
#include "model/formats/format.h"
#include "model/load/chunk_selection.h"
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

/// Throws Failure, with an offer, if what the selection asks for is too large too.
ChunkSelection selectionFor(const SelectionArguments* selection, const MemoryEstimate& estimate)
{
    const LoadLimits limits = selection ? selection->limits(estimate.range().start) : LoadLimits();
    if (estimate.fits(limits))
        return estimate.selection(limits);
    const Duration fitting = estimate.longestThatFits(limits);
    if (fitting < 1ms)
        throw Failure(estimate.shortfall(limits) + ". Close other programs, or use a larger machine.");
    throw Failure(fmt::format(
        "{}. {} with --from and --to, or fewer CPUs with --cpu: of its {}, about {} fit, as in --from +0s "
        "--to +{}s.",
        estimate.shortfall(limits), selection ? "Load a part" : "Have tracefin export cut out a part",
        formatDuration(estimate.range().length()), formatDuration(fitting), formatSeconds(fitting, 3)));
}

} // namespace

void PluginArguments::declare(Arguments& arguments)
{
    arguments.repeated("--rules", "FILE", m_files.rules, "Also use the rules of this TOML file");
    arguments.repeated("--plugin", "FILE", m_files.plugins, "Also run the plugin in this shared object");
}

std::vector<Plugin> PluginArguments::plugins() const
{
    return withExtensions(builtInPlugins(), m_files,
                          [](const std::string& problem) { problems.say(problem); });
}

std::shared_ptr<Document> PluginArguments::open(const std::string& path,
                                                const SelectionArguments* selection) const
{
    Progress progress;
    const std::vector<Plugin> all = plugins();
    const std::string name = path == "-" ? "standard input" : path;
    const auto document = attempt(name, [&] {
        const auto recording = openRecording(path, progress);
        const auto estimate = estimateIfTooLarge(recording);
        const auto chunks = estimate ? std::optional(selectionFor(selection, *estimate)) : std::nullopt;
        return std::make_shared<Document>(path, recording, all, progress, chunks ? &*chunks : nullptr);
    });
    if (!document)
        throw Failure(document.error());
    for (const std::string& warning : (*document)->warnings()) {
        if (!problems.wasSaid(warning))
            warn(name, warning);
    }
    // A command ends when it is done with its traces, and freeing them piece by piece would only delay that.
    static auto& kept = *new std::vector<std::shared_ptr<Document>>;
    return kept.emplace_back(*document);
}

} // namespace tracefin
