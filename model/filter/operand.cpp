#include "model/filter/operand.h"

#include "model/base/text.h"

#include <array>

namespace tracefin {
namespace {

struct CommonField {
    std::string_view name;
    Operand::Source source;
    /// The kernel's spellings, and one that rules have always taken, are understood but never suggested.
    bool isSuggested = true;
};

/// An event's own field of the same name comes first.
constexpr std::array<CommonField, 13> kCommonFields{{
    {"common_cpu", Operand::Source::Cpu},
    {"common_pid", Operand::Source::Pid},
    {"common_comm", Operand::Source::Comm},
    {"common_flags", Operand::Source::Flags},
    {"common_preempt_count", Operand::Source::PreemptCount},
    {"common_instance", Operand::Source::Instance},
    {"ts_ns", Operand::Source::Time},
    {"event", Operand::Source::Event},
    {"cpu", Operand::Source::Cpu},
    {"comm", Operand::Source::Comm},
    {"CPU", Operand::Source::Cpu, false},
    {"COMM", Operand::Source::Comm, false},
    {"common_event", Operand::Source::Event, false},
}};

uint64_t digestOf(std::string_view text)
{
    // Most texts are the names of tasks, which their two ends cover.
    const size_t size = text.size();
    const uint64_t seed = mixed(0, size);
    if (size >= 8 && size <= 16)
        return mixed(seed, load<uint64_t>(text.data())) + load<uint64_t>(text.end() - 8);
    if (size >= 4 && size < 8)
        return seed + (uint64_t{load<uint32_t>(text.data())} << 32 | load<uint32_t>(text.end() - 4));
    return std::hash<std::string_view>()(text);
}

} // namespace

Operand::Operand(const FieldContext& context, Source source, const Field* field, size_t element)
    : m_taskName(context.taskName),
      m_recording(&context.recording),
      m_field(field),
      m_source(source),
      m_element(element)
{
}

Operand::Operand(const FieldContext& context, const EventType& type, const std::string& name)
    : Operand([&] {
          auto found = find(context, type, name);
          return found ? std::move(*found) : throw MissingField{name};
      }())
{
}

std::optional<Operand> Operand::find(const FieldContext& context, const EventType& type,
                                     const std::string& name)
{
    if (const Field* own = type.find(name))
        return Operand(context,
                       own->kind == Field::Kind::Integer && !own->pointee ? Source::Integer : Source::Other,
                       own);
    if (const auto* common = std::ranges::find(kCommonFields, name, &CommonField::name);
        common != kCommonFields.end())
        return Operand(context, common->source, nullptr);
    std::string_view rest = name;
    const Field* array = type.find(takeUntil(rest, '['));
    const auto element = parseInteger(takeUntil(rest, ']'));
    if (!array || !element || !rest.empty())
        return std::nullopt;
    return Operand(context, Source::Element, array, static_cast<size_t>(*element));
}

std::vector<std::string> Operand::commonNames()
{
    std::vector<std::string> names;
    for (const CommonField& field : kCommonFields) {
        if (field.isSuggested)
            names.emplace_back(field.name);
    }
    return names;
}

std::vector<std::string> Operand::namesFor(const EventType& type)
{
    std::vector<std::string> names;
    std::ranges::transform(type.fields(), std::back_inserter(names), &Field::name);
    std::ranges::move(commonNames(), std::back_inserter(names));
    return names;
}

std::string_view Operand::taskName(const Event& event) const
{
    if (m_taskName)
        return m_taskName(event.pid, event.time);
    const auto task = m_recording->tasks.find(event.pid);
    return event.pid == kIdlePid              ? "<idle>"
           : task == m_recording->tasks.end() ? "<...>"
                                              : std::string_view(task->second.name);
}

uint64_t Operand::anyIdentity(const Event& event) const
{
    switch (m_source) {
    case Source::Cpu:
        return slot(m_recording->streams[slot(event.stream)].cpu.value_or(Cpu{-1}));
    case Source::Pid:
        return slot(event.pid);
    case Source::Event:
        return slot(event.type);
    case Source::Time:
        return static_cast<uint64_t>(nanos(event.time));
    case Source::Flags:
        return event.flags;
    case Source::PreemptCount:
        return event.preemptCount;
    case Source::Comm:
        return digestOf(taskName(event));
    default:
        break;
    }
    if (m_source == Source::Other && m_field->kind != Field::Kind::Array) {
        if (const std::string_view text = m_field->text(event); !text.empty())
            return digestOf(text);
    }
    const Value found = value(event);
    if (const auto* number = std::get_if<int64_t>(&found))
        return static_cast<uint64_t>(*number);
    if (const auto* number = std::get_if<uint64_t>(&found))
        return *number;
    return found.index() == 0 ? static_cast<uint64_t>(kAbsent) : digestOf(toText(found));
}

Value Operand::value(const Event& event) const
{
    switch (m_source) {
    case Source::Cpu:
    case Source::Pid:
    case Source::Time:
    case Source::Flags:
    case Source::PreemptCount:
        return static_cast<int64_t>(anyIdentity(event));
    case Source::Comm:
        return std::string(taskName(event));
    case Source::Event:
        return m_recording->schema[event.type].name();
    case Source::Instance:
        return m_recording->streams[slot(event.stream)].instance;
    case Source::Element: {
        const Value all = m_field->value(event);
        if (const auto* list = std::get_if<NumberList>(&all); list && m_element < list->numbers.size())
            return list->numbers[m_element];
        return {};
    }
    default:
        return m_field->value(event);
    }
}

double Operand::number(const Event& event) const
{
    if (m_source == Source::Integer && m_field->offset + m_field->size <= event.size) {
        const int64_t bits = m_field->integer(event);
        return m_field->isSigned ? static_cast<double>(bits)
                                 : static_cast<double>(static_cast<uint64_t>(bits));
    }
    const auto found = numberIn(value(event));
    return found ? static_cast<double>(*found) : std::numeric_limits<double>::quiet_NaN();
}

} // namespace tracefin
