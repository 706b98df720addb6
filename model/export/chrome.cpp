// Writes the timeline as Chrome's JSON: an entry on each line.

#include "model/base/text.h"
#include "model/export/timeline.h"

#include <fmt/format.h>

namespace tracefin::exporting {
namespace {

/// The format has nothing but threads, so CPUs, buses and the like become those of a process of their own.
constexpr int64_t kOtherProcess = 2'000'000'000;

class ChromeWriter final : public TimelineWriter {
public:
    explicit ChromeWriter(Job& job) : m_job(job) {}

    void openTrack(const TimelineTrack& track) override
    {
        const auto [process, thread] = idsOf(track);
        if (m_processes.insert(process).second)
            addName("process_name", {process, process},
                    track.thread ? m_job.document.taskName(static_cast<Pid>(process), kMaxTime) : "Tracks");
        addName("thread_name", {process, thread}, track.name);
    }

    void addSlice(const TimelineTrack& track, const TimelineSlice& slice) override
    {
        open(slice.isInstant ? 'i' : 'X', slice.name, idsOf(track));
        addTime("ts", slice.range.start.time_since_epoch());
        if (!slice.isInstant)
            addTime("dur", slice.range.length());
        if (!slice.category.empty())
            appendJsonString(m_line += R"(,"cat":)", slice.category);
        for (const char* before = R"(,"args":{)"; const auto& [key, value] : slice.args) {
            appendJsonString(m_line += std::exchange(before, ","), key);
            m_line.append(":").append(printableJson(value));
        }
        close(slice.args.empty() ? "" : "}");

        for (const char letter : {'f', 's'}) {
            for (const uint64_t flow : letter == 's' ? slice.flowsOut : slice.flowsIn) {
                open(letter, "flow", idsOf(track));
                addTime("ts", slice.range.start.time_since_epoch());
                close(fmt::format(R"(,"cat":"flow","id":"{:#x}","bp":"e")", flow));
            }
        }
    }

    void addCounter(uint64_t id, const CounterSeries& series, size_t first, size_t end) override
    {
        if (m_processes.insert(kOtherProcess).second)
            addName("process_name", {kOtherProcess, kOtherProcess}, "Tracks");
        const std::string distinction =
            m_counters.insert(series.name).second ? "" : fmt::format(R"(,"id":{})", id);
        for (size_t index = first; index < end; ++index) {
            open('C', series.name, {kOtherProcess, kOtherProcess});
            addTime("ts", series.time(index).time_since_epoch());
            close(fmt::format(R"({},"args":{{"value":{}}})", distinction, series.value(index)));
        }
    }

private:
    using Ids = std::pair<int64_t, int64_t>;

    static Ids idsOf(const TimelineTrack& track)
    {
        const int64_t ownId = kOtherProcess + static_cast<int64_t>(track.id);
        if (!track.thread)
            return {kOtherProcess, ownId};
        return {raw(track.thread->process.value_or(track.thread->pid)),
                track.isThread ? raw(track.thread->pid) : ownId};
    }

    void open(char letter, std::string_view name, Ids ids)
    {
        m_line.assign(std::exchange(m_separator, ",\n"))
            .append(R"({"ph":")")
            .append(1, letter)
            .append(R"(","name":)");
        appendJsonString(m_line, name);
        m_line.append(R"(,"pid":)")
            .append(fmt::format_int(ids.first).c_str())
            .append(R"(,"tid":)")
            .append(fmt::format_int(ids.second).c_str());
    }

    /// In microseconds, to the nanosecond.
    void addTime(const char* key, Duration time)
    {
        const int64_t size = std::abs(nanos(time));
        fmt::format_to(std::back_inserter(m_line), R"(,"{}":{}{}.{:03})", key, time < 0ns ? "-" : "",
                       size / 1000, size % 1000);
    }

    void close(std::string_view last) { m_job.write(m_line.append(last).append("}")); }

    void addName(const char* what, Ids ids, std::string_view name)
    {
        open('M', what, ids);
        appendJsonString(m_line += R"(,"args":{"name":)", name);
        close("}");
    }

    Job& m_job;
    std::string m_line;
    const char* m_separator = "\n";
    std::set<int64_t> m_processes;
    std::set<std::string> m_counters;
};

} // namespace

void writeChrome(Job& job)
{
    job.write(R"({"displayTimeUnit":"ns","traceEvents":[)");
    ChromeWriter writer(job);
    writeTimeline(job, [](const Lane&) { return true; }, writer);
    job.write("\n]}\n");
}

} // namespace tracefin::exporting
