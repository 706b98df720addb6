#include "model/formats/perfdata/header.h"

#include "model/base/text.h"
#include "model/formats/tracedat/metadata.h"

#include <fmt/format.h>

namespace tracefin::perfdata {
namespace {

enum Feature : uint8_t {
    TracingData = 1,
    BuildIds = 2,
    Host = 3,
    Release = 4,
    Version = 5,
    Machine = 6,
    CpuCount = 7,
    Processor = 8,
    CommandLine = 11,
    EventNames = 12,
};

std::string takeString(Reader& reader)
{
    return std::string(Reader(reader.take(reader.number<uint32_t>()), false).text());
}

/// Empty if the file does not hold all of it.
std::optional<std::string> sectionOf(const File& file, uint64_t offset, uint64_t size)
{
    const uint64_t end = file.size();
    if (offset > end || size > std::min(end - offset, tracedat::kLargestMetadata))
        return std::nullopt;
    return file.read(offset, size);
}

} // namespace

std::string buildIdText(Bytes id)
{
    return fmt::format("{:02x}", fmt::join(id, ""));
}

Header::Header(const File& file)
{
    constexpr size_t kPipeHeaderSize = 16;
    constexpr size_t kFileHeaderSize = 104;
    const std::string head = file.read(0, kFileHeaderSize);
    bigEndian = head.starts_with(kSwappedPerfMagic);
    Reader reader(asBytes(head), bigEndian);
    reader.take(kPerfMagic.size());
    dataStart = reader.number();
    if (dataStart == kPipeHeaderSize)
        return;

    const uint64_t entrySize = reader.number();
    const uint64_t attributesAt = reader.number();
    const uint64_t attributesSize = reader.number();
    dataStart = reader.number();
    const uint64_t dataSize = reader.number();
    reader.takeWords(2);
    const Bytes bitmap = reader.takeWords(4);
    if (reader.isShort())
        throw Failure("it is a perf.data that is cut within its header.");
    readAttributes(file, attributesAt, attributesSize, entrySize);
    if (dataSize == 0) {
        warnings.emplace_back(
            "perf did not finish this file, as when it is killed. Its samples are read, but "
            "it lacks the build ids and the formats of tracepoints.");
        return;
    }
    dataEnd = dataStart + std::min(dataSize, UINT64_MAX - dataStart);
    readFeatures(file, bitmap);
}

void Header::readAttributes(const File& file, uint64_t offset, uint64_t size, uint64_t entrySize)
{
    constexpr size_t kPlaceSize = 16;
    constexpr size_t kFirstAttributeSize = 64;
    const auto table = sectionOf(file, offset, size);
    if (!table || entrySize < kFirstAttributeSize + kPlaceSize || size < entrySize)
        throw Failure("it is a perf.data whose list of events is cut or damaged.");
    uint64_t idBytesLeft = file.size();
    for (Reader entries(asBytes(*table), bigEndian); entries.rest().size() >= entrySize;) {
        const Attribute attribute = Attribute::parse(entries.take(entrySize - kPlaceSize), bigEndian);
        const uint64_t idsAt = entries.number();
        const std::string ids = sectionOf(file, idsAt, std::min(entries.number(), idBytesLeft)).value_or("");
        idBytesLeft -= ids.size();
        attributes.add(attribute, asBytes(ids), bigEndian);
    }
}

/// After the records comes the place of each feature whose bit is set.
void Header::readFeatures(const File& file, Bytes bitmap)
{
    auto bits = load<uint64_t>(bitmap.data(), bigEndian);
    // The bitmap is of longs, so a 32-bit big-endian perf has the halves the other way round.
    if (bigEndian && (bits >> Host & 1) == 0 && (bits >> 32 >> Host & 1) != 0)
        bits = std::rotl(bits, 32);
    const std::string table =
        sectionOf(file, dataEnd, 16 * static_cast<size_t>(std::popcount(bits))).value_or("");
    Reader places(asBytes(table), bigEndian);
    bool isWhole = true;
    for (uint64_t feature = 0; feature <= EventNames; ++feature) {
        if ((bits >> feature & 1) == 0)
            continue;
        const uint64_t offset = places.number();
        const auto body = sectionOf(file, offset, places.number());
        if (!body || places.isShort())
            isWhole = false;
        else if (feature == TracingData)
            readTracingData(file, offset);
        else
            readFeature(feature, asBytes(*body));
    }
    if (!isWhole)
        warnings.emplace_back(
            "The end of the file is missing or damaged. It holds the build ids, the names of "
            "events and the formats of tracepoints.");
}

void Header::readFeature(uint64_t feature, Bytes body)
{
    Reader reader(body, bigEndian);
    const auto takeFact = [&](const char* name) {
        return facts.emplace_back(Fact{name, takeString(reader)}).value;
    };
    switch (feature) {
    case BuildIds:
        for (auto record = Record::at(body, bigEndian); record; record = Record::at(body, bigEndian)) {
            readBuildId(*record);
            body = body.subspan(record->size());
        }
        break;
    case Host:
        system.host = takeFact("Host");
        break;
    case Release:
        system.release = takeString(reader);
        break;
    case Version:
        facts.push_back({"Recorder", std::string(trimmed("perf " + takeString(reader)))});
        break;
    case Machine:
        system.machine = takeFact("Machine");
        break;
    case CpuCount:
        cpuCount = std::clamp(reader.number<int32_t>(), 0, kMostCpus);
        break;
    case Processor:
        takeFact("Processor");
        break;
    case CommandLine: {
        std::vector<std::string> words;
        for (auto count = reader.number<uint32_t>(); count > 0 && !reader.isShort(); --count)
            words.push_back(takeString(reader));
        facts.push_back({"Command", fmt::format("{}", fmt::join(words, " "))});
        break;
    }
    case EventNames:
        readEventNames(reader);
        break;
    default:
        break;
    }
}

void Header::readEventNames(Reader reader)
{
    const auto count = reader.number<uint32_t>();
    const auto attributeSize = reader.number<uint32_t>();
    for (size_t index = 0; index < count && !reader.isShort(); ++index) {
        reader.take(attributeSize);
        const auto idCount = reader.number<uint32_t>();
        std::string name = takeString(reader);
        const size_t own =
            attributes.indexOf(Reader(reader.takeWords(idCount), bigEndian).number()).value_or(index);
        if (own < attributes.all().size())
            attributes.all()[own].name = std::move(name);
    }
}

void Header::readBuildId(const Record& record)
{
    constexpr size_t kLongest = 20;
    Reader reader = record.reader();
    reader.pid();
    const Bytes field = reader.take(kLongest + 4);
    if (reader.isShort() || record.mode() >= CpuMode::GuestKernel)
        return;
    // An older perf does not give the size, and pads a shorter id with zeros.
    size_t size = record.has(Record::HasBuildIdSize) ? std::min<size_t>(field[kLongest], kLongest) : kLongest;
    while (!record.has(Record::HasBuildIdSize) && size > 0 && load<uint32_t>(&field[size - 4]) == 0)
        size -= 4;
    const std::string_view path = reader.text();
    const bool isModule =
        path.find(".ko") != std::string_view::npos || (path.starts_with('[') && !path.starts_with("[kernel"));
    (record.mode() == CpuMode::Kernel && !isModule ? system.kernelBuildId : buildIds[std::string(path)]) =
        buildIdText(field.first(size));
}

void Header::take(const Record& record)
{
    Reader reader = record.reader();
    if (record.type == RecordType::Attribute) {
        Reader start = reader;
        start.take(4);
        const Attribute attribute = Attribute::parse(reader.take(start.number<uint32_t>()), bigEndian);
        attributes.add(attribute, reader.rest(), bigEndian);
    } else if (record.type == RecordType::BuildId) {
        readBuildId(record);
    } else if (record.type == RecordType::Feature) {
        const uint64_t feature = reader.number();
        readFeature(feature, reader.rest());
    } else {
        constexpr uint64_t kName = 2;
        const bool isName = reader.number() == kName;
        if (const auto index = attributes.indexOf(reader.number()); index && isName)
            attributes.all()[*index].name = reader.text();
    }
}

void Header::readTracingData(const File& file, uint64_t offset)
{
    using tracedat::Id;
    constexpr size_t kMagicSize = 10;
    const auto outcome = attempt("The formats of the tracepoints cannot all be read", [&] {
        tracedat::Cursor cursor(file, offset, bigEndian);
        cursor.skip(kMagicSize);
        cursor.terminated();
        formats->layout.bigEndian = bigEndian;
        formats->layout.longSize = cursor.bytes(2)[1] == 4 ? 4 : 8;
        cursor.skip(sizeof formats->layout.pageSize);
        tracedat::Metadata metadata(*formats);
        for (const Id block : {Id::Headers, Id::FtraceFormats, Id::EventFormats})
            metadata.readBlock(block, cursor);
        // The place of kallsyms, which perf leaves empty.
        cursor.skip(cursor.number<uint32_t>());
        metadata.readBlock(Id::PrintkFormats, cursor);
    });
    if (!outcome)
        warnings.push_back(outcome.error());
}

} // namespace tracefin::perfdata
