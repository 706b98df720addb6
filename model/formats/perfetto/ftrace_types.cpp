#include "model/formats/perfetto/ftrace_types.h"

#include "model/base/text.h"

namespace tracefin::perfetto {
namespace {

using Kind = FtraceType::Kind;

// On each line: the system, the events with their numbers, and after the bar their fields from number 1 on.
// A number is signed unless it is marked u(nsigned), x (an address), f(unction), r(epeated) or b(ytes).
// A dash stands for a number that is not in use, and an indented line goes on from the one before.
constexpr Text kTypes = R"(
ftrace print=3 | ip:x buf
ftrace funcgraph_entry=437 | depth func:f
ftrace funcgraph_exit=438 | calltime:u depth func:f overrun rettime:u
sched sched_switch=4 | prev_comm prev_pid prev_prio prev_state next_comm next_pid next_prio
sched sched_wakeup=17 sched_waking=20 sched_wakeup_new=114 | comm pid prio success target_cpu
sched sched_blocked_reason=18 | pid caller:f io_wait
sched sched_cpu_hotplug=19 | affected_cpu error status
sched sched_migrate_task=491 | comm pid prio orig_cpu dest_cpu running load
sched sched_pi_setprio=353 | comm newprio oldprio pid
sched sched_process_exec=237 | filename pid old_pid
sched sched_process_exit=238 | comm pid tgid prio
sched sched_process_fork=239 | parent_comm parent_pid child_comm child_pid
sched sched_process_free=240 sched_process_hang=241 sched_process_wait=242 | comm pid prio
task task_newtask=235 | pid comm clone_flags:x oom_score_adj
task task_rename=236 | pid oldcomm newcomm oom_score_adj
signal signal_deliver=324 | code sa_flags:x sig
signal signal_generate=325 | code comm group pid result sig
raw_syscalls sys_enter=329 | id args:r
raw_syscalls sys_exit=330 | id ret
irq irq_handler_entry=36 | irq name handler:x
irq irq_handler_exit=37 | irq ret
irq softirq_entry=24 softirq_exit=25 softirq_raise=26 | vec
irq_vectors local_timer_entry=559 local_timer_exit=560 | vector
ipi ipi_entry=21 ipi_exit=22 | reason
ipi ipi_raise=23 | target_cpus:x reason
timer hrtimer_start=551 | hrtimer:x function:f expires softexpires mode
timer hrtimer_cancel=552 hrtimer_expire_exit=554 | hrtimer:x
timer hrtimer_expire_entry=553 | hrtimer:x now function:f
timer timer_start=555 | timer:x function:f expires:u now:u deferrable flags bucket_expiry:u
timer timer_expire_entry=557 | timer:x now:u function:f baseclk:u
timer timer_cancel=556 timer_expire_exit=558 | timer:x
workqueue workqueue_activate_work=56 workqueue_execute_end=57 workqueue_execute_start=58 | work:x function:f
workqueue workqueue_queue_work=59 | work:x function:f workqueue:x req_cpu cpu workqueue
power cpu_frequency=11 cpu_idle=13 | state cpu_id
power cpu_frequency_limits=12 | min_freq max_freq cpu_id
power clock_enable=14 clock_disable=15 clock_set_rate=16 | name state cpu_id
power gpu_frequency=332 | gpu_id state
power suspend_resume=113 | action val start
power wakeup_source_activate=404 wakeup_source_deactivate=405 | name state:x
clk clk_enable=320 clk_disable=321 clk_set_rate=322 | name rate:u
devfreq devfreq_frequency=541 | dev_name freq:u prev_freq:u busy_time:u total_time:u
thermal thermal_temperature=341 | id temp temp_prev thermal_zone
thermal cdev_update=342 | target type
regulator regulator_disable=60 regulator_disable_complete=61 regulator_enable=62 | name
regulator regulator_enable_complete=63 regulator_enable_delay=64 | name
regulator regulator_set_voltage=65 | name min max
regulator regulator_set_voltage_complete=66 | name val
i2c i2c_read=27 i2c_write=28 i2c_reply=30 | adapter_nr msg_nr addr flags len - buf:b
i2c i2c_result=29 | adapter_nr nr_msgs ret
block block_rq_issue=45 block_rq_insert=126 | dev sector nr_sector bytes rwbs comm cmd
block block_rq_complete=125 block_rq_abort=124 block_rq_requeue=129 | dev sector nr_sector errors rwbs cmd error
vmscan mm_vmscan_direct_reclaim_begin=46 mm_vmscan_memcg_reclaim_begin=607 | order may_writepage gfp_flags:x
vmscan mm_vmscan_direct_reclaim_end=47 mm_vmscan_memcg_reclaim_end=608 | nr_reclaimed
vmscan mm_vmscan_kswapd_wake=48 mm_vmscan_kswapd_sleep=49 | nid order zid
filemap mm_filemap_add_to_page_cache=97 mm_filemap_delete_from_page_cache=98 | pfn i_ino index s_dev page:x
kmem rss_stat=313 | member size curr mm_id
oom oom_score_adj_update=326 | comm oom_score_adj pid
oom mark_victim=334 | pid
cgroup cgroup_attach_task=67 cgroup_transfer_tasks=71 | dst_root dst_id pid comm cname dst_level dst_path
binder binder_transaction=50 | debug_id target_node to_proc to_thread reply code flags
binder binder_transaction_received=51 | debug_id
binder binder_set_priority=52 | proc thread old_prio new_prio desired_prio
binder binder_lock=53 binder_locked=54 binder_unlock=55 | tag
binder binder_transaction_alloc_buf=323 | data_size debug_id offsets_size extra_buffers_size
net netif_receive_skb=360 | len name skbaddr:x
net net_dev_xmit=361 | len name rc skbaddr:x
printk console=408 | msg
gpu_mem gpu_mem_total=340 | gpu_id pid size
dma_fence dma_fence_init=414 dma_fence_emit=415 dma_fence_signaled=416 | context driver seqno timeline
dma_fence dma_fence_wait_start=417 dma_fence_wait_end=418 | context driver seqno timeline
systrace zero_mark_write=331 | flag name pid value
mdss tracing_mark_write=80 | pid trace_name trace_begin
sde sde_tracing_mark_write=333 | pid trace_name trace_type value trace_begin
dpu dpu_tracing_mark_write=348 g2d_tracing_mark_write=349 | pid trace_name trace_begin name type value
mali mali_tracing_mark_write=350 | name pid type value
samsung samsung_tracing_mark_write=484 | pid trace_name trace_begin trace_type value
lwis lwis_tracing_mark_write=467 | lwis_name type pid func_name value
i2c smbus_read=31 | adapter_nr flags addr command protocol
i2c smbus_write=32 smbus_reply=34 | adapter_nr addr flags command len protocol
i2c smbus_result=33 | adapter_nr addr flags read_write command res protocol
block block_bio_backmerge=115 block_bio_bounce=116 block_bio_frontmerge=118 | dev sector nr_sector rwbs comm
block block_bio_queue=119 block_getrq=122 block_sleeprq=130 | dev sector nr_sector rwbs comm
block block_bio_complete=117 | dev sector nr_sector error rwbs
block block_bio_remap=120 | dev sector nr_sector old_dev old_sector rwbs
block block_rq_remap=128 | dev sector nr_sector old_dev old_sector nr_bios rwbs
block block_dirty_buffer=121 block_touch_buffer=132 | dev sector size
block block_plug=123 | comm
block block_unplug=133 | nr_rq comm
block block_split=131 | dev sector new_sector rwbs comm
block block_io_start=546 block_io_done=547 | dev sector nr_sector bytes ioprio rwbs comm cmd
ext4 ext4_da_write_begin=41 ext4_write_begin=219 | dev ino pos len flags
ext4 ext4_da_write_end=42 ext4_write_end=230 | dev ino pos len copied
ext4 ext4_sync_file_enter=43 | dev ino parent datasync
ext4 ext4_sync_file_exit=44 | dev ino ret
ext4 ext4_writepages=232 | dev ino nr_to_write pages_skipped range_start range_end writeback_index
    sync_mode for_kupdate range_cyclic
ext4 ext4_writepages_result=233 | dev ino ret pages_written pages_skipped writeback_index sync_mode
compaction mm_compaction_begin=99 mm_compaction_end=103 | zone_start migrate_pfn free_pfn zone_end sync status
compaction mm_compaction_defer_compaction=100 mm_compaction_deferred=101 mm_compaction_defer_reset=102 |
    nid idx order considered defer_shift order_failed
compaction mm_compaction_finished=104 mm_compaction_suitable=110 | nid idx order ret
compaction mm_compaction_isolate_freepages=105 mm_compaction_isolate_migratepages=106 |
    start_pfn end_pfn nr_scanned nr_taken
compaction mm_compaction_kcompactd_sleep=107 mm_compaction_kcompactd_wake=108
    mm_compaction_wakeup_kcompactd=112 | nid order classzone_idx highest_zoneidx
compaction mm_compaction_migratepages=109 | nr_migrated nr_failed
compaction mm_compaction_try_to_compact_pages=111 | order gfp_mask:x mode prio
kmem kfree=298 kmem_cache_free=303 | call_site:x ptr:x
kmem kmalloc=299 kmem_cache_alloc=301 | bytes_alloc bytes_req call_site:x gfp_flags:x ptr:x
kmem kmalloc_node=300 kmem_cache_alloc_node=302 | bytes_alloc bytes_req call_site:x gfp_flags:x node ptr:x
kmem mm_page_alloc=307 | gfp_flags:x migratetype order page:x pfn
kmem mm_page_free=310 | order page:x pfn
synthetic rss_stat_throttled=359 | curr member mm_id size
vmscan mm_shrink_slab_start=443 | cache_items delta gfp_flags:x lru_pgs nr_objects_to_shrink pgs_scanned
    shr:x shrink:f total_scan nid priority
vmscan mm_shrink_slab_end=444 | new_scan retval shr:x shrink:f total_scan unused_scan nid
lowmemorykiller lowmemory_kill=35 | comm pid pagecache_size pagecache_limit free
cgroup cgroup_mkdir=68 cgroup_rmdir=70 cgroup_release=73 cgroup_rename=74 | root id cname level path
cgroup cgroup_remount=69 cgroup_destroy_root=72 cgroup_setup_root=75 | root ss_mask:x name
cpuhp cpuhp_exit=343 | cpu idx ret state
cpuhp cpuhp_multi_enter=344 cpuhp_enter=345 | cpu fun:x idx target
net inet_sock_set_state=362 | daddr dport family newstate oldstate protocol saddr skaddr:x sport
net tcp_retransmit_skb=363 | daddr dport saddr skaddr:x skbaddr:x sport state
net napi_gro_receive_entry=365 | data_len gso_size gso_type hash ip_summed l4_hash len mac_header
    mac_header_valid name napi_id nr_frags protocol queue_mapping skbaddr:x truesize vlan_proto
    vlan_tagged vlan_tci
net napi_gro_receive_exit=366 | ret
net kfree_skb=367 | location:x protocol skbaddr:x
kvm kvm_entry=376 | vcpu_pc:x
kvm kvm_exit=377 | esr_ec ret vcpu_pc:x
kvm kvm_mmio=384 | gpa:x len type val:x
kvm kvm_userspace_exit=399 | reason
kvm kvm_vcpu_wakeup=400 | ns valid waited
drm drm_vblank_event=409 | crtc high_prec seq time
drm drm_vblank_event_delivered=410 | crtc file:x seq
drm drm_sched_job=411 drm_run_job=412 | entity:x fence:x hw_job_count id job_count name
drm drm_sched_process_job=413 | fence:x
power device_pm_callback_start=504 | device driver parent pm_ops event
power device_pm_callback_end=505 | device driver error
power rpm_status=489 | name status
kprobes kprobe_event=542 | name type
)";

FtraceType::Member memberOf(Text word)
{
    const std::string name(word == "-" ? Text() : takeUntil(word, ':'));
    word = name.empty() ? Text() : word;
    constexpr Text kMarks = " uxfrb"; // By Kind.
    return {name, word.empty() ? Kind::Signed : static_cast<Kind>(kMarks.find(word))};
}

FtraceTypes parseTypes(Text table)
{
    FtraceTypes types;
    while (!table.empty()) {
        std::string whole(takeUntil(table, '\n'));
        while (table.starts_with(' '))
            (whole += ' ') += trimmed(takeUntil(table, '\n'));
        Text line = whole;
        Text events = trimmed(takeUntil(line, '|'));
        FtraceType type{.system = std::string(takeUntil(events, ' ')), .members = {{}}};
        for (line = trimmed(line); !line.empty();)
            type.members.push_back(memberOf(takeUntil(line, ' ')));
        while (!events.empty()) {
            type.name = takeUntil(events, '=');
            types[static_cast<uint32_t>(parseInteger(takeUntil(events, ' ')).value_or(0))] = type;
        }
    }
    return types;
}

} // namespace

const FtraceTypes& builtInTypes()
{
    static const FtraceTypes types = parseTypes(kTypes);
    return types;
}

void addDescribedType(Text descriptor, FtraceTypes& types)
{
    enum : uint32_t { Number = 1, Message = 2, Group = 3 };
    enum : uint32_t { Name = 1, Member = 2, MemberNumber = 3, MemberType = 5 };
    constexpr uint64_t kUnsigned64 = 4;
    constexpr uint64_t kMostMembers = 512;

    const Text message = fieldOf(descriptor, Message).bytes;
    FtraceType type{std::string(fieldOf(descriptor, Group).bytes), std::string(fieldOf(message, Name).bytes)};
    forEachMessage(message, Member, [&](Text member) {
        const uint64_t number = fieldOf(member, MemberNumber).value;
        if (number >= kMostMembers)
            return;
        type.members.resize(std::max(type.members.size(), number + 1));
        type.members[number] = {std::string(fieldOf(member, Name).bytes),
                                fieldOf(member, MemberType).value == kUnsigned64 ? Kind::Unsigned
                                                                                 : Kind::Signed};
    });
    if (!type.name.empty())
        types.try_emplace(static_cast<uint32_t>(fieldOf(descriptor, Number).value), std::move(type));
}

} // namespace tracefin::perfetto
