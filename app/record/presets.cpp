#include "presets.h"

#include <algorithm>

namespace tracefin::record {
namespace {

Strings concatenated(std::initializer_list<Strings> lists)
{
    Strings all;
    for (const Strings& list : lists)
        all.insert(all.end(), list.begin(), list.end());
    return all;
}

std::vector<Preset> makePresets()
{
    const Strings switches = {"sched:sched_switch"};
    const Strings wakeups = {"sched:sched_waking", "sched:sched_wakeup", "sched:sched_wakeup_new"};
    const Strings lives = {"sched:sched_process_fork", "sched:sched_process_exec", "sched:sched_process_exit",
                           "task:task_newtask", "task:task_rename"};
    const Strings interrupts = {"irq:*",         "irq_vectors:*_entry", "irq_vectors:*_exit",
                                "ipi:ipi_entry", "ipi:ipi_exit",        "nmi:nmi_handler"};
    const Strings waits = {"sched:sched_migrate_task",   "sched:sched_pi_setprio",
                           "sched:sched_blocked_reason", "syscalls:sys_enter_futex*",
                           "syscalls:sys_exit_futex*",   "timer:hrtimer_expire_*"};
    // preemptirq is left out: it logs each time that the kernel takes a spinlock.
    const Strings causes = {"sched:*",
                            "task:*",
                            "irq_vectors:*",
                            "workqueue:*",
                            "signal:*",
                            "cgroup:*",
                            "cpuhp:*",
                            "lock:contention_*",
                            "raw_syscalls:*",
                            "timer:hrtimer_start",
                            "timer:hrtimer_cancel",
                            "timer:timer_expire_*",
                            "block:block_rq_insert",
                            "block:block_rq_issue",
                            "block:block_rq_complete",
                            "vmscan:mm_vmscan_direct_reclaim_*",
                            "vmscan:mm_vmscan_memcg_reclaim_*",
                            "vmscan:mm_vmscan_kswapd_*",
                            "vmscan:mm_vmscan_throttled",
                            "compaction:mm_compaction_begin",
                            "compaction:mm_compaction_end",
                            "exceptions:page_fault_user",
                            "filemap:mm_filemap_add_to_page_cache",
                            "filemap:mm_filemap_delete_from_page_cache"};
    const Strings cpuPower = {"power:cpu_idle", "power:cpu_frequency"};
    const Strings devicePower = {"power:cpu_frequency_limits",
                                 "power:suspend_resume",
                                 "clk:clk_set_rate",
                                 "devfreq:devfreq_frequency",
                                 "thermal:thermal_temperature",
                                 "thermal:thermal_zone_trip",
                                 "regulator:regulator_set_voltage_complete"};

    const Strings cpufreq = {"cpufreq=/sys/devices/system/cpu/cpufreq/policy*/scaling_cur_freq"};
    const Strings devfreq = {"devfreq=/sys/class/devfreq/*/cur_freq"};
    const Strings thermal = {"thermal=/sys/class/thermal/thermal_zone*/temp"};
    const Strings gpu = {"gpu=/sys/class/kgsl/*/gpu_busy_percentage",
                         "gpu=/sys/class/drm/card[0-9]/device/gpu_busy_percent",
                         "gpu=/sys/class/devfreq/*gpu*/load", "gpu=/sys/class/misc/mali*/device/utilization"};
    const Strings meminfo = {
        "meminfo=/proc/meminfo#MemFree,MemAvailable,Cached,Dirty,AnonPages,Slab,SwapFree"};

    return {
        {"latency", "Who ran, and who waited for whom", switches,
         concatenated({wakeups, lives, interrupts, waits, cpuPower})},
        {.name = "why",
         .summary = "All that tells the cause of a delay, with the stacks of sleeping tasks",
         .events = switches,
         .extras = concatenated({wakeups, lives, interrupts, waits, cpuPower, causes}),
         .sleepStacks = true},
        {.name = "timerlat",
         .summary = "How late a timer wakes a real-time thread on each CPU, and what held it up",
         .events = {"osnoise:*"},
         .extras = concatenated({switches, wakeups, lives, interrupts, cpuPower}),
         .tracer = "timerlat",
         .measuresLatency = true},
        {.name = "osnoise",
         .summary = "What interrupts a thread that spins on each CPU",
         .events = {"osnoise:*"},
         .extras = concatenated({switches, wakeups, lives, interrupts}),
         .tracer = "osnoise",
         .measuresLatency = true},
        {"irq",
         "Interrupts, and the tasks that they wake",
         {"irq:*"},
         concatenated({interrupts, switches, wakeups})},
        {"spi",
         "SPI transfers with their bytes, scheduling and interrupts",
         {"spi:*"},
         concatenated({interrupts, switches, wakeups})},
        {"i2c",
         "I2C and SMBus transfers with their bytes, registers, GPIO lines, scheduling and interrupts",
         {"i2c:*"},
         concatenated({{"smbus:*", "regmap:*", "gpio:*"}, interrupts, switches, wakeups})},
        {"power", "Idle states, clocks, temperatures and GPU load", switches,
         concatenated({cpuPower, devicePower}), concatenated({cpufreq, devfreq, thermal, gpu})},
        {"calls", "Kernel function calls with their durations", switches, {}, {}, "function_graph"},
        {.name = "cpufreq", .summary = "The frequency of each group of CPUs", .polls = cpufreq},
        {.name = "devfreq", .summary = "The frequencies of memory, buses and GPUs", .polls = devfreq},
        {.name = "thermal", .summary = "The temperature of each thermal zone", .polls = thermal},
        {.name = "gpu", .summary = "The load of Adreno, AMD and Mali GPUs", .polls = gpu},
        {.name = "meminfo", .summary = "Free, cached and dirty memory", .polls = meminfo},
    };
}

Result<Preset> findPreset(const std::string& name, bool pollsOnly)
{
    Strings names;
    for (const Preset& preset : presets()) {
        if (pollsOnly && !preset.events.empty())
            continue;
        if (preset.name == name)
            return preset;
        names.push_back(preset.name);
    }
    return fail("'{}' is {} of the presets {}", name, pollsOnly ? "neither a path nor one" : "none",
                join(names, ", "));
}

Result<> apply(const Preset& preset, Options& options)
{
    if (preset.measuresLatency && !options.tracer.empty() && options.tracer != preset.tracer)
        return fail("the preset {} needs its own tracer, so it cannot go with {}", preset.name,
                    options.tracer);
    for (const std::string& pattern : preset.events)
        options.events.push_back({.pattern = pattern, .ofPreset = true});
    for (const std::string& pattern : preset.extras)
        options.events.push_back({.pattern = pattern, .ofPreset = true, .optional = true});
    for (const std::string& source : preset.polls)
        options.polls.push_back({source, preset.name});
    if (options.tracer.empty())
        options.tracer = preset.tracer;
    options.sleepStacks |= preset.sleepStacks;
    options.stopsOnSample |= preset.measuresLatency;
    return {};
}

} // namespace

const std::vector<Preset>& presets()
{
    static const std::vector<Preset> kPresets = makePresets();
    return kPresets;
}

Result<> applyPreset(const std::string& name, Options& options)
{
    return apply(TRY(findPreset(name, false)), options);
}

Result<> applyPollPreset(const std::string& name, Options& options)
{
    return apply(TRY(findPreset(name, true)), options);
}

} // namespace tracefin::record
