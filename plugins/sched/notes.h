#pragma once

// The scheduler's events, as the Tracker gets them.

#include "model/base/interner.h"
#include "model/kernel/task_state.h"
#include "model/plugin/notes.h"

namespace tracefin::sched {

/// What an event says about a task that it names. It rarely changes, so notes hold just its number.
struct Tag {
    std::string name;
    std::optional<int> priority;

    auto operator<=>(const Tag&) const = default;
};
using Tags = Interner<Tag>;

struct Mention {
    Pid pid{};
    uint32_t tag = 0;
};

/// Note::kind, and the body that each has.
enum Happening : uint8_t {
    Loss = kWholeEvent,
    /// Too damaged to use, or an attempt to wake a task that is awake.
    Nothing,
    /// Switch; the detail is the TaskState left behind.
    Switched,
    /// Wakeup, without and with a target; the detail is the Waker::Context.
    Waking,
    Woken,
    /// Migration
    Migrated,
    /// Birth
    Forked,
    /// Renaming
    Renamed,
    /// Execution
    Executed,
    /// Pid
    Exited,
    /// Inheritance
    Inherited,
    /// Pid; the detail says whether it waits for a lock.
    EnteredFutex,
    LeftFutex,
    /// Switch, from perf's switch records. Only HandedOver has a next task. The detail is as for Switched.
    Arrived,
    Departed,
    HandedOver,
};

struct Switch {
    Mention previous;
    Mention next;
};
/// A target is as the event has it, and may be out of range.
struct Wakeup {
    Mention task;
    Pid emitter{};
    Cpu target{};
};
struct Migration {
    Pid pid{};
    Cpu target{};
};
struct Birth {
    Mention child;
    Pid parent{};
    std::optional<bool> isThread;
};
struct Renaming {
    Pid pid{};
    uint32_t from = 0;
    uint32_t to = 0;
    /// The event names no task, so `pid` is whoever wrote the name, perhaps for another thread.
    bool isByWriter = false;
};
struct Execution {
    Pid pid{};
    Pid formerPid{};
};
struct Inheritance {
    Pid pid{};
    int from = 0;
    int to = 0;
};

/// Knows this recording's scheduler events, and makes notes of them.
class Decoder {
public:
    Decoder(const Recording& recording, Tags& tags);

    std::vector<TypeId> types() const;
    /// It must not outlive the decoder.
    std::unique_ptr<NoteTaker> makeNoteTaker() const;

private:
    class Taker;
    struct Layout {
        Happening happening = Nothing;
        /// Switches and wake-ups of at least this size are as the kernel writes them, and are read by offset.
        uint32_t usualSize = UINT32_MAX;
        uint32_t taskAt = 0;
        /// The state or the target CPU.
        uint32_t numberAt = 0;
        /// The next task, or whether the wake-up was a success.
        uint32_t otherAt = 0;
        bool alwaysSucceeds = false;
        std::vector<Field> fields;

        void findOffsets();
    };

    void addSwitchRecords(const Schema& schema);

    TaskStateCode m_states;
    Tags& m_tags;
    /// By type.
    std::vector<Layout> m_layouts;
};

} // namespace tracefin::sched
