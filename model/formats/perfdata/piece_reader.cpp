#include "model/formats/perfdata/piece_reader.h"

#include "model/formats/common/switch_records.h"

namespace tracefin::perfdata {
namespace {

/// These fields read as names in perf's text, where the kernel's symbols are known.
bool pointsToCode(const Field& field)
{
    return field.kind == Field::Kind::Integer &&
           (field.name == "function" || field.name == "handler" || field.name == "caller");
}

void copyField(const Field& field, const Event& event, const Recording& formats, EventWriter& out)
{
    if (!field.isIn(event))
        return;
    const std::string_view text = field.kind == Field::Kind::Array ? ""
                                  : pointsToCode(field) && !field.pointee
                                      ? formats.symbol(static_cast<uint64_t>(field.integer(event)))
                                      : field.text(event);
    if (field.kind == Field::Kind::Text || !text.empty()) {
        out.putText(field.name, text);
    } else if (field.kind == Field::Kind::Array && field.elementSize == 1) {
        out.putBytes(field.name, field.bytes(event));
    } else if (field.kind == Field::Kind::Array) {
        const auto numbers = std::get<NumberList>(field.value(event)).numbers;
        out.putWords(field.name, std::vector<uint64_t>(numbers.begin(), numbers.end()));
    } else if (field.isAddress) {
        out.putAddress(field.name, static_cast<uint64_t>(field.integer(event)));
    } else if (field.isSigned || field.size < 8) {
        out.putSigned(field.name, field.integer(event));
    } else {
        out.putUnsigned(field.name, static_cast<uint64_t>(field.integer(event)));
    }
}

int64_t boundedCount(uint64_t count)
{
    return static_cast<int64_t>(std::min(count, uint64_t{1} << 40));
}

} // namespace

PieceReader::PieceReader(const Survey& survey, StackBuilder& stacks, EventWriter& out)
    : m_survey(survey),
      m_attributes(survey.header.attributes),
      m_stacks(stacks),
      m_out(out),
      m_types(m_attributes.all().size())
{
}

PieceTotals PieceReader::read(const Piece& piece)
{
    thread_local std::vector<uint8_t> buffer;
    buffer.resize(std::max(buffer.size(), piece.size + Chunk::kPadding));
    Bytes rest(buffer.data(), piece.file->read(piece.offset, buffer.data(), piece.size));
    m_counters = piece.totals;
    while (const auto record = Record::at(rest, m_survey.header.bigEndian)) {
        take(*record);
        rest = rest.subspan(record->size());
    }
    return std::move(m_totals);
}

void PieceReader::take(const Record& record)
{
    switch (record.type) {
    case RecordType::Sample:
        return takeSample(record);
    case RecordType::Switch:
    case RecordType::CpuSwitch:
        return takeSwitch(record);
    case RecordType::Lost:
    case RecordType::LostSamples:
        return takeLoss(record);
    case RecordType::Exit:
        // A task's own switch records end here, without one for leaving the CPU.
        if (m_survey.hasTaskSwitches)
            begin(m_attributes.originOf(record), m_out.type(SwitchRecord::kSystem, SwitchRecord::kExit));
        return;
    default:
        return;
    }
}

StreamKey PieceReader::streamOf(std::optional<Cpu> cpu)
{
    const size_t index = cpu ? slot(*cpu) + 1 : 0;
    m_streams.resize(std::max(m_streams.size(), index + 1));
    if (!m_streams[index])
        m_streams[index] = m_out.stream({cpu});
    return *m_streams[index];
}

const PieceReader::Type& PieceReader::typeOf(const Attribute& attribute)
{
    auto& type = m_types[static_cast<size_t>(&attribute - m_attributes.all().data())];
    if (type)
        return *type;
    const Schema& formats = m_survey.header.formats->schema;
    const auto id = static_cast<TypeId>(std::min<uint64_t>(attribute.config, raw(kGapType)));
    if (attribute.isTracepoint() && formats.has(id))
        return type.emplace(Type{m_out.type(formats[id].system(), formats[id].name()), &formats[id]});
    return type.emplace(Type{m_out.type("", attribute.name)});
}

void PieceReader::begin(const Origin& origin, TypeKey type, uint8_t flags, uint8_t preemptCount)
{
    const bool isTotal = !isOrdinaryTime(origin.time);
    const Timestamp time = timestamp(static_cast<int64_t>(isTotal ? m_survey.lastTime : origin.time));
    m_out.begin(streamOf(origin.cpu), type, time, origin.thread, flags, preemptCount);
    m_totals.latest = std::max(m_totals.latest, time);
    if (std::exchange(m_lastThread, origin.thread) != origin.thread)
        m_totals.processes[origin.thread] = origin.process;
}

void PieceReader::takeSample(const Record& record)
{
    if (!m_attributes.parse(record, m_sample)) {
        ++m_totals.damagedRecords;
        return;
    }
    ++m_totals.sampleCount;
    const Attribute& attribute = *m_sample.attribute;
    // A tracepoint's own address says nothing new.
    const bool hasStack =
        !attribute.isTracepoint() || attribute.has(Attribute::Chain) || !m_sample.counters.empty();
    const uint32_t stack = hasStack ? m_stacks.stackOf(m_sample, record.mode()) : StackTable::kEmpty;
    if (m_sample.counters.empty() || attribute.isTracepoint())
        writeSample(attribute, m_sample.period, stack);
    // The leader of a group samples for all its members.
    for (const Sample::Counter counter : m_sample.counters) {
        const uint64_t growth = m_counters.advance(m_sample, counter);
        const auto member = m_attributes.indexOf(counter.id);
        if (member && growth > 0 && !m_attributes.all()[*member].isTracepoint())
            writeSample(m_attributes.all()[*member], growth, stack);
    }
}

void PieceReader::writeSample(const Attribute& attribute, uint64_t period, uint32_t stack)
{
    const Type& type = typeOf(attribute);
    if (type.format)
        return writeTracepoint(type, stack);
    m_totals.undescribedCount += attribute.isTracepoint();
    begin(m_sample, type.key);
    if (stack != StackTable::kEmpty)
        m_out.putStack(stack);
    m_out.putSigned("period", static_cast<int64_t>(period));
    if (m_sample.address != 0)
        m_out.putAddress("addr", m_sample.address);
}

void PieceReader::writeTracepoint(const Type& type, uint32_t stack)
{
    const PageLayout& layout = m_survey.header.formats->layout;
    const Event event{.payload = m_sample.payload.data(),
                      .size = static_cast<uint16_t>(m_sample.payload.size())};
    const auto common = [&](uint32_t offset, uint32_t size) {
        return Field{.offset = offset, .size = size, .isSigned = true, .bigEndian = layout.bigEndian}.integer(
            event);
    };
    Origin origin = m_sample;
    // perf has no pid for a task that is exiting, or that is outside its namespace.
    if (raw(origin.thread) <= 0 && !m_sample.payload.empty())
        origin.thread = static_cast<Pid>(common(layout.pidOffset, 4));
    begin(origin, type.key, static_cast<uint8_t>(common(layout.flagsOffset, 1)),
          static_cast<uint8_t>(common(layout.preemptCountOffset, 1)));
    for (const Field& field : type.format->fields())
        copyField(field, event, *m_survey.header.formats, m_out);
    if (m_sample.attribute->has(Attribute::Chain))
        m_out.putStack(stack);
    // It is printed from this when someone asks.
    m_out.putInfo(asText(m_sample.payload));
}

void PieceReader::takeSwitch(const Record& record)
{
    SwitchRecord change{record.has(Record::IsSwitchOut), record.has(Record::IsPreempted)};
    if (Reader reader = record.reader(); record.type == RecordType::CpuSwitch) {
        reader.pid();
        change.other = reader.pid();
    }
    m_totals.hasSwitches = true;
    m_totals.hasPreemptions |= change.isPreempted;
    begin(m_attributes.originOf(record), m_out.type(SwitchRecord::kSystem, change.name()));
    change.putFields(m_out);
}

void PieceReader::takeLoss(const Record& record)
{
    Reader reader = record.reader();
    reader.takeWords(record.type == RecordType::Lost ? 1 : 0);
    const int64_t count = boundedCount(reader.number());
    const Origin origin = m_attributes.originOf(record);
    if (record.type == RecordType::LostSamples && origin.time == 0) {
        addUp(m_totals.lostInAll, record.has(Record::WasFiltered) ? 0 : count);
    } else {
        addUp(m_totals.lostInGaps, count);
        m_out.loseAt(streamOf(origin.cpu),
                     timestamp(static_cast<int64_t>(std::clamp(
                         origin.time, std::min(m_survey.firstTime, m_survey.lastTime), m_survey.lastTime))),
                     count);
    }
}

} // namespace tracefin::perfdata
