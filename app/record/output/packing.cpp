#include "output/packing.h"

#include "output/bytes.h"

#include <zstd.h>

namespace tracefin::record {
namespace {

// Compression competes for the CPU with what is being traced.
constexpr int kLevel = 1;

} // namespace

std::string Packed::stored() const
{
    return ByteWriter().u32(bytes.size()).u32(unpackedSize).raw(bytes).take();
}

Packer::Packer() : m_context(ZSTD_createCCtx(), ZSTD_freeCCtx) {}

Packed Packer::pack(std::string_view bytes)
{
    m_scratch.resize(std::max(m_scratch.size(), ZSTD_compressBound(bytes.size())));
    const size_t size = ZSTD_compressCCtx(m_context.get(), m_scratch.data(), m_scratch.size(), bytes.data(),
                                          bytes.size(), kLevel);
    if (ZSTD_isError(size)) // With room for the worst case, only an allocation can fail.
        throw std::bad_alloc();
    return {static_cast<uint32_t>(bytes.size()), m_scratch.substr(0, size)};
}

Result<std::string> unpack(const Packed& packed)
{
    std::string bytes(packed.unpackedSize, '\0');
    if (ZSTD_decompress(bytes.data(), bytes.size(), packed.bytes.data(), packed.bytes.size()) != bytes.size())
        return fail("compressed data is damaged");
    return bytes;
}

Result<Packed> markedAsFollowingLoss(const Packed& chunk, PageLayout page)
{
    std::string pages = TRY(unpack(chunk));
    page.markLoss(pages.data());
    return Packer().pack(pages);
}

} // namespace tracefin::record
