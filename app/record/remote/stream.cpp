#include "remote/stream.h"

#include "base/files.h"
#include "output/bytes.h"
#include "output/dat_head.h"

namespace tracefin::record {
namespace {

enum FrameKind : uint32_t { kBegin = 1, kChunk, kTaskNames, kEnd, kRound };

constexpr std::string_view kLiveGreeting = "tracefin-live 1\n";

constexpr size_t kFrameHeaderSize = 8;
constexpr uint32_t kLargestFrame = 64 << 20;
constexpr uint32_t kMostCpus = 8192;
constexpr uint32_t kSmallestPage = 1024;

Result<> send(int fd, FrameKind kind, std::string_view payload)
{
    if (auto sent = writeAll(fd, ByteWriter().u32(kind).sized32(payload).take()); !sent)
        return fail("cannot send the recording: {}", sent.error());
    return {};
}

tl::unexpected<std::string> damaged()
{
    return fail("the recording arrived damaged. Does something else on the board write to the connection?");
}

} // namespace

Result<> StreamWriter::begin(Machine machine)
{
    ByteWriter frame;
    frame.u32(machine.page.size).u32(machine.page.longSize).u32(machine.cpuCount);
    frame.sized32(machine.clock).sized32(machine.uname);
    for (const Section& section : machine.sections)
        frame.u32(static_cast<uint32_t>(section.id))
            .u32(section.content.unpackedSize)
            .sized32(section.content.bytes);
    return sendBegin(frame.take());
}

Result<> StreamWriter::sendBegin(std::string_view payload) const
{
    return send(m_fd, kBegin, payload);
}

Result<> LiveWriter::begin(Machine machine)
{
    if (auto sent = writeAll(descriptor(), kLiveGreeting); !sent)
        return fail("cannot send the recording: {}", sent.error());
    DatHead head(machine, "", 0);
    return sendBegin(head.takeMetadata() + head.table({}, 0));
}

Result<> StreamWriter::endRound()
{
    return send(m_fd, kRound, {});
}

Result<> StreamWriter::add(Chunk chunk)
{
    ByteWriter frame;
    frame.u32(chunk.cpu).u64(static_cast<uint64_t>(chunk.start.count()));
    return send(m_fd, kChunk, frame.u32(chunk.pages.unpackedSize).sized32(chunk.pages.bytes).take());
}

Result<> StreamWriter::setTaskNames(const std::string& names)
{
    return send(m_fd, kTaskNames, names);
}

Result<> StreamWriter::end(const Strings& statistics)
{
    ByteWriter frame;
    for (const std::string& text : statistics)
        frame.sized32(text);
    return send(m_fd, kEnd, frame.take());
}

Result<> StreamReader::feed(std::string_view bytes)
{
    m_pending += bytes;
    std::string_view rest = m_pending;
    while (rest.size() >= kFrameHeaderSize && !m_ended) {
        ByteReader header(rest);
        const uint32_t kind = header.u32();
        const uint32_t size = header.u32();
        if (size > kLargestFrame || kind < kBegin || kind > kRound || (kind == kBegin) == begun())
            return damaged();
        if (rest.size() < kFrameHeaderSize + size)
            break;
        TRY(replay(kind, rest.substr(kFrameHeaderSize, size)));
        rest.remove_prefix(kFrameHeaderSize + size);
    }
    m_pending.erase(0, m_pending.size() - rest.size());
    return {};
}

Result<> StreamReader::replay(uint32_t kind, std::string_view payload)
{
    switch (kind) {
    case kBegin:
        return replayBegin(payload);
    case kChunk:
        return replayChunk(payload);
    case kTaskNames:
        return m_sink.setTaskNames(std::string(payload));
    case kRound:
        return m_sink.endRound();
    default:
        return replayEnd(payload);
    }
}

Result<> StreamReader::replayBegin(std::string_view payload)
{
    ByteReader in(payload);
    Machine machine{{in.u32(), in.u32()}, in.u32(), in.sized32(), in.sized32()};
    while (!in.atEnd())
        machine.sections.push_back({static_cast<DatId>(in.u32()), {in.u32(), in.sized32()}});
    if (!in.ok() || machine.cpuCount == 0 || machine.cpuCount > kMostCpus ||
        machine.page.size < kSmallestPage || (machine.page.longSize != 4 && machine.page.longSize != 8))
        return damaged();
    m_cpuCount = machine.cpuCount;
    m_pageSize = machine.page.size;
    return m_sink.begin(std::move(machine));
}

Result<> StreamReader::replayChunk(std::string_view payload)
{
    ByteReader in(payload);
    Chunk chunk{in.u32(), Duration(static_cast<int64_t>(in.u64())), {in.u32(), in.sized32()}};
    const uint32_t size = chunk.pages.unpackedSize;
    if (!in.ok() || chunk.cpu >= m_cpuCount || size == 0 || size > kLargestFrame || size % m_pageSize != 0)
        return damaged();
    return m_sink.add(std::move(chunk));
}

Result<> StreamReader::replayEnd(std::string_view payload)
{
    ByteReader in(payload);
    Strings statistics;
    while (!in.atEnd())
        statistics.push_back(in.sized32());
    if (!in.ok())
        return damaged();
    m_ended = true;
    return m_sink.end(statistics);
}

} // namespace tracefin::record
