#pragma once

// Which threads belong together: those of one process, or else those of one name.

#include "model/document/document.h"

namespace tracefin {

struct ThreadGroup {
    /// The id of its lane.
    std::string id;
    /// That of a process is its leader's.
    std::string name;
    /// Unset for namesakes.
    std::optional<Pid> process;
    std::vector<ThreadId> threads;
};

/// A recorder may list every thread of the machine, though most do nothing in the trace.
bool takesPart(const Document& document, ThreadId thread);
/// Every thread that takes part is in one. Where the trace does not say, a thread is a process of its own.
std::vector<ThreadGroup> processesOf(const Document& document);

/// The processes of several threads, and the namesakes among the other threads.
class ThreadGroups {
public:
    explicit ThreadGroups(const Document& document);

    const std::vector<ThreadGroup>& all() const { return m_groups; }
    /// Null if it stands alone.
    const ThreadGroup* of(ThreadId thread) const;
    const ThreadGroup* find(const std::string& id) const;

private:
    static constexpr uint32_t kNone = ~0U;

    /// In the order of their ids.
    std::vector<ThreadGroup> m_groups;
    /// By thread.
    std::vector<uint32_t> m_groupOf;
};

} // namespace tracefin
