#include "plugins/sched/notes.h"

#include "model/formats/common/switch_records.h"
#include "plugins/shared/futex.h"
#include "plugins/shared/schedule.h"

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

int32_t numberIn(const Field& field, const Event& event, int32_t otherwise = 0)
{
    return static_cast<int32_t>(field.integer(event, otherwise));
}

Pid pidIn(const Field& field, const Event& event)
{
    return Pid{numberIn(field, event, raw(event.pid))};
}

/// The kernel writes a task as comm, pid and prio side by side, so those can be read as three words.
constexpr uint32_t kCommSize = 16;

/// As plainEnd, for the fields pid, comm and prio.
uint32_t endOfTask(const Field* fields)
{
    const Field& comm = fields[1];
    const uint32_t pidAt = comm.offset + kCommSize;
    const bool isUsual = comm.kind == Field::Kind::Text && comm.storage == Field::Storage::Inline &&
                         comm.size == kCommSize && fields[0].offset == pidAt &&
                         plainEnd(fields[0], 4) == pidAt + 4 && fields[2].offset == pidAt + 4;
    return isUsual ? plainEnd(fields[2], 4) : UINT32_MAX;
}

/// Remembers each pid's last tag, which keeps nearly every event away from the shared table.
class TagCache {
public:
    /// The key of zeros belongs to the first entry, so that one must not look used.
    explicit TagCache(Tags& tags) : m_tags(tags) { m_entries.front().key.pidAndPriority = 1; }

    Mention mention(const uint8_t* comm)
    {
        const auto pidAndPriority = load<uint64_t>(comm + kCommSize);
        const auto nameEnd = load<uint64_t>(comm + 8);
        const Entry& entry = m_entries[placeOf(pidAndPriority, nameEnd)];
        const bool isKnown = entry.key.pidAndPriority == pidAndPriority && entry.key.comm[1] == nameEnd &&
                             entry.key.comm[0] == load<uint64_t>(comm);
        const auto pid = static_cast<Pid>(pidAndPriority);
        return {pid, isKnown ? entry.tag : learn(comm)};
    }

    /// From the fields pid, comm and prio.
    Mention mention(const Event& event, const Field* fields)
    {
        const Pid pid = pidIn(fields[0], event);
        return {pid, of(pid, fields[1].bytes(event), numberIn(fields[2], event, kNoPriority))};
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

    [[gnu::noinline, gnu::cold]] uint32_t learn(const uint8_t* comm)
    {
        return of(load<Pid>(comm + kCommSize), {comm, kCommSize}, load<int32_t>(comm + kCommSize + 4));
    }

    uint32_t of(Key key, Bytes comm)
    {
        Entry& entry = m_entries[placeOf(key.pidAndPriority, key.comm[1])];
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
    static size_t placeOf(uint64_t pidAndPriority, uint64_t nameEnd)
    {
        return (pidAndPriority + nameEnd) % kEntries;
    }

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

    [[gnu::flatten]] void take(const NoteBatch& batch) override
    {
        batch.forEach([this, layouts = m_decoder.m_layouts.data()](const Event& event, Note& note) {
            const Layout& layout = layouts[slot(event.type)];
            if (event.size < layout.usualSize) [[unlikely]]
                return takeAny(layout.happening, layout.fields.data(), event, note);
            const uint8_t* const task = event.payload + layout.taskAt;
            const Mention first = m_tags.mention(task);
            const auto number = load<int32_t>(event.payload + layout.numberAt);
            if (layout.happening == Switched) {
                note.detail = raw(m_decoder.m_states.decode(number, asText({task, kCommSize})));
                note.write(Switched, Switch{first, m_tags.mention(event.payload + layout.otherAt)});
            } else {
                const bool counts =
                    layout.alwaysSucceeds || load<int32_t>(event.payload + layout.otherAt) != 0;
                note.write(counts ? layout.happening : Nothing, Wakeup{first, event.pid, Cpu{number}});
                note.detail = contextOf(event);
            }
        });
    }

private:
    [[gnu::noinline]] void takeAny(Happening happening, const Field* fields, const Event& event, Note& note)
    {
        const auto nameIn = [&](const Field& field) {
            return m_tags.of(event.pid, field.bytes(event), kNoPriority);
        };
        const auto priorityIn = [&](const Field& field) {
            return static_cast<int16_t>(field.integer(event));
        };
        constexpr int32_t kCloneThread = 0x10000;
        switch (happening) {
        case Switched:
            note.detail =
                raw(m_decoder.m_states.decode(numberIn(fields[3], event), asText(fields[1].bytes(event))));
            // A line of text may have lost its end.
            return note.write(fields[4].isIn(event) ? Switched : Nothing,
                              Switch{m_tags.mention(event, &fields[0]), m_tags.mention(event, &fields[4])});
        case Waking:
        case Woken: {
            // Old kernels also log attempts on a task that is awake.
            const bool counts =
                fields[0].isIn(event) && (happening == Waking || numberIn(fields[4], event, 1) != 0);
            note.detail = contextOf(event);
            return note.write(
                counts ? happening : Nothing,
                Wakeup{m_tags.mention(event, &fields[0]), event.pid, Cpu{numberIn(fields[3], event)}});
        }
        case Arrived:
        case Departed:
        case HandedOver:
            return takeSwitchRecord(happening, fields, event, note);
        case Migrated:
            return note.write(happening, Migration{pidIn(fields[0], event), Cpu{numberIn(fields[1], event)}});
        case Forked:
            return note.write(happening,
                              Birth{{pidIn(fields[0], event), nameIn(fields[1])},
                                    event.pid,
                                    fields[2].isIn(event)
                                        ? std::optional((fields[2].integer(event) & kCloneThread) != 0)
                                        : std::nullopt});
        case Renamed:
            return note.write(happening, Renaming{pidIn(fields[0], event), nameIn(fields[1]),
                                                  nameIn(fields[2]), !fields[0].isIn(event)});
        case Executed:
            return note.write(happening, Execution{pidIn(fields[0], event), pidIn(fields[1], event)});
        case Exited:
            return note.write(happening, pidIn(fields[0], event));
        case Inherited:
            return note.write(happening, Inheritance{pidIn(fields[0], event), priorityIn(fields[1]),
                                                     priorityIn(fields[2])});
        case EnteredFutex:
            note.detail = isLockWait(numberIn(fields[0], event), numberIn(fields[1], event));
            [[fallthrough]];
        default:
            return note.write(happening, event.pid);
        }
    }

    /// The fields are those of sched_switch, and then `preempted`.
    void takeSwitchRecord(Happening happening, const Field* fields, const Event& event, Note& note)
    {
        const bool isTracepoint = fields[3].isIn(event);
        const Pid self = happening == Departed && isTracepoint ? pidIn(fields[0], event) : event.pid;
        note.detail = raw(isTracepoint             ? m_decoder.m_states.decode(numberIn(fields[3], event),
                                                                               asText(fields[1].bytes(event)))
                          : !fields[7].isIn(event) ? TaskState::Dead
                          : numberIn(fields[7], event) != 0 ? TaskState::Runnable
                                                            : TaskState::Sleeping);
        note.write(happening, Switch{{self, m_tags.of(self, fields[1].bytes(event),
                                                      numberIn(fields[2], event, kNoPriority))},
                                     {pidIn(fields[4], event)}});
    }

    const Decoder& m_decoder;
    TagCache m_tags;
};

void Decoder::Layout::findOffsets()
{
    if (happening != Switched && happening != Waking && happening != Woken)
        return;
    taskAt = fields[1].offset;
    numberAt = fields[3].offset;
    usualSize = std::max(endOfTask(&fields[0]), plainEnd(fields[3], 4));
    alwaysSucceeds = happening == Waking || fields[4].name.empty();
    if (happening == Switched) {
        otherAt = fields[5].offset;
        usualSize = std::max(usualSize, endOfTask(&fields[4]));
    } else if (!alwaysSucceeds) {
        otherAt = fields[4].offset;
        usualSize = std::max(usualSize, plainEnd(fields[4], 4));
    }
}

Decoder::Decoder(const Recording& recording, Tags& tags) : m_states(recording), m_tags(tags)
{
    // The fields are kept in the order given here.
    const auto on = [&](std::string_view name, Happening happening,
                        std::initializer_list<const char*> fields) {
        for (const EventType* type : recording.schema.types()) {
            if (type->name() != name ||
                (fields.size() > 0 && !type->find(*fields.begin()) && happening != Renamed))
                continue;
            m_layouts.resize(std::max(m_layouts.size(), slot(type->id()) + 1));
            Layout& layout = m_layouts[slot(type->id())] = {happening};
            for (const char* field : fields)
                layout.fields.push_back(type->field(field));
            layout.findOffsets();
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
    addSwitchRecords(recording.schema);
}

void Decoder::addSwitchRecords(const Schema& schema)
{
    const EventType* const out = schema.find(SwitchRecord::kOut);
    const EventType* const in = schema.find(SwitchRecord::kIn);
    const EventType* const any = out ? out : in;
    if (!any || any->system() != SwitchRecord::kSystem)
        return;
    const bool isOfCpus = any->find("next_pid") || any->find("prev_pid");
    if (isOfCpus && schema.find("sched_switch"))
        return;
    const auto on = [&](const EventType* type, Happening happening) {
        if (!type)
            return;
        m_layouts.resize(std::max(m_layouts.size(), slot(type->id()) + 1));
        Layout& layout = m_layouts[slot(type->id())] = {happening};
        for (const char* field : {"prev_pid", "prev_comm", "prev_prio", "prev_state", "next_pid", "next_comm",
                                  "next_prio", "preempted"})
            layout.fields.push_back(type->field(field));
    };
    on(in, Arrived);
    on(out, isOfCpus ? HandedOver : Departed);
    if (isOfCpus)
        return;
    on(schema.find(SwitchRecord::kExit), Departed);
    // One program's tracepoints fire only while it runs. They do not show what becomes of the tasks that it
    // wakes or gives way to, nor who wakes it.
    on(schema.find("sched_switch"), Departed);
    for (Layout& layout : m_layouts) {
        if (layout.happening == Waking || layout.happening == Woken)
            layout = {};
    }
}

std::vector<TypeId> Decoder::types() const
{
    std::vector<TypeId> types;
    for (size_t type = 0; type < m_layouts.size(); ++type) {
        if (m_layouts[type].happening != Nothing)
            types.push_back(static_cast<TypeId>(type));
    }
    return types;
}

std::unique_ptr<NoteTaker> Decoder::makeNoteTaker() const
{
    return std::make_unique<Taker>(*this);
}

} // namespace tracefin::sched
