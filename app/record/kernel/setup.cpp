#include "kernel/setup.h"

#include <algorithm>
#include <set>

namespace tracefin::record {
namespace {

uint64_t defaultBufferKb(size_t cpus)
{
    constexpr uint64_t kUsual = 4096;
    constexpr uint64_t kLeast = 128;
    constexpr uint64_t kShareOfMemory = 16;
    const std::string memory = readFile("/proc/meminfo").value_or("");
    const uint64_t availableKb =
        countAfter(memory, "MemAvailable:").value_or(countAfter(memory, "MemFree:").value_or(0));
    return std::clamp(availableKb / kShareOfMemory / cpus, kLeast, kUsual);
}

// A filter that names a field suits only some of the events that a glob matches, and the rest go unfiltered.
Result<> applyFilter(TraceBuffer& buffer, const std::string& filter, const EventSelection& events,
                     Reporter& reporter)
{
    Strings refused;
    bool accepted = false;
    for (const auto& [event, itsFilter] : events) {
        if (itsFilter != filter)
            continue;
        if (buffer.set(eventFile(event, "filter"), filter))
            accepted = true;
        else
            refused.push_back(event);
    }
    if (!accepted)
        return fail("{} '{}' for {}.{}", kFilterRefused, filter, refused.back(), buffer.lastComplaint());
    if (!refused.empty())
        reporter.warning(fmt::format("the filter '{}' does not suit {}: recorded unfiltered", filter,
                                     join(refused, ", ")));
    return {};
}

Result<> setFunctions(TraceBuffer& buffer, const std::string& file, const Strings& patterns)
{
    if (patterns.empty())
        return {};
    const bool isAtTop = !buffer.files().has(file);
    if (isAtTop && !buffer.top().has(file))
        return fail("this kernel cannot choose among functions. Build it with CONFIG_DYNAMIC_FTRACE.");
    // The newline makes the kernel judge the last pattern in the write, rather than silently at the close.
    const std::string lines = join(patterns, "\n") + '\n';
    if (auto written = isAtTop ? buffer.setAtTop(file, lines) : buffer.set(file, lines); !written)
        return fail("one of '{}' matches no function in available_filter_functions ({})",
                    join(patterns, "', '"), written.error());
    return {};
}

} // namespace

bool isStreamingTracer(const std::string& tracer)
{
    return !tracer.starts_with("wakeup") && !tracer.ends_with("off");
}

Result<> checkTracer(const Tracefs& top, const std::string& tracer)
{
    if (tracer.empty())
        return {};
    if (!contains(top.tracers(), tracer))
        return fail("this kernel has no tracer '{}'. It has {}.", tracer, join(top.tracers(), ", "));
    if (!isStreamingTracer(tracer))
        return fail(
            "the {} tracer keeps one worst case as text, and cannot be recorded. Try --stop-on-latency.",
            tracer);
    return {};
}

Result<uint64_t> setBufferSize(TraceBuffer& buffer, uint64_t requestedKb)
{
    const std::vector<uint32_t> cpus = buffer.files().cpus();
    if (cpus.empty())
        return fail("{} lists no CPU", buffer.files().path("per_cpu"));
    const uint64_t sizeKb = requestedKb ? requestedKb : defaultBufferKb(cpus.size());

    if (TRY(buffer.files().read("buffer_size_kb")).starts_with('X')) { // the CPUs differ
        for (const uint32_t cpu : cpus)
            TRY(buffer.remember(cpuFile(cpu, "buffer_size_kb")));
    } else {
        TRY(buffer.remember("buffer_size_kb"));
    }
    if (auto written = buffer.files().write("buffer_size_kb", std::to_string(sizeKb)); !written)
        return fail("the kernel cannot give {} KB to each of {} CPUs ({}). Try a smaller -b.", sizeKb,
                    cpus.size(), written.error());
    // Wake the reader while most of the buffer is still free.
    TRY(buffer.setIfPresent("buffer_percent", "25"));
    return sizeKb;
}

Result<> setClock(TraceBuffer& buffer, const std::string& requested)
{
    // Unlike the kernel's default, mono agrees between CPUs, and with the times that programs print.
    const std::string clock = requested.empty() ? "mono" : requested;
    const Strings clocks = buffer.files().clocks();
    if (contains(clocks, clock))
        return buffer.set("trace_clock", clock);
    if (requested.empty())
        return {};
    return fail("this kernel has no clock '{}'. It has {}.", clock, join(clocks, ", "));
}

Result<> restrictToTasks(TraceBuffer& buffer, const std::vector<int>& pids, bool followChildren)
{
    if (pids.empty())
        return {};
    std::string list;
    for (const int pid : pids) {
        if (pid != 0 && !exists(fmt::format("/proc/{}", pid)))
            return fail("no task has the pid {}", pid);
        list += fmt::format("{} ", pid);
    }
    TRY(buffer.set("set_event_pid", list));
    TRY(buffer.setIfPresent("set_ftrace_pid", list));
    if (!followChildren)
        return {};
    TRY(buffer.set("options/event-fork", "1"));
    return buffer.setIfPresent("options/function-fork", "1");
}

Result<> enableEvents(TraceBuffer& buffer, const EventSelection& events, Reporter& reporter)
{
    std::set<std::string> filters;
    for (const auto& [event, filter] : events)
        if (!filter.empty() && filters.insert(filter).second)
            TRY(applyFilter(buffer, filter, events, reporter));

    TRY(buffer.remember("set_event"));
    for (const auto& [event, filter] : events)
        if (auto enabled = buffer.files().write(eventFile(event, "enable"), "1"); !enabled)
            reporter.warning(fmt::format("{} is not recorded: {}", event, enabled.error()));
    return {};
}

void enableSleepStacks(TraceBuffer& buffer, Reporter& reporter)
{
    // On every kernel the states of sleep are in the low bits, and the mark of a preemption is above them.
    const std::string file = eventFile("sched:sched_switch", "trigger");
    if (("\n" + buffer.files().read(file).value_or("")).find("\nstacktrace") != std::string::npos)
        return;
    if (auto written = buffer.set(file, "stacktrace if prev_state & 255"); !written)
        reporter.warning(
            fmt::format("the stacks of tasks that go to sleep are not recorded: {}", written.error()));
}

Result<> enableTracer(TraceBuffer& buffer, const Options& options)
{
    if (options.tracer.empty())
        return {};
    TRY(setFunctions(buffer, "set_ftrace_filter", options.functions));
    TRY(setFunctions(buffer, "set_ftrace_notrace", options.excludedFunctions));
    if (options.graphDepth || !options.graphFunctions.empty()) {
        if (buffer.top().read("current_tracer").value_or("").starts_with("function_graph"))
            return fail("-g and --max-graph-depth would change the function_graph that runs in {} too. To "
                        "give that trace up: echo nop > {}",
                        buffer.top().folder(), buffer.top().path("current_tracer"));
        TRY(buffer.setAtTop("max_graph_depth", std::to_string(options.graphDepth)));
        TRY(setFunctions(buffer, "set_graph_function", options.graphFunctions));
    }
    // The kernel then logs the stack of whatever held up a sample that is over the threshold.
    if (options.latency && options.stopsOnSample && options.tracer == "timerlat") {
        const auto threshold = std::chrono::ceil<std::chrono::microseconds>(*options.latency);
        TRY(buffer.setAtTop("osnoise/print_stack", std::to_string(threshold.count())));
    }
    return buffer.set("current_tracer", options.tracer);
}

Result<> hideOwnThreadsFromTracer(TraceBuffer& buffer)
{
    std::string list;
    for (const std::string& thread : expandGlob("/proc/self/task/*"))
        list += thread.substr(thread.rfind('/') + 1) + ' ';
    return buffer.setIfPresent("set_ftrace_notrace_pid", list);
}

} // namespace tracefin::record
