// In the kernel's text, only the name tells a tracepoint from a function that has called trace_printk.
// Families that a driver's own functions would rarely be named like are listed by their prefix. The events
// that the reader of text has patterns for need no entry.

#include "model/base/text.h"
#include "model/kernel/printed_reader.h"

namespace tracefin {
namespace {

constexpr std::string_view kTracepointPrefixes =
    "9p_ add_delayed_ alarmtimer_ amdgpu_ api_ ata_ atapi_ binder_ block_ bpf_ br_fdb_ break_lease_ btrfs_ "
    "call_function_ cfg80211_ cgroup_ clk_set_ clk_rate_request_ cma_alloc contention_ cpu_idle "
    "cpufreq_interactive_ cpufreq_sched_ cpuhp_ cros_ec_request_ csd_ damon_ dax_ deferred_error_apic_ "
    "dev_pm_qos_ devfreq_ devlink_ dma_fence_ drm_sched_ drm_vblank_event drv_ dwc3_ep_ dwc3_gadget_ "
    "erofs_ error_apic_ ext3_ ext4_ f2fs_ fence_ fib6_ fib_ filemap_ fuse_request_ hcall_ hrtimer_ "
    "hugepage_ hwmon_attr_ hyperv_ i915_ icc_set_bw inet_s initcall_ io_uring_ iocost_ iomap_ ipi_ "
    "irq_matrix_ irq_work_ itimer_ iwlwifi_ jbd2_ jbd_ kmem_cache_ ksm_ kvm_ kyber_ local_timer_ locks_ "
    "lowmemory_ ma_ mm_ mmap_lock_ mmiotrace_ module_ mptcp_ napi_gro_ neigh_ net_dev_ netfs_ "
    "netif_receive_skb netif_rx nfs4_ nfs_ nfsd_ opal_ page_fault_ page_pool_ percpu_ pm_qos_ pseudo_lock_ "
    "qdisc_ rcu_ rdev_ regulator_bypass_ regulator_disable regulator_enable regulator_set_voltage "
    "reschedule_ rpc_ rseq_ rtc_timer_ run_delayed_ s390_ sched_ scmi_xfer_ scsi_dispatch_cmd_ "
    "snd_soc_bias_level_ snd_soc_dapm_ snd_soc_jack_ spurious_apic_ svc_ sys_enter sys_exit tasklet_ tcp_ "
    "thermal_apic_ thermal_power_ threshold_apic_ timer_expire_ tmigr_ ufshcd_ usb_ep_ usb_gadget_ vb2_ "
    "vector_ wbt_ workqueue_ writeback_ x86_ xdp_ xen_ xfs_ xhci_ xprt_";

constexpr std::string_view kTracepointNames =
    " add_device_to_group aer_event alloc_vmap_area amd_pstate_perf arm_event attach_device_to_domain "
    "balance_dirty_pages bdi_dirty_ratelimit branch cdev_update clock_set_parent cma_release compact_retry "
    "console consume_skb cpu_capacity credit_entropy_bits debit_entropy detach_device_from_domain "
    "devres_log dma_alloc dma_free dma_heap_stat dma_map_page dma_map_sg dma_sync_sg_for_cpu "
    "dma_sync_sg_for_device dma_sync_single_for_cpu dma_sync_single_for_device dma_unmap_page dma_unmap_sg "
    "drm_run_job dwc3_alloc_request dwc3_complete_trb dwc3_ctrl_req dwc3_event dwc3_free_request "
    "dwc3_prepare_trb dwc3_readl dwc3_writel emulate_vsyscall error_report_end exit_mmap extlog_mem_event "
    "extract_entropy extract_entropy_user fcntl_setlk fdb_delete file_check_and_advance_wb_err "
    "find_free_extent finish_task_reaping flock_lock_inode flush_foreign folio_wait_writeback "
    "free_vmap_area_noflush func_repeats generic_add_lease generic_delete_lease get_random_bytes "
    "global_dirty_state gpu_frequency gpu_mem_total guest_halt_poll_ns hash_fault i2c_slave icmp_send "
    "inode_foreign_history inode_switch_wbs instruction_emulation io_page_fault ion_stat irq_disable "
    "irq_enable kfree kfree_skb kmalloc kmalloc_node leases_conflict lock_acquire lock_acquired "
    "lock_contended lock_release machine_suspend map mark_victim mc_event mce_record mdio_access "
    "mem_connect mem_disconnect mem_return_failed memory_failure_event mix_pool_bytes "
    "mix_pool_bytes_nolock mmc_blk_erase_end mmc_blk_erase_start mmc_blk_rw_end mmc_blk_rw_start napi_poll "
    "netlink_extack non_standard_event notifier_register notifier_run notifier_unregister nvme_async_event "
    "nvme_complete_rq nvme_setup_cmd nvme_sq oom_score_adj_update posix_lock_inode power_domain_target "
    "powernv_throttle preempt_disable preempt_enable prq_report pstate_sample purge_vmap_area_lazy "
    "pwm_apply pwm_get qi_submit random_read rdpmc read_msr reclaim_retry_zone remove_device_from_group "
    "remove_migration_pmd remove_migration_pte rpm_idle rpm_resume rpm_return_int rpm_status rpm_suspend "
    "rpm_usage rpmh_send_msg rpmh_tx_done rtc_alarm_irq_enable rtc_irq_set_freq rtc_irq_set_state "
    "rtc_read_alarm rtc_read_offset rtc_read_time rtc_set_alarm rtc_set_offset rtc_set_time "
    "sb_clear_inode_writeback sb_mark_inode_writeback scmi_fc_call scmi_msg_dump scmi_rx_done "
    "scsi_eh_wakeup selinux_audited set_migration_pmd set_migration_pte sk_data_ready "
    "skb_copy_datagram_iovec skip_task_reaping sock_exceed_buf_limit sock_rcvqueue_full sock_recv_length "
    "sock_send_length spi_mem_start_op spi_mem_stop_op spmi_cmd spmi_read_begin spmi_read_end "
    "spmi_write_begin spmi_write_end start_task_reaping stop_queue swiotlb_bounced sync_pt sync_timeline "
    "sync_wait tegra_dma_complete_cb tegra_dma_isr tegra_dma_tx_status test_pages_isolated "
    "thermal_pressure_update thermal_temperature thermal_zone_trip tick_stop time_out_leases "
    "timer_base_idle timer_cancel timer_init timer_start tlb_flush tlbia tlbie track_foreign_dirty "
    "trap_reg udp_fail_queue_rcv_skb unmap urandom_read user_enter user_exit v4l2_dqbuf v4l2_qbuf "
    "vgic_update_irq_pending vm_unmapped_area vma_mas_szero vma_store wait_on_page_writeback wake_queue "
    "wake_reaper watchdog_ping watchdog_set_timeout watchdog_start watchdog_stop wbc_writepage write_msr ";

} // namespace

bool isTracepointName(std::string_view name)
{
    for (std::string_view rest = kTracepointPrefixes; !rest.empty();) {
        if (name.starts_with(takeUntil(rest, ' ')))
            return true;
    }
    return kTracepointNames.find(' ' + std::string(name) + ' ') != std::string_view::npos;
}

} // namespace tracefin
