// Writes a trace.dat of version 6, which every trace-cmd and KernelShark opens, in the byte order of the
// kernel that was traced. Times are written as they are shown, so no option corrects them again.

#include "model/base/text.h"
#include "model/export/dat_events.h"

#include <fmt/core.h>

namespace tracefin::exporting {
namespace {

/// Packs one stream's events into ring-buffer pages.
class PageWriter {
public:
    PageWriter(const PageLayout& layout, File& file)
        : m_layout(layout), m_file(file), m_page{layout.bigEndian}, m_pages{layout.bigEndian}
    {
    }

    /// Returns false if it does not fit on a page.
    bool add(Timestamp when, Bytes payload, const Gap* gap)
    {
        const auto time = static_cast<uint64_t>(std::max<int64_t>(nanos(when), 0));
        const size_t size = (payload.size() + 3) & ~size_t{3};
        const bool isLong = size > 4 * kLongestKind || size == 0;
        const size_t needed = size + (isLong ? 8 : 4);
        if (headSize() + needed > m_layout.pageSize)
            return false;
        const bool isFar = (time - m_time) >> kDeltaBits != 0;
        // Room is kept for the number of lost events, and for a time extension.
        if (gap || (time - m_time) >> (kDeltaBits + 32) != 0 ||
            m_page.bytes.size() + needed + 16 > m_layout.pageSize)
            closePage();
        if (m_page.bytes.empty()) {
            m_page.number(m_time = time, 8);
            m_page.number(0, m_layout.longSize);
            m_gap = gap ? std::optional(*gap) : std::nullopt;
        } else if (isFar) {
            addHead(kTimeExtension, time - m_time);
            m_page.number((time - m_time) >> kDeltaBits, 4);
            m_time = time;
        }
        addHead(isLong ? 0 : size / 4, time - std::exchange(m_time, time));
        if (isLong)
            m_page.number(size + 4, 4);
        m_page.bytes.append(asText(payload)).append(size - payload.size(), '\0');
        return true;
    }

    void finish()
    {
        closePage();
        m_file.append(std::exchange(m_pages.bytes, {}));
    }

private:
    static constexpr unsigned kDeltaBits = 27;
    static constexpr uint64_t kLongestKind = 28;
    static constexpr uint64_t kTimeExtension = 30;
    static constexpr uint64_t kFollowsLoss = uint64_t{1} << 31;
    static constexpr uint64_t kHasLostCount = uint64_t{1} << 30;
    static constexpr size_t kBatchSize = 1 << 20;

    size_t headSize() const { return 8 + m_layout.longSize; }

    void addHead(uint64_t kind, uint64_t delta)
    {
        delta &= (uint64_t{1} << kDeltaBits) - 1;
        m_page.number(m_layout.bigEndian ? kind << kDeltaBits | delta : delta << 5 | kind, 4);
    }

    void closePage()
    {
        if (m_page.bytes.empty())
            return;
        const bool hasCount =
            m_gap && m_gap->lostEvents && m_page.bytes.size() + m_layout.longSize <= m_layout.pageSize;
        m_page.set(8,
                   (m_page.bytes.size() - headSize()) | (m_gap ? kFollowsLoss : 0) |
                       (hasCount ? kHasLostCount : 0),
                   m_layout.longSize);
        if (hasCount)
            m_page.number(static_cast<uint64_t>(*m_gap->lostEvents), m_layout.longSize);
        m_page.bytes.resize(m_layout.pageSize);
        m_pages.bytes += m_page.bytes;
        m_page.bytes.clear();
        if (m_pages.bytes.size() >= kBatchSize)
            m_file.append(std::exchange(m_pages.bytes, {}));
    }

    PageLayout m_layout;
    File& m_file;
    Binary m_page;
    Binary m_pages;
    uint64_t m_time = 0;
    std::optional<Gap> m_gap;
};

class DatWriter {
public:
    explicit DatWriter(Job& job)
        : m_job(job),
          m_recording(job.trace().recording()),
          m_events(datEventsOf(job)),
          m_layout(m_events->layout()),
          m_head{m_layout.bigEndian}
    {
    }

    /// The pages go to a temporary file first, since the head depends on what is in them.
    void write()
    {
        const auto pages = File::temporary();
        for (const StreamId stream : m_job.selectedStreams(true))
            writePages(stream, *pages);
        if (m_leftOut > 0)
            m_job.warnings.push_back(fmt::format("Left out {} without a format, or too large for a page.",
                                                 counted(m_leftOut, "event")));

        addHeaders();
        addFormats();
        m_head.sized(m_events->kallsyms(), 4);
        m_head.sized(m_events->printkFormats(), 4);
        addTaskNames();
        addBuffers();
        m_job.write(m_head.bytes);
        m_job.copy(*pages);
    }

private:
    enum Option : uint16_t { Done = 0, Buffer = 3, Clock = 4, Uname = 5 };

    void writePages(StreamId stream, File& file)
    {
        const uint64_t start = file.size();
        PageWriter pages(m_layout, file);
        m_job.forEachEvent(stream, [&](const Event& event, const Gap* gap) {
            if (!m_recording.schema.has(event.type) ||
                !pages.add(event.time, m_events->payloadOf(event), gap)) {
                ++m_leftOut;
                return;
            }
            m_types.insert(event.type);
            m_pids.try_emplace(event.pid, event.time);
        });
        pages.finish();
        const StreamInfo& info = m_recording.streams[slot(stream)];
        m_buffers[info.instance][*info.cpu] = {start, file.size() - start};
    }

    void addHeaders()
    {
        m_head.terminated("\x17\x08\x44tracing6");
        m_head.number(m_layout.bigEndian, 1);
        m_head.number(m_layout.longSize, 1);
        m_head.number(m_layout.pageSize, 4);
        m_head.terminated("header_page");
        m_head.sized(fmt::format("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
                                 "\tfield: local_t commit;\toffset:8;\tsize:{};\tsigned:1;\n"
                                 "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
                                 "\tfield: char data;\toffset:{};\tsize:{};\tsigned:1;\n",
                                 m_layout.longSize, 8 + m_layout.longSize,
                                 m_layout.pageSize - 8 - m_layout.longSize),
                     8);
        m_head.terminated("header_event");
        m_head.sized("\ttype_len    :    5 bits\n\ttime_delta  :   27 bits\n\tarray       :   32 bits\n", 8);
    }

    void addFormats()
    {
        // trace-cmd prints the entry to a function by looking ahead for its exit.
        for (const char* name : {"funcgraph_entry", "funcgraph_exit"}) {
            if (const EventType* type = m_recording.schema.find(name);
                type && m_events->systemOf(*type) == "ftrace")
                m_types.insert(type->id());
        }
        std::map<std::string, std::vector<std::string>> systems;
        for (const TypeId id : m_types)
            systems[m_events->systemOf(m_recording.schema[id])].push_back(
                m_events->formatOf(m_recording.schema[id]));
        const auto addAll = [this](const std::vector<std::string>& formats) {
            m_head.number(formats.size(), 4);
            for (const std::string& format : formats)
                m_head.sized(format, 8);
        };
        addAll(systems["ftrace"]);
        systems.erase("ftrace");
        m_head.number(systems.size(), 4);
        for (const auto& [system, formats] : systems) {
            m_head.terminated(system);
            addAll(formats);
        }
    }

    void addTaskNames()
    {
        std::string lines;
        for (const auto& [pid, time] : m_pids) {
            std::string name(m_job.document.taskName(pid, time));
            std::ranges::replace(name, '\n', ' ');
            if (pid != kIdlePid && !name.empty() && name != "<...>")
                lines += fmt::format("{} {}\n", raw(pid), name);
        }
        m_head.sized(lines, 8);
    }

    void addOption(Option option, std::string_view content)
    {
        m_head.number(option, 2);
        m_head.sized(std::string(content) + '\0', 4);
    }

    /// Returns where the offset of each instance's table belongs.
    std::map<std::string, size_t> addOptions(bool hasClock)
    {
        std::map<std::string, size_t> places;
        m_head.terminated("options  ");
        if (!m_recording.kernel.empty())
            addOption(Uname, fmt::format("Linux exported {} {}", m_recording.kernel,
                                         m_recording.machine.empty() ? "unknown" : m_recording.machine));
        if (hasClock)
            addOption(Clock, fmt::format("[{}]", m_recording.clock));
        for (const auto& [instance, cpus] : m_buffers) {
            if (instance.empty())
                continue;
            addOption(Buffer, std::string(8, '\0') + instance);
            places[instance] = m_head.bytes.size() - instance.size() - 9;
        }
        m_head.number(Done, 2);
        return places;
    }

    void addBuffers()
    {
        const std::vector<Cpu> cpus = m_job.trace().cpus();
        const int32_t cpuCount = std::max(m_recording.cpuCount, cpus.empty() ? 1 : raw(cpus.back()) + 1);
        m_head.number(static_cast<uint64_t>(cpuCount), 4);
        // Cycles that have been turned into nanoseconds are no longer of the clock that counted them.
        const bool hasClock =
            !m_recording.clock.empty() && !(m_recording.clockIsNanoseconds && m_recording.clock == "x86-tsc");
        const auto tablePlaces = addOptions(hasClock);

        std::vector<std::pair<size_t, uint64_t>> offsets;
        for (auto& [instance, places] : m_buffers) {
            if (!instance.empty())
                m_head.set(tablePlaces.at(instance), m_head.bytes.size(), 8);
            m_head.terminated("flyrecord");
            for (int32_t cpu = 0; cpu < cpuCount; ++cpu) {
                offsets.emplace_back(m_head.bytes.size(), places[Cpu{cpu}].first);
                m_head.number(0, 8);
                m_head.number(places[Cpu{cpu}].second, 8);
            }
            if (hasClock)
                m_head.sized(fmt::format("[{}]", m_recording.clock), 8);
        }
        m_head.bytes.resize((m_head.bytes.size() / m_layout.pageSize + 1) * m_layout.pageSize);
        for (const auto& [place, offset] : offsets)
            m_head.set(place, m_head.bytes.size() + offset, 8);
    }

    Job& m_job;
    const Recording& m_recording;
    std::unique_ptr<DatEvents> m_events;
    PageLayout m_layout;
    Binary m_head;

    /// By instance and CPU: the offset and size of its pages. The top buffer is always there.
    std::map<std::string, std::map<Cpu, std::pair<uint64_t, uint64_t>>> m_buffers{{"", {}}};
    std::set<TypeId> m_types;
    /// Each with a time at which it has its name.
    std::map<Pid, Timestamp> m_pids;
    int64_t m_leftOut = 0;
};

} // namespace

void writeDat(Job& job)
{
    int64_t withoutCpu = 0;
    for (const StreamId stream : job.selectedStreams(false))
        withoutCpu += job.selection->count(stream);
    if (job.selectedStreams(true).empty())
        throw Failure(withoutCpu > 0 ? "a trace.dat holds events of a kernel's CPUs, and these have none. "
                                       "Export as perfetto or chrome."
                                     : "no event is selected.");
    if (withoutCpu > 0)
        job.warnings.push_back(fmt::format("Left out {} without a CPU, which a trace.dat cannot hold.",
                                           counted(withoutCpu, "event")));
    DatWriter(job).write();
}

} // namespace tracefin::exporting
