#pragma once

// Who the pids in a trace stand for.
//
// The kernel reuses pids, a task renames itself, and pid 0 is another idle task on every CPU. So results
// refer to a ThreadId, which means one task from its fork to its exit, and `find` turns a pid and a time into
// that. The scheduler's analysis builds the table during the load. It does not change afterwards.

#include "model/base/ids.h"
#include "model/base/time.h"

#include <unordered_map>
#include <vector>

namespace tracefin {

struct Thread {
    struct Name {
        Timestamp since;
        std::string text;
    };

    Pid pid{};
    std::optional<Pid> process;
    /// Open-ended where birth or death is not in the trace.
    TimeRange life;
    std::vector<Name> names;
    /// Pid 0 is a different thread on every CPU.
    std::optional<Cpu> idleOf;
    /// It became its process's leader by exec, so the pid goes on rather than being reused.
    bool tookOverPid = false;

    /// The last name, or "<...>".
    std::string_view name() const { return nameAt(kMaxTime); }
    std::string_view nameAt(Timestamp time) const;
    /// "cyclictest-123"
    std::string label(Timestamp time = kMaxTime) const;
};

/// Every thread of a trace. Threads that share a pid follow each other in time.
class ThreadTable {
public:
    /// Threads of one pid must be added in the order of their lives. Their pid and `idleOf` must not change.
    ThreadId add(Thread thread);

    size_t size() const { return m_threads.size(); }
    const Thread& operator[](ThreadId id) const { return m_threads[slot(id)]; }
    Thread& operator[](ThreadId id) { return m_threads[slot(id)]; }
    std::vector<ThreadId> ids() const;

    /// Those that have had this pid, oldest first.
    const std::vector<ThreadId>& withPid(Pid pid) const;
    /// Who had `pid` at `time`. The CPU tells idle threads apart.
    std::optional<ThreadId> find(Pid pid, Timestamp time, std::optional<Cpu> cpu = {}) const;
    /// The time in which `find` gives this thread for its pid.
    TimeRange tenure(ThreadId id) const;
    /// What a user means by a pid, a name, "name-pid" or a glob. Earlier names count if no last name matches.
    std::vector<ThreadId> matching(const std::string& text) const;

private:
    std::vector<Thread> m_threads;
    std::unordered_map<Pid, std::vector<ThreadId>> m_byPid;
    std::unordered_map<Cpu, ThreadId> m_idleThreads;
};

} // namespace tracefin
