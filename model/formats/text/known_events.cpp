#include "model/formats/text/known_events.h"

#include <unordered_map>

namespace tracefin::text {
namespace {

std::vector<KnownEvent> schedulerEvents()
{
    return {
        {"sched",
         "sched_switch",
         {"prev_comm={prev_comm:s} prev_pid={prev_pid} prev_prio={prev_prio} prev_state={prev_state:state} "
          "==> next_comm={next_comm:s} next_pid={next_pid} next_prio={next_prio}",
          "prev_comm={prev_comm:s} prev_pid={prev_pid} prev_prio={prev_prio} prev_state={prev_state:state} "
          "next_comm={next_comm:s} next_pid={next_pid} next_prio={next_prio}",
          "task {prev_comm:s}:{prev_pid} [{prev_prio}] ({prev_state:state}) ==> {next_comm:s}:{next_pid} "
          "[{next_prio}]",
          "{prev_comm:s}:{prev_pid} [{prev_prio}] {prev_state:state} ==> {next_comm:s}:{next_pid} "
          "[{next_prio}]"},
         "next_prio"},
        {"sched",
         "sched_waking sched_wakeup sched_wakeup_new",
         {"comm={comm:s} pid={pid} prio={prio} target_cpu={target_cpu}",
          "comm={comm:s} pid={pid} prio={prio} success={success} target_cpu={target_cpu}",
          "{comm:s}:{pid} [{prio}] CPU:{target_cpu}",
          "{comm:s}:{pid} [{prio}] success={success} CPU:{target_cpu}",
          "{comm:s}:{pid} [{prio}]<CANT FIND FIELD success> CPU:{target_cpu}"},
         "target_cpu"},
        {"sched",
         "sched_migrate_task",
         {"comm={comm:s} pid={pid} prio={prio} orig_cpu={orig_cpu} dest_cpu={dest_cpu}"}},
        {"sched",
         "sched_stat_runtime",
         {"comm={comm:s} pid={pid} runtime={runtime} [ns] vruntime={vruntime} [ns]",
          "comm={comm:s} pid={pid} runtime={runtime} [ns]",
          "comm={comm:s} pid={pid} runtime={runtime} vruntime={vruntime}"}},
        {"sched",
         "sched_stat_wait sched_stat_sleep sched_stat_iowait sched_stat_blocked",
         {"comm={comm:s} pid={pid} delay={delay} [ns]"}},
        {"sched",
         "sched_process_exit sched_process_free sched_process_wait sched_wait_task",
         {"comm={comm:s} pid={pid} prio={prio}",
          "comm={comm:s} pid={pid} prio={prio} group_dead={group_dead:false|true}"}},
        {"sched",
         "sched_process_fork",
         {"comm={parent_comm:s} pid={parent_pid} child_comm={child_comm:s} child_pid={child_pid}",
          "parent_comm={parent_comm:s} parent_pid={parent_pid} child_comm={child_comm:s} "
          "child_pid={child_pid}"}},
        {"sched", "sched_process_exec", {"filename={filename:s} pid={pid} old_pid={old_pid}"}},
        {"sched", "sched_pi_setprio", {"comm={comm:s} pid={pid} oldprio={oldprio} newprio={newprio}"}},
        {"sched", "sched_blocked_reason", {"pid={pid} iowait={io_wait} caller={caller:v}"}},
        {"task",
         "task_newtask",
         {"pid={pid} comm={comm:s} clone_flags={clone_flags:x} oom_score_adj={oom_score_adj}"}},
        {"task",
         "task_rename",
         {"pid={pid} oldcomm={oldcomm:s} newcomm={newcomm:s} oom_score_adj={oom_score_adj}",
          "oldcomm={oldcomm:s} newcomm={newcomm:s} oom_score_adj={oom_score_adj}"}},
        {"power", "cpu_idle cpu_frequency", {"state={state} cpu_id={cpu_id}"}},
        {"power", "cpu_frequency_limits", {"min={min_freq} max={max_freq} cpu_id={cpu_id}"}},
        {"kmem",
         "rss_stat",
         {"mm_id={mm_id} curr={curr} type={member:MM_FILEPAGES|MM_ANONPAGES|MM_SWAPENTS|MM_SHMEMPAGES} "
          "size={size}B"}},
        {"rcu", "rcu_utilization", {"s={s:s}", "{s:s}"}},
        {"lock", "contention_begin", {"{lock_addr:p} (flags={flags:+SPIN|READ|WRITE|RT|PERCPU|MUTEX})"}},
        {"lock", "contention_end", {"{lock_addr:p} (ret={ret})"}},
        {"signal",
         "signal_generate",
         {"sig={sig} errno={errno} code={code} comm={comm:s} pid={pid} grp={group} res={result}"}},
        {"signal",
         "signal_deliver",
         {"sig={sig} errno={errno} code={code} sa_handler={sa_handler:p} sa_flags={sa_flags:x}"}},
    };
}

std::vector<KnownEvent> interruptEvents()
{
    return {
        {"irq", "irq_handler_entry", {"irq={irq} name={name:s}"}, "irq"},
        {"irq", "irq_handler_exit", {"irq={irq} ret={ret:unhandled|handled}"}, "irq"},
        {"irq", "softirq_entry softirq_exit softirq_raise", {"vec={vec} [action={:s}]", "vec={vec}"}, "vec"},
        {"powerpc",
         "irq_entry irq_exit timer_interrupt_entry timer_interrupt_exit doorbell_entry doorbell_exit",
         {"pt_regs={regs:p}"}},
        {"ipi", "ipi_entry ipi_exit", {"({reason:s})"}},
        {"ipi", "ipi_raise", {"target_mask={target_cpus:w} ({reason:s})"}},
        {"nmi", "nmi_handler", {"{handler:v}() delta_ns: {delta_ns} handled: {handled}"}},
        {"timer", "hrtimer_cancel hrtimer_expire_exit", {"hrtimer={hrtimer:p}"}},
        {"timer",
         "hrtimer_start",
         {"hrtimer={hrtimer:p} function={function:v} expires={expires} softexpires={softexpires} "
          "mode={mode:+REL|PINNED|SOFT|HARD} was_armed={was_armed}",
          "hrtimer={hrtimer:p} function={function:v} expires={expires} softexpires={softexpires} "
          "mode={mode:+REL|PINNED|SOFT|HARD}"}},
        {"timer",
         "hrtimer_expire_entry",
         {"hrtimer={hrtimer:p} function={function:v} now={now}",
          "hrtimer={hrtimer:p} now={now} function={function:v}"}},
        {"workqueue",
         "workqueue_execute_start workqueue_execute_end",
         {"work struct {work:p}: function {function:v}", "work struct {work:p}"}},
        {"workqueue",
         "workqueue_activate_work",
         {"work struct {work:p}", "work struct {work:p} function={function:v}"}},
        {"workqueue",
         "workqueue_queue_work",
         {"work struct={work:p} function={function:v} workqueue={workqueue:s} req_cpu={req_cpu} cpu={cpu}"}},
        {"osnoise", "irq_noise", {"{desc:s}:{vector} start {start:seconds} duration {duration} ns"}},
        {"osnoise", "softirq_noise", {"{:s}:{vector} start {start:seconds} duration {duration} ns"}},
        {"osnoise", "thread_noise", {"{comm:s}:{pid} start {start:seconds} duration {duration} ns"}},
        {"osnoise", "nmi_noise", {"start {start:seconds} duration {duration} ns"}},
        {"osnoise",
         "sample_threshold",
         {"start {start:seconds} duration {duration} ns interference {interference}"}},
    };
}

std::vector<KnownEvent> deviceEvents()
{
    return {
        {"spi", "spi_controller_busy spi_controller_idle spi_master_busy spi_master_idle", {"spi{bus_num}"}},
        {"spi", "spi_message_submit spi_message_start", {"spi{bus_num}.{chip_select} {msg:p}"}},
        {"spi", "spi_message_done", {"spi{bus_num}.{chip_select} {msg:p} len={actual}/{frame}"}},
        {"spi",
         "spi_transfer_start spi_transfer_stop",
         {"spi{bus_num}.{chip_select} {xfer:p} len={len} tx=[{tx_buf:bytes}] rx=[{rx_buf:bytes}]",
          "spi{bus_num}.{chip_select} {xfer:p} len={len}",
          "bus_num={bus_num} chip_select={chip_select} xfer={xfer:p} len={len} rx_buf= "
          "tx_buf=ARRAY[{tx_buf:bytes}]",
          "bus_num={bus_num} chip_select={chip_select} xfer={xfer:p} len={len} rx_buf=ARRAY[{rx_buf:bytes}] "
          "tx_buf="}},
        {"spi",
         "spi_set_cs",
         {"spi{bus_num}.{chip_select} {enable:deactivate|activate}",
          "spi{bus_num}.{chip_select} {enable:deactivate|activate}, cs_high"}},
        {"spi",
         "spi_setup",
         {"spi{bus_num}.{chip_select} setup mode {mode}, {bits_per_word} bits/w, {max_speed_hz} Hz max --> "
          "{status}",
          "spi{bus_num}.{chip_select} setup mode {mode}, {options:s}, {bits_per_word} bits/w, {max_speed_hz} "
          "Hz max --> {status}"}},
        {"clk", "clk_set_rate clk_set_rate_complete clk_set_min_rate clk_set_max_rate", {"{name:w} {rate}"}},
        {"clk",
         "clk_enable clk_enable_complete clk_disable clk_disable_complete clk_prepare clk_prepare_complete "
         "clk_unprepare clk_unprepare_complete",
         {"name={name:w}", "{name:w}"}},
        {"power", "clock_set_rate clock_enable clock_disable", {"{name:w} state={state} cpu_id={cpu_id}"}},
        {"power", "suspend_resume", {"{action:s}[{val}] {start:end|begin}"}},
        {"power",
         "wakeup_source_activate wakeup_source_deactivate",
         {"name={name:s} state={state}", "{name:s} state={state}"}},
        {"power",
         "device_pm_callback_start",
         {"{driver:s} {device:s}, parent: {parent:s}, {pm_ops:s}[{event:s}]"}},
        {"power", "device_pm_callback_end", {"{driver:s} {device:s}, err={error}"}},
        {"block",
         "block_rq_issue block_rq_insert block_rq_merge block_io_start block_io_done",
         {"{dev:dev} {rwbs:w} {bytes} ({cmd:s}) {sector} + {nr_sector} [{comm:s}]",
          "{dev:dev} {rwbs:w} {bytes} ({cmd:s}) {sector} + {nr_sector} {:w} [{comm:s}]"}},
        {"block",
         "block_rq_complete block_rq_requeue block_rq_error",
         {"{dev:dev} {rwbs:w} ({cmd:s}) {sector} + {nr_sector} [{error}]",
          "{dev:dev} {rwbs:w} ({cmd:s}) {sector} + {nr_sector} {:w} [{error}]"}},
        {"block",
         "block_bio_queue block_bio_backmerge block_bio_frontmerge block_bio_bounce block_getrq",
         {"{dev:dev} {rwbs:w} {sector} + {nr_sector} [{comm:s}]"}},
        {"block", "block_bio_complete", {"{dev:dev} {rwbs:w} {sector} + {nr_sector} [{error}]"}},
        {"block", "block_dirty_buffer block_touch_buffer", {"{dev:dev} sector={sector} size={size}"}},
        {"block", "block_plug", {"[{comm:s}]"}},
        {"block", "block_unplug", {"[{comm:s}] {nr_rq}"}},
    };
}

/// trace-cmd report -R writes each field in the base of the print format too. Older versions write decimals,
/// but no address with a leading zero.
std::vector<KnownEvent> driverEvents()
{
    return {
        {"i2c",
         "i2c_write i2c_reply",
         {"i2c-{adapter_nr} #{msg_nr} a={addr:x} f={flags:x} l={len} [{buf:bytes}]",
          "adapter_nr={adapter_nr} msg_nr={msg_nr} addr=0{addr:x} flags={flags:x} len={len}"}},
        {"i2c",
         "i2c_read",
         {"i2c-{adapter_nr} #{msg_nr} a={addr:x} f={flags:x} l={len}",
          "adapter_nr={adapter_nr} msg_nr={msg_nr} addr=0{addr:x} flags={flags:x} len={len}"}},
        {"i2c", "i2c_result", {"i2c-{adapter_nr} n={nr_msgs} ret={ret}"}},
        {"smbus",
         "smbus_read",
         {"i2c-{adapter_nr} a={addr:x} f={flags:x} c={command:x} {protocol:w}",
          "adapter_nr={adapter_nr} flags={flags:x} addr=0{addr:x} command={command:x}"}},
        // libtraceevent cannot print these bytes, and puts a complaint in their place.
        {"smbus",
         "smbus_write smbus_reply",
         {"i2c-{adapter_nr} a={addr:x} f={flags:x} c={command:x} {protocol:w} l={len} [ARG TYPE{:s}]",
          "i2c-{adapter_nr} a={addr:x} f={flags:x} c={command:x} {protocol:w} l={len} [{buf:bytes}]",
          "adapter_nr={adapter_nr} addr=0{addr:x} flags={flags:x} command={command:x}"}},
        {"smbus",
         "smbus_result",
         {"i2c-{adapter_nr} a={addr:x} f={flags:x} c={command:x} {protocol:w} {read_write:wr|rd} res={res}",
          "adapter_nr={adapter_nr} addr=0{addr:x} flags={flags:x} read_write={read_write} "
          "command={command:x}"}},
        {"gpio", "gpio_value", {"{gpio} {get:set|get} {value}"}},
        {"gpio", "gpio_direction", {"{gpio} {in:out|in} ({err})"}},
        {"regmap",
         "regmap_reg_write regmap_reg_read regmap_reg_read_cache",
         {"name={name:s} reg={reg:x} val={val:x}", "{name:s} reg={reg:x} val={val:x}"}},
        {"regmap",
         "regmap_hw_read_start regmap_hw_read_done regmap_hw_write_start regmap_hw_write_done "
         "regmap_async_write_start",
         {"name={name:s} reg={reg:x} count={count}", "{name:s} reg={reg:x} count={count}"}},
        {"regmap",
         "regmap_bulk_read regmap_bulk_write",
         {"{name:s} reg={reg:x} val={buf:bytes}", "name={name:s} reg={reg:x}"}},
        {"regmap",
         "regmap_cache_only regmap_cache_bypass",
         {"name={name:s} flag={flag}", "{name:s} flag={flag}"}},
        {"regmap",
         "regmap_async_io_complete regmap_async_complete_start regmap_async_complete_done",
         {"name={name:w}", "{name:w}"}},
        {"regmap", "regcache_sync", {"{name:w} type={type:w} status={status:s}"}},
        {"regmap", "regcache_drop_region", {"{name:s} {from}-{to}"}},
        {"mmc",
         "mmc_request_start mmc_request_done",
         {"{name:w}: {:start|end} struct mmc_request[{mrq:p}]:"}},
        {.system = "net",
         .names = "net_dev_queue net_dev_start_xmit net_dev_xmit netif_rx netif_receive_skb",
         .keyOfName = "dev"},
    };
}

std::vector<KnownEvent> tracerEvents()
{
    return {
        {"ftrace", "print bprint bputs", {"ip={ip:v} buf={buf:s}", "{ip:v}: {buf:s}", "{ip:v}:"}},
        {"ftrace",
         "function",
         {"ip={ip:v} parent_ip={parent_ip:v}", "{ip:v} <-- {parent_ip:v}", "{ip:v} <-{parent_ip:v}",
          "{ip:v}"}},
        {"ftrace", "funcgraph_entry", {"func={func:v} depth={depth}", "--> {func:v} ({depth})"}},
        {"ftrace",
         "funcgraph_exit",
         {"func={func:v} depth={depth} overrun={overrun} calltime={calltime:x} rettime={rettime:x}",
          "func={func:v} calltime={calltime:x} rettime={rettime:x} overrun={overrun} depth={depth}",
          "func={func:v} overrun={overrun} calltime={calltime:x} rettime={rettime:x} depth={depth}",
          "<-- {func:v} ({depth}) (start: {calltime:x} end: {rettime:x}) over: {overrun}"}},
        {"ftrace", "timerlat", {"seq:{seqnum} context:{context} timer_latency:{timer_latency}"}},
        {"ftrace", "kernel_stack user_stack osnoise hwlat raw_data wakeup context_switch"},
        {"raw_syscalls", "sys_enter", {"NR {id} ({args:words})"}},
        {"raw_syscalls", "sys_exit", {"NR {id} = {ret}"}},
    };
}

std::unordered_map<Text, KnownEvent> eventsByName()
{
    std::unordered_map<Text, KnownEvent> byName;
    for (const auto& group :
         {schedulerEvents(), interruptEvents(), deviceEvents(), driverEvents(), tracerEvents()}) {
        for (const KnownEvent& event : group) {
            for (Text names = event.names; !names.empty();)
                byName.emplace(takeUntil(names, ' '), event);
        }
    }
    return byName;
}

} // namespace

const KnownEvent* knownEvent(Text name)
{
    static const auto kByName = eventsByName();
    const auto found = kByName.find(name);
    return found == kByName.end() ? nullptr : &found->second;
}

const std::vector<KnownEvent>& unnamedEvents()
{
    static const std::vector<KnownEvent> kEvents{
        {"ftrace", "function", {"{ip:v} <-{parent_ip:v}", "{ip:w}"}},
        {"ftrace",
         "timerlat",
         {"#{seqnum} context {context:irq|thread|user-ret} timer_latency {timer_latency} ns"}},
        {"ftrace",
         "osnoise",
         {"{runtime} {noise} {:w} {max_sample} {hw_count} {nmi_count} {irq_count} {softirq_count} "
          "{thread_count}"}},
        {"ftrace", "hwlat", {"#{seqnum} inner/outer(us): {duration}/{outer_duration} ts:{:s}"}},
        {"ftrace", "raw_data", {"# {id:x} buf:{buf:bytes}"}},
        {"ftrace",
         "wakeup",
         {"{prev_pid}:{prev_prio}:{prev_state:state} + [{next_cpu}] "
          "{next_pid}:{next_prio}:{next_state:state} {:s}"}},
        {"ftrace",
         "context_switch",
         {"{prev_pid}:{prev_prio}:{prev_state:state} ==> [{next_cpu}] "
          "{next_pid}:{next_prio}:{next_state:state} {:s}"}},
    };
    return kEvents;
}

} // namespace tracefin::text
