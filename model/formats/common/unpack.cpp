#include "model/formats/common/unpack.h"

#include "model/base/failure.h"
#include "model/base/text.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace tracefin {
namespace {

using namespace std::string_view_literals;

constexpr size_t kBufferSize = 1 << 20;
constexpr const char* kSeveralFiles =
    "it is an archive of several files. Unpack it, and open the trace in it.";

using Archive = std::unique_ptr<archive, decltype(&archive_read_free)>;

Archive openArchive(const File& packed)
{
    Archive reader(archive_read_new(), archive_read_free);
    for (const auto support :
         {archive_read_support_filter_gzip, archive_read_support_filter_zstd, archive_read_support_filter_xz,
          archive_read_support_filter_bzip2, archive_read_support_format_zip, archive_read_support_format_tar,
          archive_read_support_format_raw, archive_read_support_format_empty})
        support(reader.get());
    lseek(packed.descriptor(), 0, SEEK_SET);
    const int status = archive_read_open_fd(reader.get(), packed.descriptor(), kBufferSize);
    // The library takes off layer after layer by itself. The file counts as one of its filters.
    checkWrappings(archive_filter_count(reader.get()) - 1);
    return status == ARCHIVE_OK ? std::move(reader) : Archive(nullptr, archive_read_free);
}

/// Moves to the next file, passing over folders and the copies that macOS adds.
bool nextFile(archive* reader)
{
    // What is passed over is unpacked too, out of our sight. Real ones have a few hundred bytes.
    constexpr int64_t kMostPassedOver = 16 << 20;
    const int64_t start = archive_filter_bytes(reader, 0);
    archive_entry* entry = nullptr;
    while (true) {
        const int status = archive_read_next_header(reader, &entry);
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return false;
        const char* name = archive_entry_pathname(entry);
        if (archive_entry_filetype(entry) == AE_IFREG &&
            !std::string_view(name ? name : "").starts_with("__MACOSX/"))
            return true;
        if (archive_entry_size(entry) > kMostPassedOver - (archive_filter_bytes(reader, 0) - start))
            throw Failure(kSeveralFiles);
    }
}

} // namespace

std::shared_ptr<File> spool(int descriptor, Progress& progress)
{
    auto file = File::temporary();
    std::vector<char> buffer(kBufferSize);
    while (true) {
        progress.check();
        constexpr int kPatienceMs = 100;
        if (pollfd waiting{descriptor, POLLIN, 0}; poll(&waiting, 1, kPatienceMs) == 0)
            continue;
        const ssize_t got = read(descriptor, buffer.data(), buffer.size());
        if (got == 0)
            return file;
        if (got < 0 && errno != EINTR && errno != EAGAIN)
            throw Failure(std::string("cannot read it: ") + std::strerror(errno));
        if (got > 0)
            file->append({buffer.data(), static_cast<size_t>(got)});
        if (const uint64_t size = file->size();
            size >= kBufferSize && size <= 2 * kBufferSize &&
            file->read(0, kBufferSize).find_first_not_of('\0') == std::string::npos)
            throw Failure("it gives nothing but zero bytes, so it is no trace.");
    }
}

void checkWrappings(int count)
{
    constexpr int kMostWrappings = 3;
    if (count > kMostWrappings)
        throw Failure("it is compressed more than " + counted(kMostWrappings, "time") +
                      " over. Unpack it first.");
}

bool isPacked(std::string_view head)
{
    constexpr std::array kMagics{"\x1f\x8b"sv,   "\x28\xb5\x2f\xfd"sv, "\x50\x2a\x4d\x18"sv,
                                 "\3757zXZ\0"sv, "BZh91AY"sv,          "PK\3\4"sv};
    return std::ranges::any_of(kMagics, [&](std::string_view magic) { return head.starts_with(magic); });
}

std::shared_ptr<File> unpack(const File& packed, Expansion outer, std::vector<std::string>& warnings,
                             Progress& progress)
{
    auto file = File::temporary();
    const Archive reader = openArchive(packed);
    if (!reader || !nextFile(reader.get())) {
        if (!reader || archive_errno(reader.get()) != 0)
            warnings.emplace_back("The compressed file is cut or damaged.");
        return file;
    }
    for (int64_t total = 0;;) {
        const void* bytes = nullptr;
        size_t size = 0;
        la_int64_t offset = 0;
        const int status = archive_read_data_block(reader.get(), &bytes, &size, &offset);
        if (status == ARCHIVE_EOF)
            break;
        const int64_t consumed = archive_filter_bytes(reader.get(), -1);
        if (status != ARCHIVE_OK) {
            warnings.push_back(
                fmt::format("The compressed file is cut or damaged; only its first {} were unpacked.",
                            counted(total, "byte")));
            return file;
        }
        file->append({static_cast<const char*>(bytes), size});
        total += static_cast<int64_t>(size);
        outer.within(static_cast<uint64_t>(consumed), static_cast<uint64_t>(total));
        progress.report(static_cast<size_t>(consumed), packed.size());
    }
    if (archive_format(reader.get()) != ARCHIVE_FORMAT_RAW && nextFile(reader.get()))
        throw Failure(kSeveralFiles);
    return file;
}

} // namespace tracefin
