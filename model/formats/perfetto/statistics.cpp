#include "model/formats/perfetto/statistics.h"

#include "model/base/text.h"

#include <fmt/core.h>

namespace tracefin::perfetto {
namespace {

/// Names by number, from 1.
class Names {
public:
    explicit Names(Text words)
    {
        while (!words.empty())
            m_names.push_back(takeUntil(words, ' '));
    }

    bool has(uint64_t number) const { return number - 1 < m_names.size(); }
    std::string operator[](uint64_t number) const
    {
        return has(number) ? std::string(m_names[number - 1]) : std::to_string(number);
    }

private:
    std::vector<Text> m_names;
};

const Names kMemory(
    "MemTotal MemFree MemAvailable Buffers Cached SwapCached Active Inactive Active(anon) Inactive(anon) "
    "Active(file) Inactive(file) Unevictable Mlocked SwapTotal SwapFree Dirty Writeback AnonPages Mapped "
    "Shmem Slab SReclaimable SUnreclaim KernelStack PageTables CommitLimit Committed_AS VmallocTotal "
    "VmallocUsed VmallocChunk CmaTotal CmaFree Gpu Zram Misc ION_heap ION_heap_pool");

const Names kPaging(
    "nr_free_pages nr_alloc_batch nr_inactive_anon nr_active_anon nr_inactive_file nr_active_file "
    "nr_unevictable nr_mlock nr_anon_pages nr_mapped nr_file_pages nr_dirty nr_writeback "
    "nr_slab_reclaimable nr_slab_unreclaimable nr_page_table_pages nr_kernel_stack nr_overhead nr_unstable "
    "nr_bounce nr_vmscan_write nr_vmscan_immediate_reclaim nr_writeback_temp nr_isolated_anon "
    "nr_isolated_file nr_shmem nr_dirtied nr_written nr_pages_scanned workingset_refault "
    "workingset_activate workingset_nodereclaim nr_anon_transparent_hugepages nr_free_cma nr_swapcache "
    "nr_dirty_threshold nr_dirty_background_threshold pgpgin pgpgout pgpgoutclean pswpin pswpout "
    "pgalloc_dma pgalloc_normal pgalloc_movable pgfree pgactivate pgdeactivate pgfault pgmajfault "
    "pgrefill_dma pgrefill_normal pgrefill_movable pgsteal_kswapd_dma pgsteal_kswapd_normal "
    "pgsteal_kswapd_movable pgsteal_direct_dma pgsteal_direct_normal pgsteal_direct_movable "
    "pgscan_kswapd_dma pgscan_kswapd_normal pgscan_kswapd_movable pgscan_direct_dma pgscan_direct_normal "
    "pgscan_direct_movable pgscan_direct_throttle pginodesteal slabs_scanned kswapd_inodesteal "
    "kswapd_low_wmark_hit_quickly kswapd_high_wmark_hit_quickly pageoutrun allocstall pgrotated "
    "drop_pagecache drop_slab pgmigrate_success pgmigrate_fail compact_migrate_scanned "
    "compact_free_scanned compact_isolated compact_stall compact_fail compact_success compact_daemon_wake "
    "unevictable_pgs_culled unevictable_pgs_scanned unevictable_pgs_rescued unevictable_pgs_mlocked "
    "unevictable_pgs_munlocked unevictable_pgs_cleared unevictable_pgs_stranded nr_zspages nr_ion_heap "
    "nr_gpu_heap allocstall_dma allocstall_movable allocstall_normal compact_daemon_free_scanned "
    "compact_daemon_migrate_scanned nr_fastrpc nr_indirectly_reclaimable nr_ion_heap_pool "
    "nr_kernel_misc_reclaimable nr_shadow_call_stack_bytes nr_shmem_hugepages nr_shmem_pmdmapped "
    "nr_unreclaimable_pages nr_zone_active_anon nr_zone_active_file nr_zone_inactive_anon "
    "nr_zone_inactive_file nr_zone_unevictable nr_zone_write_pending oom_kill pglazyfree pglazyfreed "
    "pgrefill pgscan_direct pgscan_kswapd pgskip_dma pgskip_movable pgskip_normal pgsteal_direct "
    "pgsteal_kswapd swap_ra swap_ra_hit workingset_restore allocstall_device allocstall_dma32 "
    "balloon_deflate balloon_inflate balloon_migrate cma_alloc_fail cma_alloc_success nr_file_hugepages "
    "nr_file_pmdmapped nr_foll_pin_acquired nr_foll_pin_released nr_sec_page_table_pages "
    "nr_shadow_call_stack nr_swapcached nr_throttled_written pgalloc_device pgalloc_dma32 pgdemote_direct "
    "pgdemote_kswapd pgreuse pgscan_anon pgscan_file pgskip_device pgskip_dma32 pgsteal_anon pgsteal_file "
    "thp_collapse_alloc thp_collapse_alloc_failed thp_deferred_split_page thp_fault_alloc "
    "thp_fault_fallback thp_fault_fallback_charge thp_file_alloc thp_file_fallback "
    "thp_file_fallback_charge thp_file_mapped thp_migration_fail thp_migration_split thp_migration_success "
    "thp_scan_exceed_none_pte thp_scan_exceed_share_pte thp_scan_exceed_swap_pte thp_split_page "
    "thp_split_page_failed thp_split_pmd thp_swpout thp_swpout_fallback thp_zero_page_alloc "
    "thp_zero_page_alloc_failed vma_lock_abort vma_lock_miss vma_lock_retry vma_lock_success "
    "workingset_activate_anon workingset_activate_file workingset_nodes workingset_refault_anon "
    "workingset_refault_file workingset_restore_anon workingset_restore_file");

const Names kCpuTimes("cpu user nice system idle iowait irq softirq steal");
const Names kPressures("cpu_some cpu_full io_some io_full memory_some memory_full");
const Names kDisk("name read_sectors read_time_ms write_sectors write_time_ms discard_sectors "
                  "discard_time_ms flush_count flush_time_ms");
const Names kProcess("pid size rss rss_anon rss_file rss_shmem swap locked peak_rss oom_score_adj");

enum SystemStatistic : uint32_t {
    Memory = 1,
    Paging = 2,
    CpuTimes = 3,
    Forks = 4,
    IrqTotal = 5,
    Irq = 6,
    SoftIrqTotal = 7,
    SoftIrq = 8,
    CollectionEnd = 9,
    DeviceFrequency = 10,
    CpuFrequency = 11,
    FreePages = 12,
    Disk = 13,
    Pressure = 14,
    Thermal = 15,
    IdleTimes = 16,
    GpuFrequency = 17,
};

double numberIn(const WireField& field)
{
    return field.type == WireField::Type::varint ? static_cast<double>(field.integer()) : field.real();
}

bool isText(Text bytes)
{
    return std::ranges::all_of(bytes, [](char c) { return c >= ' ' && c <= '~'; });
}

bool isMessage(Text bytes)
{
    try {
        forEachField(bytes, [](const WireField&) {});
        return true;
    } catch (const Malformed&) {
        return false;
    }
}

class Sampler {
public:
    Sampler(Timestamp time, trackevent::TrackWriter& out) : m_time(time), m_out(out) {}

    void write(const std::string& name, double value, Text unit = {}, int64_t process = 0)
    {
        m_out.write({.phase = trackevent::Phase::Counter,
                     .time = m_time,
                     .owner = {process, process},
                     .name = name,
                     .value = value,
                     .unit = unit});
    }

    void readSystem(const WireField& field)
    {
        const auto key = [&] { return fieldOf(field.bytes, 1); };
        const auto value = [&] { return numberIn(fieldOf(field.bytes, 2)); };
        switch (field.number) {
        case Memory:
            return write("meminfo " + kMemory[key().value], value(), "kB");
        case Paging:
            return write("vmstat " + kPaging[key().value], value());
        case Forks:
            return write("forks", numberIn(field));
        case IrqTotal:
            return write("irq count", numberIn(field));
        case SoftIrqTotal:
            return write("softirq count", numberIn(field));
        case Irq:
            return write(fmt::format("irq {} count", key().value), value());
        case SoftIrq:
            return write(fmt::format("softirq {} count", key().value), value());
        case Pressure:
            return write("psi " + kPressures[key().value], value(), "ns");
        case CpuTimes:
            return readMembers(field, fmt::format("CPU {} time ", key().value), kCpuTimes, "ns");
        case Disk:
            return readMembers(field, fmt::format("disk {} ", key().bytes), kDisk, {});
        case CpuFrequency:
            return readEach(field, "cpufreq cpu", "kHz");
        case GpuFrequency:
            return readEach(field, "gpufreq gpu", "MHz");
        case DeviceFrequency:
            write(fmt::format("devfreq {}", key().bytes), value(), "Hz");
            return readUnknownMembers(field, "sys_stats.10", 3);
        case Thermal:
            return write(fmt::format("thermal {}", key().bytes), value(), "°C");
        case FreePages:
            return forEachField(field.bytes, [&](const WireField& member) {
                if (member.number == 3)
                    readEach(member,
                             fmt::format("buddyinfo node {} {} order ", key().bytes,
                                         fieldOf(field.bytes, 2).bytes),
                             {});
            });
        case IdleTimes:
            return forEachMessage(field.bytes, 2, [&](Text state) {
                write(fmt::format("CPU {} idle time {}", key().value, fieldOf(state, 1).bytes),
                      numberIn(fieldOf(state, 2)), "µs");
            });
        case CollectionEnd:
            return;
        default:
            readUnknown(field, "sys_stats", {}, 0);
        }
    }

private:
    /// The first member says what the others are about.
    void readMembers(const WireField& message, const std::string& prefix, const Names& names, Text unit)
    {
        forEachField(message.bytes, [&](const WireField& member) {
            if (member.number > 1 && !member.hasBytes())
                write(prefix + names[member.number], numberIn(member), unit);
        });
    }

    void readEach(const WireField& field, const std::string& prefix, Text unit)
    {
        field.forEachNumber([&](uint64_t value) {
            write(prefix + std::to_string(m_uses[prefix]++), static_cast<double>(value), unit);
        });
    }

    /// What a vendor has added is named by its field numbers, and by any string that stands beside it.
    void readUnknown(const WireField& field, const std::string& parent, Text label, int depth)
    {
        constexpr int kMostDepth = 4;
        const std::string path = fmt::format("{}.{}", parent, field.number);
        const auto writeOne = [&](double value) {
            const std::string name = label.empty() ? path : fmt::format("{} {}", path, label);
            const int earlier = m_uses[name]++;
            write(earlier ? fmt::format("{}[{}]", name, earlier) : name, value);
        };
        if (!field.hasBytes())
            writeOne(numberIn(field));
        else if (isText(field.bytes) || depth == kMostDepth)
            return;
        else if (isMessage(field.bytes))
            readUnknownMembers(field, path, 1, depth + 1);
        else if (!(field.bytes.back() & 0x80))
            field.forEachNumber([&](uint64_t value) { writeOne(static_cast<double>(value)); });
    }

    void readUnknownMembers(const WireField& message, const std::string& path, uint32_t first, int depth = 0)
    {
        Text label;
        forEachField(message.bytes, [&](const WireField& member) {
            if (label.empty() && isText(member.bytes))
                label = member.bytes;
        });
        forEachField(message.bytes, [&](const WireField& member) {
            if (member.number >= first)
                readUnknown(member, path, label, depth);
        });
    }

    Timestamp m_time;
    trackevent::TrackWriter& m_out;
    /// How often each name has come up in this packet.
    std::map<std::string, int> m_uses;
};

} // namespace

void readSystemStatistics(Text message, Timestamp time, trackevent::TrackWriter& out)
{
    Sampler sampler(time, out);
    forEachField(message, [&](const WireField& field) { sampler.readSystem(field); });
}

void readProcessStatistics(Text message, Timestamp time, trackevent::TrackWriter& out)
{
    enum : uint32_t { Process = 1 };
    enum : uint32_t { Id = 1, OomScore = 10 };
    Sampler sampler(time, out);
    forEachMessage(message, Process, [&](Text process) {
        const int64_t pid = fieldOf(process, Id).integer();
        forEachField(process, [&](const WireField& field) {
            if (field.number != Id && kProcess.has(field.number))
                sampler.write("process " + kProcess[field.number], numberIn(field),
                              field.number == OomScore ? "" : "kB", pid);
        });
    });
}

} // namespace tracefin::perfetto
