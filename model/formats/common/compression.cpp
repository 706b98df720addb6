#include "model/formats/common/compression.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <memory>

namespace tracefin::tracedat {
namespace {

size_t unzstd(Bytes packed, std::span<uint8_t> out)
{
    thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                    ZSTD_freeDCtx);
    if (!context)
        throw std::bad_alloc();
    const size_t size =
        ZSTD_decompressDCtx(context.get(), out.data(), out.size(), packed.data(), packed.size());
    if (!ZSTD_isError(size))
        return size;
    // A frame that is merely cut still gives its whole blocks.
    ZSTD_DCtx_reset(context.get(), ZSTD_reset_session_only);
    ZSTD_inBuffer input{packed.data(), packed.size(), 0};
    ZSTD_outBuffer output{out.data(), out.size(), 0};
    return ZSTD_isError(ZSTD_decompressStream(context.get(), &output, &input)) ? 0 : output.pos;
}

size_t unzlib(Bytes packed, std::span<uint8_t> out)
{
    z_stream stream{.next_in = packed.data(),
                    .avail_in = static_cast<uInt>(packed.size()),
                    .next_out = out.data(),
                    .avail_out = static_cast<uInt>(out.size())};
    if (inflateInit(&stream) != Z_OK)
        throw std::bad_alloc();
    const int status = inflate(&stream, Z_FINISH);
    inflateEnd(&stream);
    const bool merelyCut = status == Z_BUF_ERROR && stream.avail_in == 0;
    return status == Z_STREAM_END || merelyCut ? stream.total_out : 0;
}

} // namespace

size_t decompress(Compression compression, Bytes packed, std::span<uint8_t> out)
{
    return compression == Compression::Zstd ? unzstd(packed, out) : unzlib(packed, out);
}

bool startsFrame(Compression compression, std::string_view bytes)
{
    if (compression == Compression::Zstd)
        return bytes.starts_with("\x28\xb5\x2f\xfd");
    // Deflate with a 32 KiB window, and a check that makes the first two bytes a multiple of 31.
    return bytes.size() >= 2 && bytes[0] == 0x78 && load<uint16_t>(bytes.data(), true) % 31 == 0;
}

} // namespace tracefin::tracedat
