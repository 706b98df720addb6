#include "base/reporter.h"

#include "base/files.h"

#include <nlohmann/json.hpp>

namespace tracefin::record {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kJsonVersion = 1;

Json fieldsOf(const Progress& progress)
{
    return {{"elapsed_ns", progress.elapsed.count()},
            {"events", progress.events},
            {"lost_events", progress.lost},
            {"bytes", progress.bytes}};
}

std::string describe(const Progress& progress)
{
    return fmt::format("{:.1f} s, {} events, {} lost, {}",
                       std::chrono::duration<double>(progress.elapsed).count(), progress.events,
                       progress.lost, formatBytes(progress.bytes));
}

} // namespace

struct Reporter::Message {
    std::string type;
    std::string text;
    Json fields = Json::object();
};

void Reporter::started(size_t eventTypes, const std::string& tracer, size_t counters,
                       const std::string& until)
{
    Strings sources;
    if (!tracer.empty())
        sources.push_back(tracer);
    for (const auto& [count, noun] : {std::pair(eventTypes, "event type"), std::pair(counters, "counter")})
        if (count)
            sources.push_back(fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s"));
    say({"started",
         fmt::format("Recording {} until {}.", join(sources, " and "), until),
         {{"event_types", eventTypes}, {"counters", counters}}});
}

void Reporter::progress(const Progress& progress)
{
    if (m_style != ProgressStyle::None)
        say({"progress", describe(progress), fieldsOf(progress)});
}

void Reporter::triggered(const Delay& delay)
{
    const auto start = std::lldiv(delay.start.count(), 1'000'000'000);
    say({"triggered",
         fmt::format("{} {} from {}.{:09}.",
                     delay.subject.empty() ? fmt::format("{}-{} waited", delay.comm, delay.pid)
                                           : delay.subject,
                     formatDuration(delay.length), start.quot, start.rem),
         {{"pid", delay.pid},
          {"comm", delay.comm},
          {"ts_ns", delay.start.count()},
          {"duration_ns", delay.length.count()}}});
}

void Reporter::stopped(const Progress& total, uint64_t bufferKb, uint64_t enoughKb)
{
    Json fields = fieldsOf(total);
    fields["buffer_kb"] = bufferKb;
    fields["enough_buffer_kb"] = enoughKb;
    say({"stopped",
         fmt::format("Recorded {}. The buffer was {} KB a CPU; -b {} would have been enough.",
                     describe(total), bufferKb, enoughKb),
         fields});
}

void Reporter::saved(const std::string& path, uint64_t bytes)
{
    say({"saved",
         fmt::format("Saved {} ({}).", path, formatBytes(bytes)),
         {{"file", path}, {"bytes", bytes}}});
}

void Reporter::note(const std::string& text)
{
    say({"note", text});
}

void Reporter::warning(const std::string& text)
{
    say({"warning", text});
}

void Reporter::error(const std::string& text)
{
    say({"error", text});
}

void Reporter::say(Message message)
{
    std::string line;
    if (m_style == ProgressStyle::Json) {
        Json object = {{"version", kJsonVersion}, {"type", message.type}, {"text", message.text}};
        object.update(message.fields);
        line = object.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
    } else {
        const bool live = m_style == ProgressStyle::Live;
        if (message.type == "warning" || message.type == "error")
            message.text = fmt::format("tracefin-record: {}: {}", message.type, message.text);
        line = fmt::format("{}{}{}", live ? "\33[K" : "", message.text,
                           live && message.type == "progress" ? '\r' : '\n');
    }
    const std::scoped_lock lock(m_mutex);
    writeAll(m_fd, line);
}

} // namespace tracefin::record
