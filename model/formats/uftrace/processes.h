#pragma once

#include "model/base/ids.h"
#include "model/base/time.h"
#include "model/formats/uftrace/module.h"

#include <deque>

namespace tracefin::uftrace {

class Info;
struct Session;

/// What is mapped in a process between one exec or dlopen and the next.
struct AddressSpace {
    struct Found {
        const Module* module = nullptr;
        const Module::Symbol* symbol = nullptr;
        /// Within the symbol.
        uint64_t offset = 0;
    };

    const Session* session = nullptr;
    Timestamp since = kMinTime;
    /// How many of the session's libraries have been opened.
    size_t libraryCount = 0;
    /// Unlike that of any other, in any recording.
    uint32_t serial = 0;

    Found find(uint64_t address) const;
    /// Whether a library that is not the system's defines the symbol.
    bool hasInOwnLibrary(std::string_view symbol) const;
};

/// One run of one program.
struct Session {
    struct Mapping {
        uint64_t start = 0;
        uint64_t end = 0;
        /// What the module's symbols count from.
        uint64_t base = 0;
        const Module* module = nullptr;
    };

    std::string program;
    Timestamp start = kMinTime;
    std::vector<Mapping> mappings;
    std::vector<Mapping> libraries;
    std::vector<AddressSpace> spaces;
};

/// Who ran what when, from task.txt and the maps.
class Processes {
public:
    Processes(const Folder& folder, const Info& info, std::vector<std::string>& warnings);

    /// Each thread's process.
    const std::map<Pid, Pid>& threads() const { return m_threads; }
    /// Of the lines in task.txt.
    std::optional<TimeRange> timeRange() const { return m_timeRange; }
    /// The thread's address space at `time`, and when that ends.
    std::pair<const AddressSpace*, Timestamp> spaceAt(Pid thread, Timestamp time) const;
    /// In the same order each time that the recording is opened.
    std::vector<const AddressSpace*> spaces() const;

private:
    struct Fork {
        Pid child;
        Pid parent;
        Timestamp time;
    };

    void parseLine(std::string_view line);
    Session& addSession(const std::string& id, std::string program, Timestamp start);
    void addSpace(Session& session, Timestamp since);
    const Module* module(std::string_view path);
    Pid processOf(Pid thread) const;
    /// With the time of its next exec. The session is null if neither it nor an ancestor has one.
    std::pair<const Session*, Timestamp> sessionAt(Pid process, Timestamp time) const;

    const Folder& m_folder;
    bool m_hasRelativeSymbols;
    std::vector<std::string>& m_warnings;
    std::map<std::string, Module> m_modules;
    std::deque<Session> m_sessions;
    std::map<std::string, Session*> m_sessionsById;
    std::map<Pid, std::map<Timestamp, const Session*>> m_sessionsByProcess;
    std::vector<Fork> m_forks;
    /// A child runs its parent's program until it execs.
    std::map<Pid, const Session*> m_inherited;
    std::map<Pid, Pid> m_threads;
    std::optional<TimeRange> m_timeRange;
};

} // namespace tracefin::uftrace
