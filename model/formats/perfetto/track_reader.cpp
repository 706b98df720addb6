#include "model/formats/perfetto/track_reader.h"

#include "model/base/text.h"
#include "model/formats/perfetto/numbers.h"

#include <fmt/core.h>

namespace tracefin::perfetto {
namespace {

using trackevent::mixed;
using trackevent::Phase;

Text nameOf(Text annotation, const PacketContext& context)
{
    Text name;
    forEachField(annotation, [&](const WireField& field) {
        if (field.number == AnnotationField::Name)
            name = field.bytes;
        else if (field.number == AnnotationField::NameId)
            name = context.interned(InternedField::AnnotationName, field.value);
    });
    return name;
}

std::optional<double> numberIn(Text annotation)
{
    std::optional<double> number;
    forEachField(annotation, [&](const WireField& field) {
        if (field.number == AnnotationField::Real)
            number = field.real();
        else if (field.number == AnnotationField::Signed)
            number = static_cast<double>(field.integer());
        else if (field.number == AnnotationField::Unsigned)
            number = static_cast<double>(field.value);
    });
    return number;
}

constexpr int kMostAnnotationDepth = 32;

/// The older form of a dictionary or an array, in which keys and values are two lists.
void appendNested(std::string& out, Text nested, int depth)
{
    std::vector<Text> keys;
    std::vector<Text> values;
    WireField scalar;
    forEachField(nested, [&](const WireField& field) {
        if (field.number == NestedField::Key)
            keys.push_back(field.bytes);
        else if (field.number == NestedField::Member || field.number == NestedField::Element)
            values.push_back(field.bytes);
        else if (field.number != NestedField::Kind)
            scalar = field;
    });
    const uint64_t kind = fieldOf(nested, NestedField::Kind).value;
    if (const bool hasKeys = kind == NestedField::Dictionary;
        (hasKeys || kind == NestedField::Array) && depth < kMostAnnotationDepth) {
        out += hasKeys ? '{' : '[';
        for (size_t index = 0; index < values.size() && (!hasKeys || index < keys.size()); ++index) {
            out += index > 0 ? "," : "";
            if (hasKeys) {
                appendJsonString(out, keys[index]);
                out += ':';
            }
            appendNested(out, values[index], depth + 1);
        }
        out += hasKeys ? '}' : ']';
    } else if (scalar.number == NestedField::String) {
        appendJsonString(out, scalar.bytes);
    } else if (scalar.number == NestedField::Signed || scalar.number == NestedField::Real) {
        appendJson(out, scalar.number == NestedField::Real ? Value(scalar.real()) : Value(scalar.integer()));
    } else {
        out += scalar.number != NestedField::Bool ? "null" : scalar.value ? "true" : "false";
    }
}

void appendScalar(std::string& out, const WireField& field, const PacketContext& context)
{
    switch (field.number) {
    case AnnotationField::Bool:
        out += field.value ? "true" : "false";
        break;
    case AnnotationField::Json:
        out += field.bytes;
        break;
    case AnnotationField::Nested:
        return appendNested(out, field.bytes, 0);
    case AnnotationField::Unsigned:
        return appendJson(out, field.value);
    case AnnotationField::Signed:
        return appendJson(out, field.integer());
    case AnnotationField::Real:
        return appendJson(out, field.real());
    case AnnotationField::String:
        return appendJsonString(out, field.bytes);
    case AnnotationField::Pointer:
        return appendJsonString(out, fmt::format("{:#x}", field.value));
    case AnnotationField::StringId:
        return appendJsonString(out, context.interned(InternedField::AnnotationString, field.value));
    }
}

void appendAnnotation(std::string& out, Text annotation, bool isNamed, const PacketContext& context,
                      int depth = 0)
{
    if (isNamed) {
        appendJsonString(out, nameOf(annotation, context));
        out += ':';
    }
    const size_t start = out.size();
    char closer = 0;
    forEachField(annotation, [&](const WireField& field) {
        const bool isMember = field.number == AnnotationField::Member;
        if (!isMember && field.number != AnnotationField::Element)
            return out.size() == start ? appendScalar(out, field, context) : void();
        if (depth == kMostAnnotationDepth || (!closer && out.size() > start))
            return;
        out += closer ? ',' : isMember ? '{' : '[';
        closer = closer ? closer : isMember ? '}' : ']';
        appendAnnotation(out, field.bytes, closer == '}', context, depth + 1);
    });
    if (closer)
        out += closer;
    if (out.size() == start)
        out += "null";
}

Phase phaseOf(uint64_t kind)
{
    constexpr std::array kPhases{Phase::Other, Phase::Begin, Phase::End, Phase::Instant, Phase::Counter};
    return kind < kPhases.size() ? kPhases[kind] : Phase::Other;
}

} // namespace

void TrackReader::read(Text message, std::optional<Timestamp> time, const PacketContext& context)
{
    m_event = {};
    m_track = context.sequence.defaultTrack;
    m_legacy = {};
    m_annotations.clear();
    m_samples.clear();
    m_flows.clear();
    m_endedFlows.clear();
    for (std::string* text : {&m_category, &m_series, &m_args})
        text->clear();
    forEachField(message, [&](const WireField& field) { take(field, context); });

    // An event without a track is on its sequence's thread. A legacy event says so with track 0.
    if (m_track == 0 && m_event.phase == Phase::Other && !context.survey.tracks[0].owner)
        m_track.reset();
    if (!m_track)
        m_track = context.sequence.threadTrack;
    const uint64_t uuid = m_track.value_or(0);
    const Track& track = context.survey.tracks[uuid];
    const auto& thread = context.sequence.thread;
    m_event.owner = (m_track ? track.owner : thread).value_or(trackevent::Owner());
    if (m_track ? !track.isThread : !thread) {
        m_event.id = uuid;
        m_event.track = m_event.phase == Phase::Counter || m_event.phase == Phase::End ? Text() : track.name;
        m_event.trackIsOfThread =
            track.isOfThread && m_event.phase != Phase::Counter && m_event.phase != Phase::End;
    }
    if (m_event.phase == Phase::End)
        m_event.name = {}; // It closes the innermost slice, whatever it is called.
    takeSamples(uuid, context);
    if (!time)
        return;
    if (!m_legacy.empty())
        takeLegacy(context);

    for (const Text annotation : m_annotations) {
        m_args += m_args.empty() ? '{' : ',';
        appendAnnotation(m_args, annotation, true, context);
    }
    if (!m_args.empty())
        m_args += '}';
    m_event.time = *time;
    m_event.category = m_category;
    m_event.series = m_series;
    m_event.args = m_args;
    m_event.flows = m_flows;
    m_event.endedFlows = m_endedFlows;
    m_out.write(m_event);
}

void TrackReader::take(const WireField& field, const PacketContext& context)
{
    const auto addFlow = [this](uint64_t flow) { m_flows.push_back(flow); };
    const auto addEndedFlow = [this](uint64_t flow) { m_endedFlows.push_back(flow); };
    switch (field.number) {
    case EventField::Type:
        m_event.phase = phaseOf(field.value);
        break;
    case EventField::Track:
        m_track = field.value;
        break;
    case EventField::Name:
        m_event.name = field.bytes;
        break;
    case EventField::NameId:
        m_event.name = context.interned(InternedField::EventName, field.value);
        break;
    case EventField::Legacy:
        m_legacy = field.bytes;
        break;
    case EventField::Annotation:
        return m_annotations.push_back(field.bytes);
    case EventField::Category:
        return addCategory(field.bytes);
    case EventField::CategoryId:
        return field.forEachNumber(
            [&](uint64_t id) { addCategory(context.interned(InternedField::Category, id)); });
    case EventField::Flows:
        return forEachFixed(field, addFlow);
    case EventField::EndedFlows:
        return forEachFixed(field, addEndedFlow);
    case EventField::OldFlows:
        return field.forEachNumber(addFlow);
    case EventField::OldEndedFlows:
        return field.forEachNumber(addEndedFlow);
    default:
        m_samples.take(field);
    }
}

void TrackReader::addCategory(Text category)
{
    if (!m_category.empty())
        m_category += ',';
    m_category += category;
}

void TrackReader::takeSamples(uint64_t uuid, const PacketContext& context)
{
    m_samples.resolve(uuid, context.survey.tracks, context.sequence,
                      [&](const Track& track, double value, bool isOwn) {
                          const Text name = !track.name.empty()              ? track.name
                                            : isOwn && !m_event.name.empty() ? m_event.name
                                                                             : Text("counter");
                          if (!isOwn)
                              return trackevent::appendSample(m_series, name, value);
                          m_event.name = name;
                          m_event.value = value;
                          m_event.unit = track.unit;
                      });
}

/// Chrome still writes some events as it would in JSON.
void TrackReader::takeLegacy(const PacketContext& context)
{
    std::array<WireField, LegacyField::Tid + 1> fields;
    forEachField(m_legacy, [&](const WireField& field) {
        if (field.number < fields.size())
            fields[field.number] = field;
    });
    const auto has = [&](uint32_t number) { return fields[number].number != 0; };
    if (has(LegacyField::NameId))
        m_event.name = context.interned(InternedField::EventName, fields[LegacyField::NameId].value);
    if (has(LegacyField::Pid))
        m_event.owner = {fields[LegacyField::Pid].integer(), fields[LegacyField::Pid].integer()};
    if (has(LegacyField::Tid) && fields[LegacyField::Tid].integer() > 0)
        m_event.owner =
            context.survey.tracks.threadNamed(fields[LegacyField::Tid].integer(), m_event.owner.process);
    if (const uint64_t direction = fields[LegacyField::FlowDirection].value)
        (direction & LegacyField::Out ? m_flows : m_endedFlows).push_back(fields[LegacyField::BindId].value);
    if (!has(LegacyField::Phase) || m_event.phase != Phase::Other)
        return;

    m_event.letter = static_cast<char>(fields[LegacyField::Phase].value);
    const trackevent::Letter letter = trackevent::meaningOf(m_event.letter);
    m_event.phase = letter.phase;
    m_event.bindsToNext = letter.phase == Phase::FlowEnd && !fields[LegacyField::BindsToEnclosing].value;
    if (has(LegacyField::Duration))
        m_event.duration = Duration(static_cast<int64_t>(fields[LegacyField::Duration].value * 1000));
    uint64_t id = fields[LegacyField::Id].value | fields[LegacyField::LocalId].value |
                  fields[LegacyField::GlobalId].value;
    if (letter.phase == Phase::Counter) {
        if (id != 0)
            m_event.name = m_name = fmt::format("{}[{:#x}]", m_event.name, id);
        takeLegacyCounters(context);
    }
    if (!letter.isAsynchronous && !letter.pairsByName)
        return;
    id = mixed(mixed(id, m_category), fields[LegacyField::Scope].bytes);
    if (has(LegacyField::LocalId))
        id = mixed(id, std::to_string(m_event.owner.process));
    m_event.id = letter.pairsByName ? mixed(id, m_event.name) : id;
    m_event.track = {};
    m_event.trackIsOfThread = false;
}

void TrackReader::takeLegacyCounters(const PacketContext& context)
{
    for (const Text annotation : std::exchange(m_annotations, {})) {
        const Text key = nameOf(annotation, context);
        const auto number = numberIn(annotation);
        if (number && key == "value")
            m_event.value = number;
        else if (number)
            trackevent::appendSample(m_series, fmt::format("{} {}", m_event.name, key), *number);
    }
}

} // namespace tracefin::perfetto
