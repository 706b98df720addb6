#include "model/filter/operand.h"

#include "model/base/text.h"

#include <array>

namespace tracefin::rules {
namespace {

/// In the order of their sources. Where a type has no such field, they also go without "common_".
constexpr std::array<std::string_view, 4> kCommonNames{"common_cpu", "common_pid", "common_comm",
                                                       "common_event"};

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

Operand::Operand(const Recording& recording, const EventType& type, const std::string& name)
    : m_recording(&recording), m_field(type.find(name))
{
    if (m_field) {
        m_source =
            m_field->kind == Field::Kind::Integer && !m_field->pointee ? Source::Integer : Source::Other;
        return;
    }
    for (size_t index = 0; index < kCommonNames.size(); ++index) {
        if (name == kCommonNames[index] || (name != "pid" && "common_" + name == kCommonNames[index])) {
            m_source = static_cast<Source>(index);
            return;
        }
    }
    std::string_view rest = name;
    m_field = type.find(takeUntil(rest, '['));
    const auto element = parseInteger(takeUntil(rest, ']'));
    if (!m_field || !element || !rest.empty())
        throw MissingField{name};
    m_source = Source::Element;
    m_element = static_cast<size_t>(*element);
}

std::vector<std::string> Operand::namesFor(const EventType& type)
{
    std::vector<std::string> names;
    std::ranges::transform(type.fields(), std::back_inserter(names), &Field::name);
    names.insert(names.end(), kCommonNames.begin(), kCommonNames.end() - 1);
    return names;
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
    // perf leaves out fields that are 0.
    return found.index() == 0 ? 0 : digestOf(toText(found));
}

Value Operand::value(const Event& event) const
{
    switch (m_source) {
    case Source::Cpu:
    case Source::Pid:
        return static_cast<int64_t>(anyIdentity(event));
    case Source::Comm: {
        const auto task = m_recording->tasks.find(event.pid);
        return event.pid == kIdlePid              ? "<idle>"
               : task == m_recording->tasks.end() ? "<...>"
                                                  : task->second.name;
    }
    case Source::Event:
        return m_recording->schema[event.type].name();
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

} // namespace tracefin::rules
