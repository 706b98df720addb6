#include "counters/poller.h"

#include "counters/sample.h"

#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <map>

namespace tracefin::record {
namespace {

constexpr size_t kLongestFile = size_t{64} * 1024;

// The parts of the path that a glob filled in tell its matches apart: "temp.thermal_zone0". Without a name
// from the user, the file's own stands first.
std::string counterName(const std::string& given, const std::string& pattern, const std::string& path)
{
    const Strings wanted = split(pattern, "/");
    const Strings found = split(path, "/");
    Strings parts = {given.empty() && !found.empty() ? found.back() : given};
    for (size_t i = 0; i < std::min(found.size(), wanted.size()); ++i)
        if (found[i] != wanted[i] && found[i] != parts.front())
            parts.push_back(found[i]);
    return join(parts, ".");
}

std::string withoutSeparators(std::string name)
{
    std::ranges::replace_if(name, [](char letter) { return letter == '|' || letter == '\n'; }, '_');
    return name;
}

} // namespace

Result<> Poller::add(const std::vector<PollRequest>& requests)
{
    std::map<std::string, bool> presetsFound;
    for (const PollRequest& request : requests) {
        const Result<> added = add(request);
        if (request.preset.empty())
            TRY(added);
        else
            presetsFound[request.preset] |= added.has_value();
    }
    for (const auto& [preset, found] : presetsFound)
        if (!found)
            m_reporter.warning(fmt::format("this machine has none of the files that {} samples", preset));
    return {};
}

Result<> Poller::add(const PollRequest& request)
{
    const std::string& text = request.source;
    const size_t equals = text.find('=');
    const bool named = equals < text.find('/');
    const std::string name = named ? text.substr(0, equals) : "";
    const std::string target = named ? text.substr(equals + 1) : text;
    const size_t hash = exists(target) ? std::string::npos : target.rfind('#');
    const std::string pattern = target.substr(0, hash);
    const Strings keys = hash == std::string::npos ? Strings() : split(target.substr(hash + 1), ",");

    const Strings paths = exists(pattern) ? Strings{pattern} : expandGlob(pattern);
    Strings problems;
    for (const std::string& path : paths)
        if (auto added = add(Source{counterName(name, pattern, path), path, keys}); !added)
            problems.push_back(added.error());
    if (problems.size() == paths.size())
        return fail("cannot poll {}", paths.empty() ? pattern + ": no such file" : problems.front());
    for (const std::string& problem : problems)
        m_reporter.warning("cannot poll " + problem);
    return {};
}

Result<> Poller::add(Source source)
{
    const auto same = [&](const Source& other) {
        return other.name == source.name && other.path == source.path && other.keys == source.keys;
    };
    const auto clashes = [&](const Source& other) {
        return other.name == source.name && other.path != source.path;
    };
    if (std::ranges::any_of(m_sources, same))
        return {};
    if (std::ranges::any_of(m_sources, clashes))
        source.name = source.path;

    const size_t counters = TRY(markersOf(source)).size();
    if (counters == 0)
        return fail("{}: it holds no number{}", source.path,
                    source.keys.empty() ? "" : " for " + join(source.keys, ", "));
    m_counterCount += counters;
    m_sources.push_back(std::move(source));
    return {};
}

Result<Strings> Poller::markersOf(const Source& source) const
{
    Strings markers;
    for (const auto& [key, value] : parseSamples(TRY(readFile(source.path, kLongestFile)))) {
        const auto selects = [&key = key](const std::string& wanted) { return matchesGlob(wanted, key); };
        if (!source.keys.empty() && std::ranges::none_of(source.keys, selects))
            continue;
        const std::string name = key.empty() ? source.name : source.name + '.' + key;
        markers.push_back(fmt::format("C|{}|{}|{}\n", getpid(), withoutSeparators(name), value));
    }
    return markers;
}

Strings Poller::sample()
{
    Strings all;
    for (Source& source : m_sources) {
        const Result<Strings> markers = markersOf(source);
        if (markers)
            all.insert(all.end(), markers->begin(), markers->end());
        else if (!source.missing)
            m_reporter.warning(fmt::format("{} has no samples until it can be read again: {}", source.name,
                                           markers.error()));
        source.missing = !markers;
    }
    return all;
}

void Poller::start(Fd marker, Duration interval)
{
    m_marker = std::move(marker);
    writeSample();
    m_thread = std::jthread([this, interval](const std::stop_token& stop) {
        using Clock = std::chrono::steady_clock;
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any sleeper;
        for (auto due = Clock::now() + interval;; due = std::max(due + interval, Clock::now())) {
            if (sleeper.wait_until(lock, stop, due, [&stop] { return stop.stop_requested(); }))
                return;
            writeSample();
        }
    });
}

void Poller::writeSample()
{
    for (const std::string& marker : sample())
        if (auto written = writeAll(m_marker.get(), marker); !written && !std::exchange(m_markerFailed, true))
            m_reporter.warning("samples are missing, since trace_marker refused them: " + written.error());
}

} // namespace tracefin::record
