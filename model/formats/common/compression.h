#pragma once

#include "model/base/bytes.h"

namespace tracefin::tracedat {

enum class Compression : uint8_t { None, Zstd, Zlib };

/// Returns how many good bytes came out. That is fewer than `out` holds if the input is cut or damaged.
size_t decompress(Compression compression, Bytes packed, std::span<uint8_t> out);

/// Whether `bytes` start as compressed data does.
bool startsFrame(Compression compression, std::string_view bytes);

} // namespace tracefin::tracedat
