#include "model/store/cache_file.h"

#include "model/base/parallel.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

namespace tracefin {
namespace {

constexpr size_t kSegmentSize = 1 << 20;
/// The largest page of any machine, so that slabs can be mapped from the file.
constexpr size_t kAlignment = 64 << 10;

struct CacheHead {
    std::array<char, 14> magic{'T', 'r', 'a', 'c', 'e', 'f', 'i', 'n', ' ', 'i', 'n', 'd', 'e', 'x'};
    uint16_t version = 1;
    uint64_t recordsAt = 0;
    uint64_t sumsAt = 0;
    uint64_t size = 0;
    uint64_t checksum = 0;

    size_t sumCount() const { return (sumsAt - sizeof(CacheHead) + kSegmentSize - 1) / kSegmentSize; }
    uint64_t checksumWith(std::string_view tail) const
    {
        return XXH3_64bits_withSeed(tail.data(), tail.size(),
                                    XXH3_64bits(this, offsetof(CacheHead, checksum)));
    }
};

[[noreturn]] void failToWrite()
{
    throw Failure(std::string("cannot write: ") + std::strerror(errno));
}

void writeAt(const File& file, uint64_t place, std::string_view bytes)
{
    for (size_t done = 0; done < bytes.size();) {
        const ssize_t put =
            pwrite(file.descriptor(), &bytes[done], bytes.size() - done, static_cast<off_t>(place + done));
        if (put < 0 && errno != EINTR)
            failToWrite();
        done += static_cast<size_t>(std::max<ssize_t>(put, 0));
    }
}

} // namespace

CacheWriter::CacheWriter(File* file, uint64_t size, Progress& progress)
    : OutputArchive(this),
      m_file(file),
      m_expectedSize(size),
      m_progress(progress),
      m_place(sizeof(CacheHead))
{
}

uint64_t CacheWriter::measure(const Content& content, const std::string& label, Progress& progress)
{
    return CacheWriter(nullptr, 0, progress).run(content, label);
}

void CacheWriter::write(File& file, uint64_t size, const Content& content, const std::string& label,
                        Progress& progress)
{
    CacheWriter(&file, size, progress).run(content, label);
}

uint64_t CacheWriter::run(const Content& content, const std::string& label)
{
    content(*this);
    // Packed numbers are read 8 bytes at a time.
    addData("\0\0\0\0\0\0\0", 8);
    CacheHead head{.recordsAt = addData(m_records.data(), m_recordsSize), .sumsAt = m_place};
    head.size = head.sumsAt + head.sumCount() * sizeof(uint64_t) + label.size();
    if (!m_file)
        return head.size;

    flush();
    const std::string tail =
        std::string(reinterpret_cast<const char*>(m_sums.data()), m_sums.size() * sizeof(uint64_t)) + label;
    writeAt(*m_file, head.sumsAt, tail);
    head.checksum = head.checksumWith(tail);
    writeAt(*m_file, 0, {reinterpret_cast<const char*>(&head), sizeof head});
    if (ftruncate(m_file->descriptor(), static_cast<off_t>(head.size)) != 0)
        failToWrite();
    return head.size;
}

void CacheWriter::addRecord(const void* bytes, size_t size)
{
    m_recordsSize += size;
    if (m_file && size > 0)
        m_records.append(static_cast<const char*>(bytes), size);
}

uint64_t CacheWriter::nextPlace()
{
    alignTo(sizeof(uint64_t));
    return m_place;
}

uint64_t CacheWriter::addData(const void* bytes, size_t size)
{
    const uint64_t place = nextPlace();
    put(bytes, size);
    return place;
}

uint64_t CacheWriter::addFile(const File& file)
{
    const uint64_t place = nextPlace();
    const uint64_t size = file.size();
    for (uint64_t at = 0; at < size; at += kSegmentSize) {
        const size_t length = std::min<uint64_t>(kSegmentSize, size - at);
        const std::string bytes = m_file ? file.read(at, length) : "";
        if (m_file && bytes.size() < length)
            throw Failure("a temporary file has shrunk");
        put(bytes.data(), length);
    }
    return place;
}

void CacheWriter::addArena(const Arena& arena)
{
    constexpr size_t kWorthMapping = 2 << 20;
    for (const Arena::Shard& shard : arena.m_shards) {
        for (const std::span<uint8_t>& whole : shard.slabs) {
            const auto used =
                whole.first(whole.size() - (&whole == &shard.slabs.back() ? shard.free.size() : 0));
            const bool isLarge = used.size() >= kWorthMapping;
            if (isLarge)
                alignTo(kAlignment);
            const Slab slab{used, nextPlace()};
            m_slabs[reinterpret_cast<uintptr_t>(used.data() + used.size())] = slab;
            if (isLarge)
                m_toRemap.push_back({used.first(used.size() / kAlignment * kAlignment), slab.place});
            put(used.data(), used.size());
        }
    }
}

uint64_t CacheWriter::placeOf(const void* piece)
{
    const auto address = reinterpret_cast<uintptr_t>(piece);
    const auto offset = [&] { return address - reinterpret_cast<uintptr_t>(m_lastSlab.bytes.data()); };
    if (offset() >= m_lastSlab.bytes.size()) {
        const auto found = m_slabs.upper_bound(address);
        m_lastSlab = found == m_slabs.end() ? Slab() : found->second;
        if (offset() >= m_lastSlab.bytes.size())
            throw Failure("a result lies in an arena that has not been saved");
    }
    return m_lastSlab.place + offset();
}

void CacheWriter::put(const void* bytes, size_t size)
{
    m_place += size;
    for (std::string_view rest(static_cast<const char*>(bytes), m_file ? size : 0); !rest.empty();) {
        const std::string_view part = rest.substr(0, kSegmentSize - m_segment.size());
        rest.remove_prefix(part.size());
        if (m_segment += part; m_segment.size() == kSegmentSize)
            flush();
    }
}

void CacheWriter::alignTo(size_t multiple)
{
    if (const size_t missing = -m_place % multiple)
        put(std::string(missing, '\0').data(), missing);
}

void CacheWriter::flush()
{
    if (m_segment.empty())
        return;
    const uint64_t start = sizeof(CacheHead) + m_sums.size() * kSegmentSize;
    const uint64_t end = start + m_segment.size();
    m_sums.push_back(XXH3_64bits(m_segment.data(), m_segment.size()));
    writeAt(*m_file, start, m_segment);
    m_segment.clear();
    m_progress.report(std::min(end, m_expectedSize), m_expectedSize);

    // Keeping up with the disk leaves few dirty pages, and little for the last sync, which cannot be
    // cancelled.
    constexpr size_t kSegmentsInFlight = 64;
    const int descriptor = m_file->descriptor();
    if (m_sums.size() % kSegmentsInFlight == 0 &&
        sync_file_range(descriptor, 0, static_cast<off_t>(m_sums.size() * kSegmentSize),
                        SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE) != 0 &&
        (errno == EIO || errno == ENOSPC))
        failToWrite();

    // The bytes are the same, and the swap is atomic, so other threads may go on reading them.
    for (; !m_toRemap.empty() && m_toRemap.front().place + m_toRemap.front().bytes.size() <= end;
         m_toRemap.pop_front()) {
        const auto [bytes, place] = m_toRemap.front();
        std::ignore = mmap(bytes.data(), bytes.size(), PROT_READ, MAP_SHARED | MAP_FIXED, descriptor,
                           static_cast<off_t>(place));
    }
}

CacheReader::CacheReader(std::shared_ptr<File> file) : InputArchive(this), m_file(std::move(file))
{
    constexpr uint64_t kLongestLabel = 64 << 20;
    const CacheHead usual;
    CacheHead head;
    if (m_file->read(0, &head, sizeof head) < sizeof head || head.magic != usual.magic)
        throw DamagedCache();
    if (head.version != usual.version)
        throw Failure("another version of Tracefin wrote it");
    const uint64_t sumsSize = head.sumCount() * sizeof(uint64_t);
    if (head.size != m_file->size() || head.sumsAt > head.size ||
        head.size - head.sumsAt - sumsSize > kLongestLabel)
        throw DamagedCache();
    const std::string tail = m_file->read(head.sumsAt, head.size - head.sumsAt);
    if (head.checksum != head.checksumWith(tail))
        throw DamagedCache();
    m_sums.resize(head.sumCount());
    std::memcpy(m_sums.data(), tail.data(), sumsSize);
    m_label = tail.substr(sumsSize);
    m_next = head.recordsAt;
    m_end = head.sumsAt;
}

void CacheReader::check(bool checksData, Progress& progress)
{
    const size_t first = checksData ? 0 : (m_next - sizeof(CacheHead)) / kSegmentSize;
    const size_t count = m_sums.size() - first;
    std::atomic<size_t> done = 0;
    // By reading, so that a bad sector is an error and no signal.
    parallelFor(std::min(threadCount(), count), [&](size_t) {
        std::vector<char> bytes(std::min<uint64_t>(kSegmentSize, m_end));
        for (size_t step = done++; step < count; step = done++) {
            progress.report(step, count);
            const uint64_t place = sizeof(CacheHead) + (first + step) * kSegmentSize;
            const size_t size =
                m_file->read(place, bytes.data(), std::min<uint64_t>(kSegmentSize, m_end - place));
            if (XXH3_64bits(bytes.data(), size) != m_sums[first + step])
                throw DamagedCache();
        }
    });
    void* bytes = mmap(nullptr, m_end, PROT_READ, MAP_SHARED, m_file->descriptor(), 0);
    if (bytes == MAP_FAILED)
        throw std::bad_alloc();
    m_mapping = {static_cast<uint8_t*>(bytes), [size = m_end](uint8_t* start) { munmap(start, size); }};
}

const uint8_t* CacheReader::checked(uint64_t place, size_t size) const
{
    if (place > m_end || size > m_end - place)
        throw DamagedCache();
    return m_mapping.get() + place;
}

void CacheReader::takeRecord(void* bytes, size_t size)
{
    if (size > 0)
        std::memcpy(bytes, checked(m_next, size), size);
    m_next += size;
}

} // namespace tracefin
