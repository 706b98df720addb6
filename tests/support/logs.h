#pragma once

#include "model/formats/format.h"
#include "model/open/extensions.h"
#include "plugins/plugins.h"
#include "tests/support/documents.h"
#include "tests/support/testing.h"

#include <fmt/core.h>

namespace tracefin::testing {

/// Writes the kernel's text, for events that no recording of ours has.
struct Log {
    std::string text = "# tracer: nop\n";
    /// Of the next line; each takes one.
    int64_t microseconds = 1'000'000;

    Log& add(std::string_view event, int pid = 7, int cpu = 0)
    {
        text += fmt::format("  task{0}-{0} [{1:03}] ..... {2}.{3:06}: {4}\n", pid, cpu,
                            microseconds / 1'000'000, microseconds % 1'000'000, event);
        return wait(1);
    }
    Log& wait(int64_t time)
    {
        microseconds += time;
        return *this;
    }
    Log& lose(int cpu = 0)
    {
        text += fmt::format("CPU:{} [LOST 5 EVENTS]\n", cpu);
        return *this;
    }
    std::string path() const { return writeScratch("log.txt", text); }
};

/// With the shipped rules, and those of a file that holds `rules`.
inline std::shared_ptr<Document> openWithRules(const std::string& path,
                                               const std::string& rules = "version = 1")
{
    Progress progress;
    const auto plugins = withExtensions(builtInPlugins(), {.rules = {writeScratch("rules.toml", rules)}},
                                        [](const std::string& problem) { throw std::logic_error(problem); });
    auto document = std::make_shared<Document>(path, openRecording(path, progress), plugins, progress);
    document->analyse(progress);
    return document;
}

/// Some columns of a table, as "a b|c d".
inline std::string cellsOf(const Document& document, const std::string& table,
                           const std::vector<std::string>& columns)
{
    std::string all;
    for (const Cells& row : rowsOf(document, table)) {
        for (const std::string& column : columns)
            all += row.text(column) + (&column == &columns.back() ? "|" : " ");
    }
    return all.substr(0, all.size() - 1);
}

inline Lane laneNamed(const std::vector<Lane>& lanes, const std::string& id)
{
    const auto found = std::ranges::find(lanes, id, &Lane::id);
    if (found == lanes.end())
        throw Failure("there is no lane " + id);
    return *found;
}

inline std::vector<Span> spansOf(const SpanLayer& layer)
{
    std::vector<Span> spans;
    layer.spans->forEach({}, [&](const Span& span) { spans.push_back(span); });
    return spans;
}

} // namespace tracefin::testing
