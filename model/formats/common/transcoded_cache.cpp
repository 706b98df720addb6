// A TranscodedRecording in the index on disk.

#include "model/formats/common/transcoded_recording.h"
#include "model/store/cache_records.h"
#include "model/symbols/cache_records.h"

#include <sys/stat.h>

namespace tracefin {
namespace {

/// `hasStack` stands for the function that finds a stack's text.
void copyField(CacheArchive auto& archive, Field& field, bool& hasStack)
{
    auto& [name, kind, storage, offset, size, elementSize, isSigned, bigEndian, isAddress, pointee] = field;
    archive(name, kind, storage, offset, size, elementSize, isSigned, bigEndian, isAddress, hasStack);
}

bool hasName(const File& file)
{
    struct stat status{};
    return fstat(file.descriptor(), &status) == 0 && status.st_nlink > 0;
}

} // namespace

void StackTable::save(CacheWriter& writer) const
{
    writer(plain(m_stacks), m_frames.size());
    for (uint32_t id = 0; id < m_frames.size(); ++id)
        writer(m_frames[id]);
}

void StackTable::load(CacheReader& reader)
{
    size_t count = 0;
    for (reader(plain(m_stacks), count); count > 0; --count) {
        StackFrame frame;
        reader(frame);
        add(std::move(frame));
    }
}

void TranscodedRecording::save(CacheWriter& writer) const
{
    copyDescription(writer, static_cast<const Recording&>(*this));
    writer(stacks, missingSymbols, taskNames, m_typeIds, schema.types().size());
    for (const EventType* type : schema.types()) {
        writer(type->id(), type->system(), type->name(), type->fields().size());
        for (Field field : type->fields()) {
            bool hasStack = field.pointee != nullptr;
            copyField(writer, field, hasStack);
        }
    }

    // The temporary file also has the runs that were merged into others, so only the chunks are copied.
    std::string bytes;
    for (std::vector<transcode::ChunkPlace> chunks : m_chunks) {
        for (transcode::ChunkPlace& place : chunks) {
            if (!writer.isMeasuring()) {
                bytes.resize(place.size);
                if (m_spill->read(place.offset, bytes.data(), place.size) < place.size)
                    throw Failure("a temporary file has shrunk");
            }
            place.offset = transcode::Spill::advanced(0, writer.addData(bytes.data(), place.size));
        }
        writer(plain(chunks));
    }
    // Text that had to be unpacked or mended is in a temporary file too.
    writer(source != nullptr, source && !hasName(*source) ? writer.addFile(*source) : uint64_t{0});
}

void TranscodedRecording::load(const Input& input)
{
    CacheReader& reader = *input.stored;
    copyDescription(reader, static_cast<Recording&>(*this));
    size_t typeCount = 0;
    for (reader(stacks, missingSymbols, taskNames, m_typeIds, typeCount); typeCount > 0; --typeCount) {
        TypeId id{};
        std::string system;
        std::string name;
        size_t fieldCount = 0;
        reader(id, system, name, fieldCount);
        std::vector<Field> fields(fieldCount);
        for (Field& field : fields) {
            bool hasStack = false;
            if (copyField(reader, field, hasStack); hasStack)
                field.pointee = [this](uint64_t stack) { return stacks.text(stack); };
        }
        schema.add(id, std::move(system), std::move(name), [fields = std::move(fields)] { return fields; });
    }

    m_spill = std::make_shared<transcode::Spill>(reader.file());
    m_chunks.resize(streams.size());
    for (auto& chunks : m_chunks)
        reader(plain(chunks));
    bool hasSource = false;
    if (reader(hasSource, m_sourceStart); hasSource)
        source = m_sourceStart > 0 ? reader.file() : input.file;
}

} // namespace tracefin
