#include "model/formats/ctf/event_reader.h"

#include "model/base/text.h"

#include <fmt/core.h>

namespace tracefin::ctf {
namespace {

constexpr Pid kUnknownTask{-1};

std::optional<Pid> pidIn(const Message::Field* field)
{
    return field ? std::optional(static_cast<Pid>(field->number)) : std::nullopt;
}

std::string_view textIn(const Message::Field* field)
{
    return field ? field->text : "";
}

std::string bytesOf(const Message& message)
{
    MessageWriter writer;
    writer.begin(message.kind, message.name, message.time, message.cpu);
    for (const Message::Field& field : message.fields)
        writer.put(field);
    return writer.bytes.substr(sizeof(MessageWriter::Size));
}

void putField(const Message::Field& field, std::string_view name, EventWriter& out)
{
    using enum Message::Field::Kind;
    switch (field.kind) {
    case Signed:
        return out.putSigned(name, field.integer());
    case Unsigned:
        return out.putUnsigned(name, field.number);
    case Address:
        return out.putAddress(name, field.number);
    case Real:
        return out.putReal(name, std::bit_cast<double>(field.number));
    case Text:
        return out.putText(name, field.text);
    case Bytes:
        return out.putBytes(name, asBytes(field.text));
    case Words:
        std::vector<uint64_t> words(field.text.size() / sizeof(uint64_t));
        field.text.copy(reinterpret_cast<char*>(words.data()), words.size() * sizeof(uint64_t));
        return out.putWords(name, words);
    }
}

} // namespace

const EventReader::Type& EventReader::typeOf(std::string_view name)
{
    if (const auto found = m_types.find(name); found != m_types.end())
        return found->second;
    Type type{kernelNameOf(name)};
    type.key = m_out.type(type.system, type.name);
    type.isTimer = type.name.starts_with("hrtimer_expire_");
    const uint8_t flag = type.name.starts_with("softirq_") ? uint8_t{Event::SoftIrq}
                         : type.name.starts_with("irq_handler_") || type.system == "irq_vectors"
                             ? uint8_t{Event::HardIrq}
                             : 0;
    type.enters = type.name.ends_with("_entry") ? flag : 0;
    type.leaves = type.name.ends_with("_exit") ? flag : 0;
    return m_types.emplace(name, std::move(type)).first->second;
}

EventReader::Core& EventReader::coreOf(int64_t cpu)
{
    cpu = std::clamp<int64_t>(cpu, -1, INT32_MAX);
    const auto [entry, isNew] = m_cores.try_emplace(cpu);
    if (isNew)
        entry->second.stream = m_out.stream({cpu < 0 ? std::nullopt : std::optional(static_cast<Cpu>(cpu))});
    return entry->second;
}

void EventReader::take(Message& message)
{
    if (message.kind == Message::Kind::Event)
        return takeEvent(message);
    if (message.kind == Message::Kind::Environment)
        return takeEnvironment(message);
    Core& core = coreOf(message.cpu);
    release(core, std::nullopt);
    core = {core.stream};
    m_out.lose(core.stream,
               message.fields.empty() ? std::nullopt : std::optional(message.fields[0].integer()));
}

void EventReader::takeEnvironment(const Message& message)
{
    const auto entry = [&](const char* name) { return std::string(textIn(message.find(name))); };
    const auto addFact = [&](const char* name, const std::string& value) {
        if (!value.empty() && std::ranges::none_of(m_recording.facts, [&](const Fact& fact) {
                return fact.name == name && fact.value == value;
            }))
            m_recording.facts.push_back({name, value});
    };
    addFact("Host", entry("hostname"));
    if (!entry("tracer_major").empty())
        addFact("Recorder",
                fmt::format("{} {}.{}", entry("tracer_name"), entry("tracer_major"), entry("tracer_minor")));
    if (const auto process = parseInteger(entry("vpid")))
        m_programs[static_cast<Pid>(*process)] = entry("procname");
    m_hasKernel |= entry("domain") == "kernel";
    if (m_recording.kernel.empty())
        m_recording.kernel = entry("kernel_release");
}

void EventReader::takeEvent(Message& message)
{
    constexpr size_t kMostWaiting = 200'000;
    Core& core = coreOf(message.cpu);
    if (message.name == "sched_switch") {
        const auto previous = pidIn(message.find("prev_tid"));
        const auto next = pidIn(message.find("next_tid"));
        release(core, previous);
        core = {core.stream};
        write(message, core, previous);
        core.task = next;
    } else if (core.task || !m_hasKernel) {
        write(message, core, core.task);
    } else {
        core.waiting.push_back(bytesOf(message));
        if (++m_waitingCount > kMostWaiting)
            finish();
    }
}

void EventReader::release(Core& core, std::optional<Pid> task)
{
    m_waitingCount -= core.waiting.size();
    for (const std::string& bytes : std::exchange(core.waiting, {})) {
        Message message = Message::parse(bytes);
        write(message, core, task);
    }
}

void EventReader::finish()
{
    for (auto& [cpu, core] : m_cores)
        release(core, std::nullopt);
}

void EventReader::write(Message& message, Core& core, std::optional<Pid> task)
{
    const Type& type = typeOf(message.name);
    // A vtid is of a namespace, and so may differ from the scheduler's number.
    const Pid pid = pidIn(message.find("tid", true))
                        .value_or(task.value_or(pidIn(message.find("vtid", true)).value_or(kUnknownTask)));
    recordTasks(message, type, pid);
    adoptKernelFields(type, m_recording.kernel, message, m_text);

    core.flags |= type.enters;
    core.isInTimer |= type.isTimer;
    m_out.begin(core.stream, type.key, message.time, pid,
                core.flags == 0 && core.isInTimer ? uint8_t{Event::HardIrq} : core.flags);
    core.flags &= static_cast<uint8_t>(~type.leaves);
    core.isInTimer &= !type.isTimer || type.name.ends_with("_entry");
    for (const Message::Field& field : message.fields) {
        // In the scheduler's events, "pid" and "prio" are those of the task that they are about.
        if (field.isContext && (type.system == "sched" || message.find(field.name)))
            putField(field, "context_" + std::string(field.name), m_out);
        else
            putField(field, field.name, m_out);
    }
}

void EventReader::recordTasks(const Message& message, const Type& type, Pid task)
{
    const auto record = [&](std::optional<Pid> pid, std::string_view name, std::optional<Pid> process) {
        if (pid <= kIdlePid || (name.empty() && !process))
            return;
        RecordedTask& known = m_recording.tasks[*pid];
        known.name = name.empty() ? known.name : name;
        known.process = process ? process : known.process;
        if (known.name.empty() && process && m_programs.contains(*process))
            known.name = m_programs[*process];
    };
    const bool hasOwnNumbers = pidIn(message.find("vtid", true)) == task && !message.find("pid", true);
    record(task, textIn(message.find("procname", true)),
           pidIn(message.find(hasOwnNumbers ? "vpid" : "pid", true)));
    if (type.name == "lttng_statedump_process_state")
        record(pidIn(message.find("tid")), textIn(message.find("name")), pidIn(message.find("pid")));
    else if (type.name == "sched_process_fork")
        record(pidIn(message.find("child_tid")), "", pidIn(message.find("child_pid")));
    else if (type.name == "sched_switch")
        record(pidIn(message.find("prev_tid")), textIn(message.find("prev_comm")), std::nullopt);
}

} // namespace tracefin::ctf
