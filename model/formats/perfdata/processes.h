#pragma once

// What each process had mapped, and what each thread was called, at any time of a recording.
//
// perf writes one CPU's records after another's, so they are gathered first and applied in the order of time.
// After that nothing changes, and every core can look up the samples of its own piece of the file.

#include "model/formats/perfdata/header.h"
#include "model/store/threads.h"

#include <variant>

namespace tracefin::perfdata {

class Processes {
public:
    /// The memory of a process from its fork or exec to the next, or the kernel's.
    enum class Space : uint32_t { None, Kernel };

    struct Found {
        /// Null if nothing is mapped there.
        const symbols::Mapping* mapping = nullptr;
        /// The times at which the answer is the same.
        uint64_t since = 0;
        uint64_t until = UINT64_MAX;
    };

    /// Takes a record of the types Mmap, Mmap2, KernelSymbol, Comm or Fork. False if it is damaged.
    bool take(const Record& record, uint64_t time);
    /// Applies them, and gives the header's system its objects. Throws Failure.
    void finish(Header& header);

    Space spaceOf(Pid process, uint64_t time) const;
    Found find(Space space, uint64_t address, uint64_t time) const;

    struct Task {
        Pid process{};
        std::vector<Thread::Name> names;
    };
    const std::unordered_map<Pid, Task>& tasks() const { return m_tasks; }

private:
    struct Mapped {
        Pid process{};
        symbols::Mapping mapping;
    };
    struct Named {
        Pid process{};
        Pid thread{};
        std::string name;
        bool isExec = false;
    };
    struct Forked {
        Pid process{};
        Pid parentProcess{};
        Pid thread{};
        Pid parentThread{};
    };
    struct Layer {
        uint64_t since = 0;
        const symbols::Mapping* mapping = nullptr;
    };
    struct Memory {
        /// From each address up to the next one here: all that has been mapped there, the latest last.
        std::map<uint64_t, std::vector<Layer>> stretches{{0, {}}};
        /// What a child has not mapped itself, it has as its parent had it at the fork.
        Space parent = Space::None;
        uint64_t forkTime = 0;
    };

    bool takeMapping(const Record& record, uint64_t time);
    void add(uint64_t time, Pid process, symbols::Mapping mapping, symbols::RecordedObject object);
    Space startSpace(Pid process, uint64_t time, Space parent);
    void map(Space space, uint64_t time, const symbols::Mapping& mapping);
    void apply(uint64_t time, const Mapped& mapped, symbols::RecordedSystem& system);
    void apply(uint64_t time, const Named& named);
    void apply(uint64_t time, const Forked& forked);

    std::vector<std::pair<uint64_t, std::variant<Mapped, Named, Forked>>> m_changes;
    std::map<symbols::RecordedObject, uint32_t> m_objects;
    uint64_t m_kernelEnd = 0;
    std::string m_anchorName;
    uint64_t m_anchorAddress = 0;
    symbols::Mapping m_kernel;
    std::string m_kernelBuildId;

    std::vector<Memory> m_memories{2};
    size_t m_layerCount = 0;
    std::unordered_map<Pid, std::vector<std::pair<uint64_t, Space>>> m_spaces;
    std::unordered_map<Pid, Task> m_tasks;
};

} // namespace tracefin::perfdata
