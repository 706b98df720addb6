#include "model/formats/uftrace/processes.h"

#include "model/base/text.h"
#include "model/formats/uftrace/info.h"
#include "model/symbols/frame.h"

#include <atomic>
#include <ranges>

namespace tracefin::uftrace {
namespace {

/// Python's functions have no addresses, so uftrace numbers them from 1 and lists them in this module.
constexpr std::string_view kPythonModule = "python.fake";

std::string_view word(std::string_view line, std::string_view key)
{
    std::string_view rest = after(line, key);
    return takeUntil(rest, ' ');
}

std::string_view quoted(std::string_view line)
{
    const std::string_view rest = after(line, "\"");
    return rest.substr(0, rest.rfind('"'));
}

Pid pidIn(std::string_view line, std::string_view key)
{
    return static_cast<Pid>(parseInteger(word(line, key)).value_or(0));
}

} // namespace

AddressSpace::Found AddressSpace::find(uint64_t address) const
{
    Found found;
    for (const Session::Mapping& mapping : session->mappings) {
        if (mapping.start <= address && address < mapping.end)
            found = {mapping.module, mapping.module->symbolAt(address - mapping.base)};
        if (found.symbol)
            return {found.module, found.symbol, address - mapping.base - found.symbol->start};
    }
    // A closed library's base is reused, so the latest wins.
    for (const auto& library : session->libraries | std::views::take(libraryCount) | std::views::reverse) {
        if (const auto* symbol =
                address < library.base ? nullptr : library.module->symbolAt(address - library.base))
            return {library.module, symbol, address - library.base - symbol->start};
    }
    return found;
}

bool AddressSpace::hasInOwnLibrary(std::string_view symbol) const
{
    return std::ranges::any_of(session->mappings, [&](const Session::Mapping& mapping) {
        const std::string& path = mapping.module->path();
        return path != session->program && !isSystemLibrary(path) && mapping.module->defines(symbol);
    });
}

Processes::Processes(const Folder& folder, const Info& info, std::vector<std::string>& warnings)
    : m_folder(folder), m_hasRelativeSymbols(info.has(Info::RelativeSymbols)), m_warnings(warnings)
{
    const std::string text = folder.text("task.txt");
    for (std::string_view rest = text; !rest.empty();)
        parseLine(takeUntil(rest, '\n'));
    std::ranges::stable_sort(m_forks, {}, &Fork::time);
    for (const Fork& fork : m_forks)
        m_inherited[fork.child] = sessionAt(processOf(fork.parent), fork.time).first;
    if (!m_sessions.empty())
        return;
    warnings.emplace_back(
        "task.txt is missing or damaged, so functions may have wrong names after an exec or "
        "dlopen.");
    const auto map = folder.names().lower_bound("sid-");
    const bool hasMap = map != folder.names().end() && map->starts_with("sid-");
    addSession(hasMap ? map->substr(4, map->rfind('.') - 4) : "", std::string(info["exename:"]), kMinTime);
}

void Processes::parseLine(std::string_view line)
{
    const auto time = parseTime(word(line, " timestamp="), Timestamp{});
    if (!time)
        return;
    const TimeRange known = m_timeRange.value_or(TimeRange{*time, *time});
    m_timeRange = {std::min(known.start, *time), std::max(known.end, *time)};

    const Pid process = pidIn(line, " pid=");
    const std::string sessionId(word(line, " sid="));
    if (line.starts_with("SESS")) {
        m_sessionsByProcess[process][*time] = &addSession(sessionId, std::string(quoted(line)), *time);
    } else if (line.starts_with("TASK")) {
        m_threads[pidIn(line, " tid=")] = process;
    } else if (line.starts_with("FORK")) {
        m_threads[process] = process;
        m_forks.push_back({process, pidIn(line, " ppid="), *time});
    } else if (line.starts_with("DLOP") && m_sessionsById.contains(sessionId)) {
        Session& session = *m_sessionsById[sessionId];
        session.libraries.push_back(
            {.base = leadingHex(word(line, " base=")), .module = module(quoted(line))});
        addSpace(session, *time);
    }
}

Session& Processes::addSession(const std::string& id, std::string program, Timestamp start)
{
    Session& session = m_sessions.emplace_back(Session{std::move(program), start});
    m_sessionsById[id] = &session;
    addSpace(session, kMinTime);

    const std::string map = m_folder.text("sid-" + id + ".map");
    if (map.empty())
        m_warnings.push_back("The map of " + printable(session.program) +
                             " is missing, so its functions have no names.");
    for (std::string_view rest = map; !rest.empty();) {
        const std::string_view line = takeUntil(rest, '\n');
        const size_t slash = line.find('/');
        if (slash == line.npos)
            continue;
        const std::string_view path = line.substr(slash, line.rfind(" build-id:") - slash);
        const uint64_t first = leadingHex(line);
        const uint64_t end = leadingHex(after(line, "-"));
        // Old versions give a module one line a segment.
        if (!session.mappings.empty() && session.mappings.back().module == module(path))
            session.mappings.back().end = end;
        else
            session.mappings.push_back(
                {first, end, m_hasRelativeSymbols || path != session.program ? first : 0, module(path)});
    }
    if (m_folder.names().contains(std::string(kPythonModule) + ".sym"))
        session.mappings.push_back({.end = 1 << 22, .module = module(kPythonModule)});
    return session;
}

void Processes::addSpace(Session& session, Timestamp since)
{
    static std::atomic<uint32_t> lastSerial;
    since = std::max(since, session.spaces.empty() ? kMinTime : session.spaces.back().since);
    session.spaces.push_back({&session, since, session.libraries.size(), ++lastSerial});
}

const Module* Processes::module(std::string_view path)
{
    return &m_modules.try_emplace(std::string(path), m_folder, std::string(path)).first->second;
}

Pid Processes::processOf(Pid thread) const
{
    const auto owner = m_threads.find(thread);
    return owner == m_threads.end() ? thread : owner->second;
}

std::pair<const Session*, Timestamp> Processes::sessionAt(Pid process, Timestamp time) const
{
    const auto inherited = m_inherited.find(process);
    const Session* running = inherited == m_inherited.end() ? nullptr : inherited->second;
    const auto own = m_sessionsByProcess.find(process);
    if (own == m_sessionsByProcess.end())
        return {running, kMaxTime};
    const auto next = own->second.upper_bound(time);
    if (next != own->second.begin())
        running = std::prev(next)->second;
    else if (!running)
        running = next->second;
    return {running, next == own->second.end() ? kMaxTime : next->first};
}

std::pair<const AddressSpace*, Timestamp> Processes::spaceAt(Pid thread, Timestamp time) const
{
    const auto [found, until] = sessionAt(processOf(thread), time);
    const Session* session = found ? found : &m_sessions.front();
    const auto next = std::ranges::upper_bound(session->spaces, time, {}, &AddressSpace::since);
    return {&next[-1], next == session->spaces.end() ? until : std::min(until, next->since)};
}

std::vector<const AddressSpace*> Processes::spaces() const
{
    std::vector<const AddressSpace*> all;
    for (const Session& session : m_sessions) {
        for (const AddressSpace& space : session.spaces)
            all.push_back(&space);
    }
    return all;
}

} // namespace tracefin::uftrace
