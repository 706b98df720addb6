#include "model/formats/perfetto/packet_walk.h"

#include "model/base/bytes.h"
#include "model/formats/common/compression.h"

namespace tracefin::perfetto {
namespace {

constexpr char kPacketTag = 0x0a;
constexpr size_t kMostHeadSize = 6;
constexpr size_t kMostPacketSize = 256 << 20;
constexpr size_t kWindowSize = 256 << 10;

/// Where packets start again, or the end. Any single one could be chance.
size_t findPackets(Text bytes)
{
    constexpr size_t kConvincing = 3;
    for (size_t at = bytes.find(kPacketTag, 1); at != Text::npos; at = bytes.find(kPacketTag, at + 1)) {
        if (countPackets(bytes.substr(at), kConvincing) == kConvincing)
            return at;
    }
    return bytes.size();
}

} // namespace

std::optional<Frame> frameOf(Text bytes)
{
    if (!bytes.starts_with(kPacketTag))
        return std::nullopt;
    uint64_t length = 0;
    for (size_t at = 1; at < std::min(bytes.size(), kMostHeadSize); ++at) {
        length |= uint64_t{static_cast<uint8_t>(bytes[at]) & 0x7fU} << 7 * (at - 1);
        if (!(bytes[at] & 0x80))
            return length <= kMostPacketSize ? std::optional(Frame{at + 1, at + 1 + length}) : std::nullopt;
    }
    return std::nullopt;
}

size_t countPackets(Text bytes, size_t most)
{
    size_t count = 0;
    try {
        for (auto frame = frameOf(bytes); count < most && frame && frame->size <= bytes.size();
             frame = frameOf(bytes)) {
            forEachField(bytes.substr(frame->headSize, frame->size - frame->headSize),
                         [](const WireField&) {});
            bytes.remove_prefix(frame->size);
            ++count;
        }
    } catch (const Malformed&) {
        return count;
    }
    return count;
}

Damage walkPackets(const std::shared_ptr<File>& file, Progress& progress,
                   const std::function<void(Text, const Extent&)>& visit)
{
    Damage damage;
    const uint64_t size = file->size();
    std::string buffer;
    Extent extent{file};
    for (size_t wanted = kWindowSize; extent.offset < size;) {
        progress.report(extent.offset, 4 * size); // The survey is about a quarter of the work.
        buffer.resize(std::max(buffer.size(), wanted));
        Text window(buffer.data(), file->read(extent.offset, buffer.data(), wanted));
        const uint64_t start = extent.offset;
        auto frame = frameOf(window);
        for (; frame && frame->size <= window.size(); frame = frameOf(window)) {
            extent.size = frame->size;
            visit(window.substr(frame->headSize, frame->size - frame->headSize), extent);
            window.remove_prefix(frame->size);
            extent.offset += frame->size;
        }
        const bool isLarge = frame && frame->size > wanted && extent.offset + frame->size <= size;
        wanted = isLarge ? frame->size : kWindowSize;
        if (isLarge || extent.offset > start)
            continue;
        const size_t skipped = findPackets(window);
        damage.isCut = window.empty() || (extent.offset + skipped == size && window.starts_with(kPacketTag));
        if (damage.isCut)
            break;
        damage.skippedBytes += skipped;
        extent.offset += skipped;
    }
    return damage;
}

std::string inflated(Text packed, bool isZstd)
{
    using tracedat::Compression;
    // Nothing says how large it will be.
    constexpr size_t kGrowth = 8;
    std::string out;
    size_t size = 0;
    while (size == out.size() && out.size() < kMostPacketSize) {
        out.resize(std::min(kGrowth * std::max(out.size(), packed.size() + 1), kMostPacketSize));
        size = decompress(isZstd ? Compression::Zstd : Compression::Zlib, asBytes(packed),
                          {reinterpret_cast<uint8_t*>(out.data()), out.size()});
    }
    out.resize(size);
    return out;
}

size_t sizeOfWholePackets(Text bytes)
{
    Text rest = bytes;
    for (auto frame = frameOf(rest); frame && frame->size <= rest.size(); frame = frameOf(rest))
        rest.remove_prefix(frame->size);
    return bytes.size() - rest.size();
}

} // namespace tracefin::perfetto
