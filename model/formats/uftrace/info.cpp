#include "model/formats/uftrace/info.h"

#include "model/base/failure.h"
#include "model/base/text.h"

#include <fmt/core.h>

#include <cstring>

namespace tracefin::uftrace {
namespace {

constexpr size_t kHeaderSize = 40;

std::string describeExit(std::string_view waitStatus)
{
    const auto status = parseInteger(waitStatus);
    if (!status)
        return {};
    const int signal = static_cast<int>(*status & 0x7f);
    if (signal == 0)
        return fmt::format("exited with code: {}", *status >> 8 & 0xff);
    if (signal == 0x7f)
        return "unknown";
    const char* description = sigdescr_np(signal);
    return fmt::format("terminated by signal: {} ({})", signal, description ? description : "unknown");
}

std::string listTasks(const std::unordered_map<Pid, RecordedTask>& tasks)
{
    constexpr size_t kMostListed = 64;
    const std::map<Pid, RecordedTask> ordered(tasks.begin(), tasks.end());
    std::string list;
    size_t count = 0;
    for (const auto& [pid, task] : ordered) {
        if (count++ == kMostListed)
            return list + ", ...";
        list += fmt::format("{}{}({})", list.empty() ? "" : ", ", raw(pid), task.name);
    }
    return list;
}

} // namespace

Info::Info(std::string content)
{
    if (content.size() < kHeaderSize || !content.starts_with(kInfoMagic))
        throw Failure(
            "its file \"info\" is missing, cut or damaged. uftrace writes it when a recording ends.");
    bigEndian = content[14] == 2;
    longSize = content[15] == 1 ? 4 : 8;
    version = load<uint32_t>(content.data() + 8, bigEndian);
    m_features = load<uint64_t>(content.data() + 16, bigEndian);
    m_lines = std::move(content.erase(0, kHeaderSize));
}

std::string_view Info::operator[](std::string_view key) const
{
    for (std::string_view rest = m_lines; !rest.empty();) {
        const std::string_view line = takeUntil(rest, '\n');
        if (line.starts_with(key) && !line.substr(key.size()).starts_with("lines="))
            return trimmed(line.substr(key.size()));
    }
    return {};
}

bool Info::mayHavePayloads() const
{
    // No feature bit tells of read triggers and watch points.
    const std::string_view command = (*this)["cmdline:"];
    const auto mentions = [&](std::string_view word) { return command.find(word) != command.npos; };
    return has(Arguments) || has(Results) || has(Events) || command.empty() || mentions("@") ||
           mentions(" -W") || mentions("--watch") || mentions("--opt-file") || mentions("--agent") ||
           mentions("--callsite");
}

std::vector<Fact> Info::facts(const std::unordered_map<Pid, RecordedTask>& tasks) const
{
    const auto value = [&](std::string_view key, std::string_view suffix = "") {
        const std::string_view found = (*this)[key];
        return found.empty() ? std::string() : std::string(found) + std::string(suffix);
    };
    std::vector<Fact> all{
        {"program version", value("uftrace_version:")},
        {"recorded on", value("record_date:")},
        {"cmdline", value("cmdline:")},
        {"cpu info", value("cpuinfo:desc=")},
        {"number of cpus", value("cpuinfo:nr_cpus=")},
        {"memory info", value("meminfo:")},
        {"system load", value("loadinfo:", " (1 / 5 / 15 min)")},
        {"hostname", value("osinfo:hostname=")},
        {"distro", value("osinfo:distro=")},
        {"number of tasks", std::to_string(tasks.size())},
        {"task list", listTasks(tasks)},
        {"exe image", value("exename:")},
        {"build id", value("build_id:")},
        {"arguments", value("argspec:")},
        {"return values", value("retspec:")},
        {"auto-args", value("auto-args:") == "1" ? "true" : ""},
        {"pattern", value("pattern_type:")},
        {"exit status", describeExit((*this)["exit_status:"])},
        {"elapsed time", value("elapsed_time:")},
        {"cpu time", value("usageinfo:systime=", " / " + value("usageinfo:usrtime=", " sec (sys / user)"))},
        {"context switch", value("usageinfo:ctxsw=")},
        {"max rss", value("usageinfo:maxrss=", " KB")},
        {"page fault", value("usageinfo:pagefault=")},
        {"disk iops", value("usageinfo:iops=")},
    };
    std::erase_if(all, [](const Fact& fact) { return fact.value.empty(); });
    return all;
}

} // namespace tracefin::uftrace
