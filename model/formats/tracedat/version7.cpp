// Version 7 is a row of sections, found through a chain of option lists. The list that says where each CPU's
// data is comes last, so a cut file loses it; the sections are then found by stepping from one to the next.

#include "model/base/text.h"
#include "model/formats/tracedat/chunk_finder.h"
#include "model/formats/tracedat/metadata.h"

#include <fmt/core.h>

#include <set>

namespace tracefin::tracedat {
namespace {

constexpr uint64_t kSectionHeaderSize = 16;

struct Section {
    Id id{};
    Compression compression = Compression::None;
    uint64_t offset = 0;
    uint64_t size = 0;
};

Section sectionAt(const DatRecording& recording, uint64_t offset)
{
    Cursor cursor(*recording.file, offset, recording.layout.bigEndian);
    Section section{.id = Id{cursor.number<uint16_t>()}, .offset = offset + kSectionHeaderSize};
    section.compression = cursor.number<uint16_t>() & 1 ? recording.compression : Compression::None;
    cursor.skip(4); // Its description.
    section.size = cursor.number<uint64_t>();
    return section;
}

std::string readPacked(Cursor& cursor, Compression compression)
{
    const auto storedSize = cursor.number<uint32_t>();
    const auto size = cursor.number<uint32_t>();
    const std::string packed = cursor.bytes(storedSize);
    if (size > kLargestMetadata || !startsFrame(compression, packed))
        throw Failure("it is damaged: a compressed section has no sound header");
    std::string bytes(size, '\0');
    if (decompress(compression, asBytes(packed), {reinterpret_cast<uint8_t*>(bytes.data()), size}) != size)
        throw Failure("it is damaged: a compressed section does not unpack");
    return bytes;
}

Cursor contentOf(const DatRecording& recording, const Section& section)
{
    Cursor cursor(*recording.file, section.offset, recording.layout.bigEndian);
    return {section.compression == Compression::None ? cursor.bytes(section.size)
                                                     : readPacked(cursor, section.compression),
            recording.layout.bigEndian};
}

class Version7 {
public:
    explicit Version7(DatRecording& recording) : m_recording(recording), m_metadata(recording) {}

    void read(uint64_t firstOptions, uint64_t firstSection)
    {
        const bool chainIsWhole = followOptions(firstOptions);
        checkBytesRead();
        const std::vector<Section> orphans =
            chainIsWhole ? std::vector<Section>() : stepThroughSections(firstSection);
        if (!m_blocks.contains(Id::Headers))
            throw Failure("it is cut or damaged before the description of its events");
        for (const auto& [id, section] : m_blocks)
            readBlock(id, section);
        if (!chainIsWhole)
            salvage(orphans);
    }

private:
    bool followOptions(uint64_t offset)
    {
        try {
            do {
                const Section section = sectionAt(m_recording, offset);
                if (section.id != Id::Done || !m_known.insert(section.offset).second)
                    return false;
                offset = readOptions(section);
            } while (offset != 0);
        } catch (const Failure&) {
            return false;
        }
        // A recorder that was killed leaves a chain that simply ends before the table.
        return m_hasBuffer;
    }

    /// Returns the offset of the next list.
    uint64_t readOptions(const Section& section)
    {
        Cursor list = contentOf(m_recording, section);
        countRead(list.left());
        while (true) {
            const Id id{list.number<uint16_t>()};
            const std::string body = list.sized<uint32_t>();
            Cursor option(body, m_recording.layout.bigEndian);
            if (id == Id::Done)
                return option.number<uint64_t>();
            if (id == Id::Buffer || id == Id::BufferText)
                readBuffer(id, option);
            else if (id >= Id::Headers && id <= Id::CommandLines)
                m_blocks[id] = sectionAt(m_recording, option.number<uint64_t>());
            else
                m_metadata.readOption(id, body);
        }
    }

    void readBuffer(Id id, Cursor& option)
    {
        const Section section = sectionAt(m_recording, option.number<uint64_t>());
        CpuData data{.instance = option.terminated(), .compression = section.compression};
        m_metadata.readClock(option.terminated());
        if (id == Id::BufferText) {
            readText(section);
        } else {
            data.pageSize = checkedPageSize(option.number<uint32_t>());
            std::vector<CpuData> cpus;
            for (auto count = option.number<uint32_t>(); count > 0; --count) {
                data.cpu = Cpu{option.number<int32_t>()};
                data.offset = option.number<uint64_t>();
                data.size = option.number<uint64_t>();
                if (data.cpu < Cpu{0} || data.cpu >= Cpu{kMostCpus} ||
                    m_recording.cpus.size() + cpus.size() > kMostStreams)
                    throw Failure("bad table");
                cpus.push_back(data);
            }
            m_recording.cpus.insert(m_recording.cpus.end(), cpus.begin(), cpus.end());
        }
        m_known.insert(section.offset);
        m_hasBuffer = true;
    }

    void readText(const Section& section)
    {
        m_recording.latencyText = File::temporary();
        Cursor cursor(*m_recording.file, section.offset, m_recording.layout.bigEndian);
        if (section.compression == Compression::None) {
            const std::string text = cursor.bytes(std::min(section.size, cursor.left()));
            countRead(text.size());
            m_recording.latencyText->append(text);
            return;
        }
        for (auto chunks = cursor.number<uint32_t>(); chunks > 0; --chunks) {
            const std::string text = readPacked(cursor, section.compression);
            countRead(text.size());
            m_recording.latencyText->append(text);
        }
    }

    /// Lists and texts may be any number, and each may unpack to the largest size.
    void countRead(uint64_t size)
    {
        m_bytesRead += size;
        checkBytesRead();
    }
    void checkBytesRead() const { m_recording.expansion.within(m_recording.file->size(), m_bytesRead); }

    void readBlock(Id id, const Section& section)
    {
        if (id == Id::Kallsyms) {
            m_recording.kallsyms = [&recording = m_recording, section] {
                return contentOf(recording, section).sized<uint32_t>();
            };
            return;
        }
        try {
            Cursor content = contentOf(m_recording, section);
            m_metadata.readBlock(id, content);
        } catch (const Failure&) {
            if (id == Id::Headers)
                throw;
            const char* what = id == Id::CommandLines    ? "task names"
                               : id == Id::PrintkFormats ? "trace_printk strings"
                                                         : "event formats";
            m_recording.warnings.push_back(
                fmt::format("The section with {} is cut or damaged; some are missing.", what));
        }
    }

    /// Notes the blocks that the chain did not lead to, and returns the buffers.
    std::vector<Section> stepThroughSections(uint64_t offset)
    {
        std::vector<Section> buffers;
        const uint64_t end = m_recording.file->size();
        while (offset + kSectionHeaderSize <= end) {
            Section section = sectionAt(m_recording, offset);
            // The size is written last, so a buffer of size 0 is unfinished, unless a table says that it is
            // empty.
            const bool isKnown = m_known.contains(section.offset);
            if (section.size == 0 && section.id == Id::Buffer && !isKnown)
                section.size = end - section.offset;
            if ((section.size == 0 && !isKnown) || section.size > uint64_t{1} << 50)
                break;
            if (section.id == Id::Buffer && !isKnown)
                buffers.push_back(section);
            else if (section.id >= Id::Headers && section.id <= Id::CommandLines)
                m_blocks.try_emplace(section.id, section);
            offset = section.offset + section.size;
        }
        m_missing = offset - std::min(offset, end);
        return buffers;
    }

    void salvage(const std::vector<Section>& buffers)
    {
        if (m_recording.cpus.empty() && buffers.empty() && !m_recording.latencyText)
            throw Failure("it is cut or damaged before its first event");
        for (size_t index = 0; index < buffers.size(); ++index) {
            salvageCpus(m_recording,
                        {.instance = index == 0 && !m_hasBuffer ? "" : fmt::format("buffer{}", index + 1),
                         .pageSize = m_recording.layout.pageSize,
                         .compression = buffers[index].compression,
                         .offset = buffers[index].offset,
                         .size = buffers[index].size});
        }
        m_recording.lostItsTable = true;
        m_recording.warnings.push_back(fmt::format(
            "The file is cut or damaged: its closing table is missing{}. The events were found by searching, "
            "and their CPU numbers are inferred.",
            m_missing > 0
                ? ", and at least " + counted(static_cast<int64_t>(m_missing), "byte") + " of events"
                : ", though perhaps no events"));
    }

    DatRecording& m_recording;
    Metadata m_metadata;
    std::map<Id, Section> m_blocks;
    std::set<uint64_t> m_known;
    bool m_hasBuffer = false;
    uint64_t m_missing = 0;
    uint64_t m_bytesRead = 0;
};

} // namespace

void readVersion7(DatRecording& recording, Cursor& cursor)
{
    const std::string algorithm = cursor.terminated();
    cursor.terminated(); // Its version.
    if (algorithm != "none" && algorithm != "zstd" && algorithm != "zlib")
        throw Failure("it is compressed with \"" + printable(algorithm) +
                      "\"; Tracefin knows zstd and zlib. Try trace-cmd convert");
    recording.compression = algorithm == "zstd"   ? Compression::Zstd
                            : algorithm == "zlib" ? Compression::Zlib
                                                  : Compression::None;
    if (algorithm != "none")
        recording.facts.push_back({"Compression", algorithm});
    const auto firstOptions = cursor.number<uint64_t>();
    Version7(recording).read(firstOptions, cursor.position());
}

} // namespace tracefin::tracedat
