#include "model/formats/common/catalog.h"

#include "model/base/failure.h"
#include "model/base/text.h"

#include <fmt/core.h>

#include <set>

namespace tracefin::transcode {
namespace {

constexpr size_t kMostTypes = 65000;

} // namespace

StreamKey Catalog::stream(const StreamName& name)
{
    const std::scoped_lock lock(m_mutex);
    if (name.cpu && (raw(*name.cpu) < 0 || raw(*name.cpu) >= kMostCpus))
        throw Failure(fmt::format("it names CPU {}, past the limit of {} CPUs.", raw(*name.cpu),
                                  withCommas(kMostCpus)));
    if (m_streams.size() == kMostStreams && !m_streams.contains(name))
        throw Failure("it has more than " + withCommas(kMostStreams) + " streams of events.");
    return m_streams.try_emplace(name, static_cast<StreamKey>(m_streams.size())).first->second;
}

TypeKey Catalog::type(std::string_view system, std::string_view name)
{
    const std::scoped_lock lock(m_mutex);
    const auto [entry, isNew] =
        m_types.try_emplace({std::string(name), std::string(system)}, static_cast<TypeKey>(m_types.size()));
    if (m_types.size() > kMostTypes)
        throw Failure("it has more than " + withCommas(kMostTypes) + " types of events.");
    if (isNew)
        m_fields.emplace_back();
    return entry->second;
}

uint16_t Catalog::field(TypeKey type, std::string_view name, Style style, Mention mention)
{
    const std::scoped_lock lock(m_mutex);
    Fields& fields = m_fields[slot(type)];
    if (const auto found = fields.find(name); found != fields.end()) {
        if (mention < found->second.first)
            found->second = {found->second.slot, style, mention};
        return found->second.slot;
    }
    const auto slot = static_cast<uint16_t>(fields.size() + 1);
    if (slot == kMostSlots) {
        m_droppedFields = true;
        return kNoSlot;
    }
    fields.emplace(name, NamedField{slot, style, mention});
    return slot;
}

void Catalog::recordOversizedValue()
{
    const std::scoped_lock lock(m_mutex);
    m_droppedValues = true;
}

std::vector<Field> Catalog::inOrderOfMention(const Fields& fields, const StackTable& stacks)
{
    std::map<Mention, Field> ordered;
    for (const auto& [name, field] : fields) {
        ordered[field.first] = {.name = name,
                                .kind = Field::Kind::Tagged,
                                .offset = field.slot * TaggedSlot::kSize,
                                .elementSize = field.style == Style::Words ? 8U : 1U,
                                .isAddress = field.style == Style::Address};
        if (field.style == Style::Stack) {
            // A slot begins with its number, so it reads as an integer that points to a text.
            ordered[field.first].kind = Field::Kind::Integer;
            ordered[field.first].pointee = [&stacks](uint64_t stack) { return stacks.text(stack); };
        }
    }
    std::vector<Field> list;
    list.reserve(ordered.size());
    for (auto& [mention, field] : ordered)
        list.push_back(std::move(field));
    return list;
}

std::vector<TypeId> Catalog::describeTypes(TranscodedRecording& recording) const
{
    std::vector<TypeId> ids(m_types.size());
    for (uint16_t next = 0; const auto& [name, key] : m_types) {
        ids[slot(key)] = TypeId{next++};
        recording.schema.add(
            ids[slot(key)], name.second, name.first,
            [fields = inOrderOfMention(m_fields[slot(key)], recording.stacks)] { return fields; });
    }
    if (m_droppedFields)
        recording.warnings.push_back(
            fmt::format("A type of event has over {} fields; the rest were left out.", kMostSlots - 1));
    if (m_droppedValues)
        recording.warnings.push_back(
            fmt::format("An event has over {} MB of values; the rest were left out.", kMostRecordSize >> 20));
    return ids;
}

std::vector<StreamId> Catalog::describeStreams(Recording& recording)
{
    std::set<Cpu> listed;
    for (const auto& [name, key] : m_streams) {
        if (name.cpu)
            listed.insert(*name.cpu);
    }
    const int32_t needed = listed.empty() ? 0 : raw(*listed.rbegin()) + 1;
    recording.cpuCount = std::clamp(recording.cpuCount, needed, kMostCpus);
    for (int32_t cpu = 0; !listed.empty() && cpu < recording.cpuCount; ++cpu) {
        if (!listed.contains(Cpu{cpu}))
            stream({.cpu = Cpu{cpu}});
    }

    std::vector<StreamId> ids(m_streams.size());
    for (const bool withCpu : {true, false}) {
        for (const auto& [name, key] : m_streams) {
            if (name.cpu.has_value() != withCpu)
                continue;
            ids[slot(key)] = static_cast<StreamId>(recording.streams.size());
            recording.streams.push_back({.cpu = name.cpu, .instance = name.instance});
        }
    }
    return ids;
}

} // namespace tracefin::transcode
