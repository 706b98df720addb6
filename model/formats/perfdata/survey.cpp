#include "model/formats/perfdata/survey.h"

#include <zstd.h>

namespace tracefin::perfdata {
namespace {

constexpr size_t kPieceSize = 2 << 20;

/// The compressed records of a file are one zstd stream, and a record within it may span two of them.
class Unpacker {
public:
    explicit Unpacker(Expansion expansion) : m_expansion(expansion) {}

    /// False from the first damage on. Throws Failure.
    bool take(Bytes packed)
    {
        if (!m_content)
            m_content = File::temporary();
        m_packedSize += packed.size();
        ZSTD_inBuffer in{packed.data(), packed.size(), 0};
        for (bool isFull = true; m_isSound && (isFull || in.pos < in.size);) {
            ZSTD_outBuffer out{m_buffer.data(), m_buffer.size(), 0};
            m_isSound = ZSTD_isError(ZSTD_decompressStream(m_stream.get(), &out, &in)) == 0;
            m_expansion.within(m_packedSize, m_content->append({m_buffer.data(), out.pos}) + out.pos);
            isFull = out.pos == out.size;
        }
        return m_isSound;
    }
    /// Null if nothing was compressed.
    const std::shared_ptr<File>& content() const { return m_content; }

private:
    Expansion m_expansion;
    std::unique_ptr<ZSTD_DStream, size_t (*)(ZSTD_DStream*)> m_stream{ZSTD_createDStream(), ZSTD_freeDStream};
    std::vector<char> m_buffer = std::vector<char>(ZSTD_DStreamOutSize());
    std::shared_ptr<File> m_content;
    uint64_t m_packedSize = 0;
    bool m_isSound = true;
};

/// Newer types than Tracefin knows are passed over, but no real type is anywhere near this.
std::optional<Record> soundRecordAt(Bytes bytes, bool bigEndian)
{
    constexpr uint32_t kTypeLimit = 256;
    const auto record = Record::at(bytes, bigEndian);
    return record && raw(record->type) > 0 && raw(record->type) < kTypeLimit ? record : std::nullopt;
}

/// How many of the bytes come before the next run of records that is too long for chance.
size_t damageAt(Bytes bytes, bool bigEndian)
{
    constexpr int kConvincing = 4;
    for (size_t start = 1; start < bytes.size(); ++start) {
        Bytes rest = bytes.subspan(start);
        int count = 0;
        for (auto record = soundRecordAt(rest, bigEndian); record && count < kConvincing;
             record = soundRecordAt(rest, bigEndian), ++count)
            rest = rest.subspan(record->size());
        if (count == kConvincing)
            return start;
    }
    return bytes.size();
}

class Walk {
public:
    /// Without an unpacker, compressed records count as damage.
    Walk(Survey& survey, std::shared_ptr<const File> file, Unpacker* unpacker)
        : m_survey(survey), m_file(std::move(file)), m_unpacker(unpacker)
    {
    }

    void run(uint64_t offset, uint64_t statedEnd, Progress& progress)
    {
        const bool bigEndian = m_survey.header.bigEndian;
        const uint64_t end = std::min(statedEnd, m_file->size());
        m_survey.isCut |= statedEnd != UINT64_MAX && end < statedEnd;
        std::vector<uint8_t> buffer(std::min<uint64_t>(kPieceSize, end));
        while (offset < end) {
            // The pieces take about three times as long as this.
            progress.report(offset, 4 * end);
            Bytes rest(buffer.data(),
                       m_file->read(offset, buffer.data(), std::min<uint64_t>(kPieceSize, end - offset)));
            Piece piece{{m_file, offset}, m_totals};
            uint64_t attached = 0;
            for (auto record = soundRecordAt(rest, bigEndian); record && attached == 0;
                 record = soundRecordAt(rest, bigEndian)) {
                rest = rest.subspan(record->size());
                piece.size += record->size();
                attached = take(*record, offset + piece.size);
            }
            offset += piece.size;
            m_survey.isCut |= attached > end - offset;
            offset += std::min(attached, end - offset);
            if (piece.size > 0)
                m_survey.pieces.push_back(std::move(piece));
            else
                offset += skipDamage(rest, end - offset);
        }
    }

private:
    uint64_t skipDamage(Bytes bytes, uint64_t left)
    {
        const size_t size = damageAt(bytes, m_survey.header.bigEndian);
        const bool isLastRecord = size == left && size <= UINT16_MAX &&
                                  (m_survey.isCut || m_survey.header.dataEnd == UINT64_MAX || !m_unpacker);
        if (bytes.empty() || isLastRecord) {
            m_survey.isCut = true;
            return left;
        }
        m_survey.damagedBytes += size;
        if (!m_survey.pieces.empty())
            m_survey.pieces.back().isBeforeDamage = true;
        return size;
    }

    /// Returns how many bytes that are no records follow it, from `end` on.
    uint64_t take(const Record& record, uint64_t end)
    {
        Header& header = m_survey.header;
        Reader reader = record.reader();
        switch (record.type) {
        case RecordType::Sample:
            takeSample(record);
            break;
        case RecordType::Mmap:
        case RecordType::Mmap2:
        case RecordType::KernelSymbol:
        case RecordType::Comm:
        case RecordType::Fork:
            m_survey.damagedRecords +=
                !m_survey.processes.take(record, header.attributes.originOf(record).time);
            break;
        case RecordType::Switch:
            m_survey.hasTaskSwitches = true;
            break;
        case RecordType::Throttle:
            ++m_survey.throttleCount;
            break;
        case RecordType::DeferredChain: {
            const uint64_t cookie = reader.number();
            const size_t size = reader.takeWords(reader.number()).size();
            m_survey.deferredChains[cookie] = {m_file, end - reader.rest().size() - size, size};
            break;
        }
        case RecordType::Attribute:
        case RecordType::BuildId:
        case RecordType::EventUpdate:
        case RecordType::Feature:
            header.take(record);
            break;
        case RecordType::TracingData:
            if (header.formats->schema.types().empty())
                header.readTracingData(*m_file, end);
            return reader.number<uint32_t>();
        case RecordType::HardwareTrace: {
            const uint64_t size = reader.number();
            m_survey.hardwareTraceBytes += std::min(size, m_file->size());
            return size;
        }
        case RecordType::Compressed:
        case RecordType::AlignedCompressed:
            if (!m_unpacker ||
                !m_unpacker->take(record.type == RecordType::Compressed ? record.body
                                                                        : reader.take(reader.number())))
                m_survey.damagedBytes += record.size();
            break;
        default:
            break;
        }
        return 0;
    }

    void takeSample(const Record& record)
    {
        if (!m_survey.header.attributes.parse(record, m_sample))
            return;
        for (const Sample::Counter counter : m_sample.counters)
            m_totals.advance(m_sample, counter);
        if (isOrdinaryTime(m_sample.time)) {
            m_survey.firstTime = std::min(m_survey.firstTime, m_sample.time);
            m_survey.lastTime = std::max(m_survey.lastTime, m_sample.time);
        }
    }

    Survey& m_survey;
    std::shared_ptr<const File> m_file;
    Unpacker* m_unpacker;
    CounterTotals m_totals;
    Sample m_sample;
};

} // namespace

Survey::Survey(std::span<const std::shared_ptr<File>> files, Expansion expansion, size_t mostChunks,
               Progress& progress)
    : header(*files.front())
{
    constexpr uint64_t kBytesPerChunk = 32 << 10;
    const uint64_t limit =
        mostChunks == SIZE_MAX ? UINT64_MAX : header.dataStart + mostChunks * kBytesPerChunk;
    for (const auto& file : files) {
        const bool isFirst = file == files.front();
        Unpacker unpacker(expansion);
        Walk(*this, file, &unpacker)
            .run(isFirst ? header.dataStart : 0, isFirst ? std::min(header.dataEnd, limit) : limit, progress);
        if (unpacker.content())
            Walk(*this, unpacker.content(), nullptr).run(0, limit, progress);
    }
    processes.finish(header);
    for (Attribute& attribute : header.attributes.all())
        attribute.name = attribute.name.empty() ? attribute.usualName() : attribute.name;
}

} // namespace tracefin::perfdata
