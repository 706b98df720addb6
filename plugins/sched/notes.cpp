#include "plugins/sched/notes.h"

#include "model/store/field_reader.h"
#include "plugins/sched/schedule.h"

namespace tracefin::sched {
namespace {

constexpr int32_t kNoPriority = INT32_MIN;

Waker::Context contextOf(const Event& event)
{
    static constexpr auto kByFlags = [] {
        std::array<Waker::Context, 256> table{};
        for (size_t flags = 0; flags < table.size(); ++flags)
            table[flags] = flags & (Event::HardIrq | Event::Nmi) ? Waker::HardIrq
                           : flags & Event::SoftIrq              ? Waker::SoftIrq
                                                                 : Waker::Task;
        return table;
    }();
    return kByFlags[event.flags];
}

/// Mutexes wait on a value that means "locked, with waiters"; conditions, semaphores and joins do not.
bool isLockWait(int32_t operation, int32_t value)
{
    enum : int32_t { Wait = 0, LockPi = 6, WaitBitset = 9, LockPi2 = 13, CommandMask = 0x7f };
    const int32_t command = operation & CommandMask;
    const bool contended = value == 2 || value < 0;
    return command == LockPi || command == LockPi2 ||
           ((command == Wait || command == WaitBitset) && contended);
}

Pid pidIn(const auto& field, const Event& event)
{
    return Pid{field.number(event, raw(event.pid))};
}

Cpu cpuIn(const auto& field, const Event& event)
{
    return Cpu{std::clamp(field.number(event), 0, kMostCpus - 1)};
}

/// The fields of a task that an event names.
template <typename Reader>
struct TaskFields {
    Reader pid;
    Reader comm;
    Reader priority;

    explicit TaskFields(const Reader* readers) : pid(readers[0]), comm(readers[1]), priority(readers[2]) {}
    bool isIn(const Event& event) const { return pid.isIn(event); }
    std::string_view name(const Event& event) const { return asText(comm.bytes(event)); }
};

/// The same as the kernel writes them: comm, pid and prio side by side, so that they are read as three words.
struct TaskRecord {
    static constexpr uint32_t kCommSize = 16;

    uint32_t offset = 0;

    /// Of the fields pid, comm and prio.
    static bool describes(const Field* fields, uint32_t smallestEvent)
    {
        const auto isAt = [&](const Field& field, Field::Kind kind, uint32_t offset, uint32_t size) {
            return field.kind == kind && field.offset == fields[1].offset + offset && field.size == size &&
                   !isAbsent(field) && FixedReader::fits(field, smallestEvent);
        };
        return isAt(fields[1], Field::Kind::Text, 0, kCommSize) &&
               isAt(fields[0], Field::Kind::Integer, kCommSize, 4) &&
               isAt(fields[2], Field::Kind::Integer, kCommSize + 4, 4);
    }
    static bool isIn(const Event& /*event*/) { return true; }
    std::string_view name(const Event& event) const { return asText({event.payload + offset, kCommSize}); }
};

/// Remembers each pid's last tag, which keeps nearly every event away from the shared table.
class TagCache {
public:
    /// The key of zeros belongs to the first entry, so that one must not look used.
    explicit TagCache(Tags& tags) : m_tags(tags) { m_entries.front().key.pidAndPriority = 1; }

    Mention mention(const Event& event, TaskRecord task)
    {
        const uint8_t* const comm = event.payload + task.offset;
        const Key key{{load<uint64_t>(comm), load<uint64_t>(comm + 8)},
                      load<uint64_t>(comm + TaskRecord::kCommSize)};
        return {static_cast<Pid>(key.pidAndPriority), of(key, {comm, TaskRecord::kCommSize})};
    }

    template <typename Reader>
    Mention mention(const Event& event, const TaskFields<Reader>& task)
    {
        const Pid pid = pidIn(task.pid, event);
        return {pid, of(pid, task.comm.bytes(event), task.priority.number(event, kNoPriority))};
    }

    /// `comm` may have a terminator and noise after it.
    uint32_t of(Pid pid, Bytes comm, int32_t priority)
    {
        if (comm.size() > sizeof(Key::comm))
            return intern(comm, priority);
        return of({padded(comm), static_cast<uint64_t>(priority) << 32 | static_cast<uint32_t>(pid)}, comm);
    }

private:
    static constexpr size_t kEntries = 4096;

    struct Key {
        std::array<uint64_t, 2> comm{};
        uint64_t pidAndPriority = 0;
    };
    struct alignas(32) Entry {
        Key key;
        uint32_t tag = 0;
    };

    uint32_t of(Key key, Bytes comm)
    {
        Entry& entry = m_entries[placeOf(key)];
        if (entry.key.pidAndPriority != key.pidAndPriority || entry.key.comm[0] != key.comm[0] ||
            entry.key.comm[1] != key.comm[1]) [[unlikely]] {
            entry.key.comm[0] = key.comm[0];
            entry.key.comm[1] = key.comm[1];
            entry.key.pidAndPriority = key.pidAndPriority;
            entry.tag = intern(comm, static_cast<int32_t>(key.pidAndPriority >> 32));
        }
        return entry.tag;
    }

    /// Every CPU's idle task has pid 0, and a name of its own.
    static size_t placeOf(Key key) { return (key.pidAndPriority + key.comm[1]) % kEntries; }

    /// A chunk's bytes are padded, so whole words can be read past a short name.
    static std::array<uint64_t, 2> padded(Bytes comm)
    {
        const auto word = [&](size_t from) {
            return from < comm.size() ? load<uint64_t>(&comm[from]) &
                                            ~uint64_t{0} >> (64 - 8 * std::min<size_t>(comm.size() - from, 8))
                                      : 0;
        };
        return {word(0), word(8)};
    }

    [[gnu::noinline]] uint32_t intern(Bytes comm, int32_t priority)
    {
        const std::string_view text = asText(comm);
        return m_tags.idOf(
            {std::string(text.substr(0, text.find('\0'))),
             priority == kNoPriority ? std::nullopt : std::optional<int>(static_cast<int16_t>(priority))});
    }

    Tags& m_tags;
    std::array<Entry, kEntries> m_entries;
};

} // namespace

class Decoder::Taker final : public NoteTaker {
public:
    explicit Taker(const Decoder& decoder) : m_decoder(decoder), m_tags(decoder.m_tags) {}

    void take(const Dictation& dictation) override
    {
        const auto& [happening, fields] = m_decoder.m_layouts.at(dictation.type);
        if (happening == Switched)
            takeSwitches(dictation, fields);
        else if (happening == Waking || happening == Woken)
            takeWakeups(dictation, happening, fields);
        else
            dictation.forEach([&, kind = happening,
                               readers = readersOf<AnyReader>(fields)](const Event& event, Note& note) {
                takeRare(kind, readers.data(), event, note);
            });
    }

private:
    void takeSwitches(const Dictation& dictation, std::span<const Field> fields)
    {
        const uint32_t smallest = dictation.smallestSize;
        if (TaskRecord::describes(&fields[0], smallest) && TaskRecord::describes(&fields[4], smallest) &&
            FixedReader::fits(fields[3], smallest))
            return takeSwitches(dictation, TaskRecord{fields[1].offset}, FixedReader(fields[3]),
                                TaskRecord{fields[5].offset});
        withReaders(fields, smallest, [&](const auto& readers) {
            takeSwitches(dictation, TaskFields(&readers[0]), readers[3], TaskFields(&readers[4]));
        });
    }

    [[gnu::flatten, gnu::noinline]] void takeSwitches(const Dictation& dictation, const auto previous,
                                                      const auto state, const auto next)
    {
        const TaskStateCode& states = m_decoder.m_states;
        dictation.forEach([&](const Event& event, Note& note) {
            const Switch tasks{m_tags.mention(event, previous), m_tags.mention(event, next)};
            const TaskState left = states.decode(state.number(event), previous.name(event));
            // A line of text may have lost its end.
            note.write(next.isIn(event) ? Switched : Nothing, tasks);
            note.detail = raw(left);
        });
    }

    void takeWakeups(const Dictation& dictation, Happening happening, std::span<const Field> fields)
    {
        const uint32_t smallest = dictation.smallestSize;
        if (TaskRecord::describes(&fields[0], smallest) && FixedReader::fits(fields[3], smallest) &&
            FixedReader::fits(fields[4], smallest))
            return takeWakeups(dictation, happening, TaskRecord{fields[1].offset}, FixedReader(fields[3]),
                               FixedReader(fields[4]));
        withReaders(fields, smallest, [&](const auto& readers) {
            takeWakeups(dictation, happening, TaskFields(&readers[0]), readers[3], readers[4]);
        });
    }

    [[gnu::flatten, gnu::noinline]] void takeWakeups(const Dictation& dictation, Happening happening,
                                                     const auto task, const auto target, const auto success)
    {
        // Old kernels also log attempts on a task that is awake.
        const bool mayFail = happening != Waking;
        dictation.forEach([&](const Event& event, Note& note) {
            const bool counts =
                task.isIn(event) && !(mayFail && success.isIn(event) && success.number(event, 1) == 0);
            const Waker::Context context = contextOf(event);
            note.write(counts ? happening : Nothing,
                       Wakeup{m_tags.mention(event, task), event.pid, cpuIn(target, event)});
            note.detail = context;
        });
    }

    void takeRare(Happening happening, const AnyReader* fields, const Event& event, Note& note)
    {
        const auto nameIn = [&](const AnyReader& field) {
            return m_tags.of(event.pid, field.bytes(event), kNoPriority);
        };
        const auto priorityIn = [&](const AnyReader& field) {
            return static_cast<int16_t>(field.number(event));
        };
        constexpr int32_t kCloneThread = 0x10000;
        switch (happening) {
        case Migrated:
            return note.write(happening, Migration{pidIn(fields[0], event), cpuIn(fields[1], event)});
        case Forked:
            return note.write(happening,
                              Birth{{pidIn(fields[0], event), nameIn(fields[1])},
                                    event.pid,
                                    fields[2].isIn(event)
                                        ? std::optional((fields[2].number(event) & kCloneThread) != 0)
                                        : std::nullopt});
        case Renamed:
            return note.write(happening,
                              Renaming{pidIn(fields[0], event), nameIn(fields[1]), nameIn(fields[2])});
        case Executed:
            return note.write(happening, Execution{pidIn(fields[0], event), pidIn(fields[1], event)});
        case Exited:
            return note.write(happening, pidIn(fields[0], event));
        case Inherited:
            return note.write(happening, Inheritance{pidIn(fields[0], event), priorityIn(fields[1]),
                                                     priorityIn(fields[2])});
        case EnteredFutex:
            note.detail = isLockWait(fields[0].number(event), fields[1].number(event));
            [[fallthrough]];
        default:
            return note.write(happening, event.pid);
        }
    }

    const Decoder& m_decoder;
    TagCache m_tags;
};

Decoder::Decoder(const Recording& recording, Tags& tags) : m_states(recording), m_tags(tags)
{
    // The fields are kept in the order given here.
    const auto on = [&](std::string_view name, Happening happening,
                        std::initializer_list<const char*> fields) {
        for (const EventType* type : recording.schema.types()) {
            if (type->name() != name ||
                (fields.size() > 0 && !type->find(*fields.begin()) && happening != Renamed))
                continue;
            Layout& layout = m_layouts[type->id()] = {happening};
            for (const char* field : fields)
                layout.fields.push_back(type->field(field));
        }
    };
    on("sched_switch", Switched,
       {"prev_pid", "prev_comm", "prev_prio", "prev_state", "next_pid", "next_comm", "next_prio"});
    for (const std::string_view name : {"sched_waking", "sched_wakeup", "sched_wakeup_new"})
        on(name, name == "sched_waking" ? Waking : Woken, {"pid", "comm", "prio", "target_cpu", "success"});
    on("sched_migrate_task", Migrated, {"pid", "dest_cpu"});
    on("sched_process_fork", Forked, {"child_pid", "child_comm", "clone_flags"});
    on("task_newtask", Forked, {"pid", "comm", "clone_flags"});
    on("task_rename", Renamed, {"pid", "oldcomm", "newcomm"});
    on("sched_process_exec", Executed, {"pid", "old_pid"});
    on("sched_process_exit", Exited, {"pid"});
    on("sched_pi_setprio", Inherited, {"pid", "oldprio", "newprio"});
    for (const char* name : {"sys_enter_futex", "sys_enter_futex_time32"})
        on(name, EnteredFutex, {"op", "val"});
    for (const char* name : {"sys_exit_futex", "sys_exit_futex_time32"})
        on(name, LeftFutex, {});
}

std::vector<TypeId> Decoder::types() const
{
    std::vector<TypeId> types;
    for (const auto& [type, layout] : m_layouts)
        types.push_back(type);
    return types;
}

std::unique_ptr<NoteTaker> Decoder::makeNoteTaker() const
{
    return std::make_unique<Taker>(*this);
}

} // namespace tracefin::sched
