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

/// Remembers each pid's last tag, which keeps nearly every event away from the shared table.
class TagCache {
public:
    explicit TagCache(Tags& tags) : m_tags(tags) {}

    /// `comm` may have a terminator and noise after it.
    uint32_t of(Pid pid, Bytes comm, int32_t priority)
    {
        Key key{.priority = priority};
        if (comm.size() == sizeof key.comm) [[likely]]
            std::memcpy(key.comm.data(), comm.data(), sizeof key.comm);
        else if (comm.size() < sizeof key.comm)
            key.comm = padded(comm);
        else
            return intern(comm, priority);
        // Every CPU's idle task has pid 0, and a name of its own.
        Entry& entry = m_entries[(slot(pid) + (key.comm[1] & 0xff)) % m_entries.size()];
        if (!(entry.key == key)) [[unlikely]]
            entry = {key, intern(comm, priority)};
        return entry.tag;
    }

private:
    struct Key {
        std::array<uint64_t, 2> comm{};
        int64_t priority = INT64_MIN;

        bool operator==(const Key& other) const
        {
            return ((comm[0] ^ other.comm[0]) | (comm[1] ^ other.comm[1])) == 0 && priority == other.priority;
        }
    };
    struct Entry {
        Key key;
        uint32_t tag = 0;
    };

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
    std::array<Entry, 4096> m_entries;
};

} // namespace

class Decoder::Taker final : public NoteTaker {
public:
    explicit Taker(const Decoder& decoder) : m_decoder(decoder), m_tags(decoder.m_tags) {}

    void take(const Dictation& dictation) override
    {
        const auto& [happening, fields] = m_decoder.m_layouts.at(dictation.type);
        if (happening == Switched)
            withReaders(fields, dictation, [&](const auto& readers) { takeSwitches(dictation, readers); });
        else if (happening == Waking || happening == Woken)
            withReaders(fields, dictation, [&, kind = happening](const auto& readers) {
                takeWakeups(dictation, kind, readers);
            });
        else
            dictation.forEach([&, kind = happening,
                               readers = readersOf<AnyReader>(fields)](const Event& event, Note& note) {
                takeRare(kind, readers.data(), event, note);
            });
    }

private:
    /// From the fields pid, comm and prio.
    Mention mention(const Event& event, const auto* fields)
    {
        const Pid pid = pidIn(fields[0], event);
        return {pid, m_tags.of(pid, fields[1].bytes(event), fields[2].number(event, kNoPriority))};
    }

    [[gnu::flatten]] void takeSwitches(const Dictation& dictation, const auto fields)
    {
        dictation.forEach([&](const Event& event, Note& note) {
            // A line of text may have lost its end.
            note.write(fields[4].isIn(event) ? Switched : Nothing,
                       Switch{mention(event, &fields[0]), mention(event, &fields[4])});
            note.detail =
                raw(m_decoder.m_states.decode(fields[3].number(event), asText(fields[1].bytes(event))));
        });
    }

    [[gnu::flatten]] void takeWakeups(const Dictation& dictation, Happening happening, const auto fields)
    {
        dictation.forEach([&](const Event& event, Note& note) {
            // Old kernels also log attempts on a task that is awake.
            const bool counts =
                fields[0].isIn(event) && (happening == Waking || fields[4].number(event, 1) != 0);
            note.write(counts ? happening : Nothing,
                       Wakeup{mention(event, &fields[0]), event.pid, cpuIn(fields[3], event)});
            note.detail = contextOf(event);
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
