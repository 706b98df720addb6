#include "kernel/tracefs.h"

#include "kernel/libtracefs.h"

#include <unistd.h>

#include <algorithm>

namespace tracefin::record {
namespace {

Result<std::string> mountPoint()
{
    if (const char* path = tracefinMountPoint())
        return path;
    const auto known = readFile("/proc/filesystems");
    if (!known)
        return fail("/proc is not mounted. As root: mount -t proc proc /proc");
    if (known->find("tracefs") == std::string::npos && known->find("debugfs") == std::string::npos)
        return fail(
            "this kernel has no tracefs. Build it with CONFIG_FTRACE and CONFIG_ENABLE_DEFAULT_TRACERS.");
    return fail("tracefs is not mounted. As root: mount -t tracefs tracefs /sys/kernel/tracing");
}

} // namespace

Result<Tracefs> Tracefs::locate(const std::string& path)
{
    Tracefs top(path.empty() ? TRY(mountPoint()) : path);
    if (access(top.path("tracing_on").c_str(), R_OK) == 0)
        return top;
    if (errno == EACCES || errno == EPERM)
        return fail(
            "no permission to use {}. Run this as root (with sudo, or --host root@...), or give a group "
            "of yours access to that folder.",
            top.folder());
    return fail("{0} is not a tracefs: {1}. As root: mount -t tracefs tracefs {0}", top.folder(),
                errnoText());
}

Result<Strings> Tracefs::events() const
{
    Strings events = split(TRY(read("available_events")));
    std::ranges::sort(events);
    return events;
}

Strings Tracefs::tracers() const
{
    return split(read("available_tracers").value_or(""));
}

Strings Tracefs::clocks() const
{
    return split(read("trace_clock").value_or(""), "[] \n");
}

std::string Tracefs::currentClock() const
{
    for (const std::string& word : split(read("trace_clock").value_or("")))
        if (word.starts_with('['))
            return word.substr(1, word.size() - 2);
    return "local";
}

std::vector<uint32_t> Tracefs::cpus() const
{
    std::vector<uint32_t> cpus;
    for (const std::string& folder : expandGlob(path("per_cpu/cpu*")))
        if (const auto cpu = countAfter(folder, "per_cpu/cpu"))
            cpus.push_back(static_cast<uint32_t>(*cpu));
    std::ranges::sort(cpus);
    return cpus;
}

std::string eventFile(std::string_view event, std::string_view file)
{
    return fmt::format("events/{}/{}", join(split(event, ":"), "/"), file);
}

std::string cpuFile(uint32_t cpu, std::string_view file)
{
    return fmt::format("per_cpu/cpu{}/{}", cpu, file);
}

} // namespace tracefin::record
