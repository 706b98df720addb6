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
#include <chrono>
#include <cstring>

namespace tracefin {
namespace {

constexpr size_t kBufferSize = 1 << 20;
constexpr const char* kSeveralFiles =
    "it is an archive of several files. Unpack it, and open the trace in it.";

using Archive = std::unique_ptr<archive, decltype(&archive_read_free)>;

/// Null if it is compressed, and damaged at its start.
Archive openArchive(const File& packed)
{
    Archive reader(archive_read_new(), archive_read_free);
    // Not every format: mtree's would claim plain text, and have the files that it names read.
    for (const auto support :
         {archive_read_support_filter_all, archive_read_support_format_zip, archive_read_support_format_tar,
          archive_read_support_format_7zip, archive_read_support_format_cpio, archive_read_support_format_rar,
          archive_read_support_format_rar5, archive_read_support_format_raw,
          archive_read_support_format_empty})
        support(reader.get());
    lseek(packed.descriptor(), 0, SEEK_SET);
    constexpr size_t kBlockSize = 128 << 10;
    const int status = archive_read_open_fd(reader.get(), packed.descriptor(), kBlockSize);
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
        if (archive_read_has_encrypted_entries(reader) > 0)
            throw Failure(
                "it is an archive that is encrypted with a password. Unpack it, and open the trace in it.");
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return false;
        const char* path = archive_entry_pathname(entry);
        const std::string_view name = path ? path : "";
        if (archive_entry_filetype(entry) == AE_IFREG && !name.starts_with("__MACOSX/") &&
            !name.substr(name.rfind('/') + 1).starts_with("._"))
            return true;
        if (archive_entry_size(entry) > kMostPassedOver - (archive_filter_bytes(reader, 0) - start))
            throw Failure(kSeveralFiles);
    }
}

/// After the first header. Any file passes for raw, and one that starts with zeros for an empty tar.
bool isPlain(archive* reader, bool hasFile)
{
    return archive_filter_count(reader) == 1 &&
           (hasFile ? archive_format(reader) == ARCHIVE_FORMAT_RAW : archive_errno(reader) == 0);
}

} // namespace

bool needsUnpacking(const File& file)
{
    const Archive reader = openArchive(file);
    return !reader || !isPlain(reader.get(), nextFile(reader.get()));
}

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

std::shared_ptr<File> unpack(const File& packed, Expansion outer, std::vector<std::string>& warnings,
                             Progress& progress)
{
    const Archive reader = openArchive(packed);
    const bool hasFile = reader && nextFile(reader.get());
    if (reader && isPlain(reader.get(), hasFile))
        return nullptr;
    auto file = File::temporary();
    if (!hasFile) {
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

std::shared_ptr<File> unpackStart(const File& packed, uint64_t size, const Progress& progress)
{
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(150);
    const Archive reader = openArchive(packed);
    if (!reader || !nextFile(reader.get()))
        return nullptr;
    auto file = File::temporary();
    std::vector<char> buffer(kBufferSize / 4);
    do {
        progress.check();
        const la_ssize_t got = archive_read_data(reader.get(), buffer.data(), buffer.size());
        if (got <= 0)
            return nullptr;
        file->append({buffer.data(), static_cast<size_t>(got)});
    } while (file->size() < size && std::chrono::steady_clock::now() < deadline);
    return 2 * static_cast<uint64_t>(archive_filter_bytes(reader.get(), -1)) < packed.size() ? file : nullptr;
}

} // namespace tracefin
