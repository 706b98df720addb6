#include "tests/fuzz/board_stream.h"

#include "output/dat_file.h"
#include "remote/stream.h"

namespace tracefin::fuzzing {

bool receiveFromBoard(std::string_view content, const std::string& path)
{
    // With a limit, the oldest pages are dropped, and the next ones unpacked to mark that.
    const auto limit = content.size() % 2 == 0 ? std::nullopt : std::optional<uint64_t>(1);
    const auto file = record::DatFile::create(path, limit).value();
    record::StreamReader reader(*file);
    const size_t half = content.size() / 2;
    const bool isSound = reader.feed(content.substr(0, half)) && reader.feed(content.substr(half));
    record::Reporter reporter(record::ProgressStyle::None, -1);
    file->close(reporter);
    return isSound && reader.ended();
}

} // namespace tracefin::fuzzing
