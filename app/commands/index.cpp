#include "app/console.h"
#include "app/trace_arguments.h"
#include "model/base/text.h"
#include "model/open/open_document.h"
#include "model/open/trace_index.h"

#include <fmt/chrono.h>

namespace tracefin {
namespace {

std::string sizeOfIndexes(const std::vector<TraceIndex::Listed>& all)
{
    uint64_t total = 0;
    for (const auto& index : all)
        total += index.size;
    return fmt::format("{} {}, {}", all.size(), all.size() == 1 ? "index" : "indexes", formatBytes(total));
}

void listIndexes()
{
    constexpr std::array kStates{"current", "stale", "other build", "damaged"};
    const auto all = TraceIndex::list();
    const auto line = [](const auto&... cells) {
        print(fmt::format("{:>8}  {:<16}  {:<11}  {}\n", cells...));
    };
    if (!all.empty())
        line("size", "last used", "state", "trace");
    for (const auto& index : all) {
        const auto used =
            std::chrono::system_clock::to_time_t(std::chrono::file_clock::to_sys(index.lastUse));
        line(formatBytes(index.size), fmt::format("{:%F %R}", fmt::localtime(used)),
             kStates.at(slot(index.state)), printable(index.trace));
    }
    print(fmt::format("{} of at most {}, in {}\n", sizeOfIndexes(all), formatBytes(CacheFolder::limit()),
                      printable(CacheFolder().path().string())));
}

class Index final : public Command {
public:
    void declare(Arguments& arguments) override
    {
        arguments.repeated("FILE", "", m_paths, "Traces of any format");
        arguments.flag("--list", m_lists, "List the indexes, the most recently used first");
        arguments.flag("--clear", m_clears, "Remove them all");
        m_plugins.declare(arguments);
    }

    ExitStatus run() override
    {
        if (m_lists + m_clears + !m_paths.empty() != 1)
            throw UsageError("Give either a trace, or --list, or --clear.");
        if (m_plugins.cacheUse() == CacheUse::None)
            throw UsageError("--no-cache does not go with this command.");
        if (m_lists)
            listIndexes();
        if (m_clears) {
            const auto all = TraceIndex::list();
            CacheFolder().clear();
            print("Removed " + sizeOfIndexes(all) + ".\n");
        }
        for (const std::string& path : m_paths) {
            const auto document = m_plugins.index(path);
            print(fmt::format("{}: {} {}, {}.\n", printable(path),
                              document->isCached() ? "checked the index of" : "indexed",
                              counted(document->trace().eventCount(), "event"),
                              formatBytes(TraceIndex(path, m_plugins.symbols()).size())));
        }
        return Done;
    }

private:
    std::vector<std::string> m_paths;
    bool m_lists = false;
    bool m_clears = false;
    PluginArguments m_plugins;
};

} // namespace

CommandType indexCommand()
{
    return {"index", "Keep a trace's index on disk, so that it opens at once", std::make_shared<Index>()};
}

} // namespace tracefin
