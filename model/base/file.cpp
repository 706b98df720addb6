#include "model/base/file.h"

#include "model/base/failure.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <filesystem>

namespace tracefin {
namespace {

[[noreturn]] void failWithErrno(const std::string& action)
{
    throw Failure(action + ": " + std::strerror(errno));
}

} // namespace

std::shared_ptr<File> File::open(const std::string& path)
{
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0)
        return std::make_shared<File>(descriptor);
    if (errno == ENOENT)
        throw Failure("there is no such file. Check the path.");
    if (errno == EACCES)
        throw Failure("permission denied. If root recorded it, make it yours with chown.");
    failWithErrno("cannot open it");
}

std::shared_ptr<File> File::temporary()
{
    // /tmp is often memory, and these files can be as large as a trace.
    const char* chosen = std::getenv("TMPDIR");
    const std::string folder = chosen && *chosen               ? chosen
                               : access("/var/tmp", W_OK) == 0 ? "/var/tmp"
                                                               : "/tmp";
    std::string path = folder + "/tracefin-XXXXXX";
    const int descriptor = mkostemp(path.data(), O_CLOEXEC);
    if (descriptor < 0)
        failWithErrno("cannot make a temporary file in " + folder + " (set TMPDIR)");
    unlink(path.c_str());
    return std::make_shared<File>(descriptor);
}

File::File(int descriptor) : m_descriptor(descriptor) {}

File::~File()
{
    close(m_descriptor);
}

uint64_t File::size() const
{
    struct stat status{};
    return fstat(m_descriptor, &status) == 0 ? static_cast<uint64_t>(status.st_size) : 0;
}

size_t File::read(uint64_t offset, void* into, size_t size) const
{
    constexpr uint64_t kPastAnyFile = uint64_t{1} << 62;
    size_t done = 0;
    while (done < size && offset < kPastAnyFile) {
        const ssize_t got = pread(m_descriptor, static_cast<char*>(into) + done, size - done,
                                  static_cast<off_t>(offset + done));
        if (got == 0)
            break;
        if (got > 0)
            done += static_cast<size_t>(got);
        else if (errno != EINTR)
            failWithErrno("cannot read it");
    }
    return done;
}

std::string File::read(uint64_t offset, size_t size) const
{
    const uint64_t length = this->size();
    std::string bytes(std::min<uint64_t>(size, length - std::min(offset, length)), '\0');
    bytes.resize(read(offset, bytes.data(), bytes.size()));
    return bytes;
}

uint64_t File::append(std::string_view bytes)
{
    const std::scoped_lock lock(m_appending);
    const off_t offset = lseek(m_descriptor, 0, SEEK_END);
    while (!bytes.empty()) {
        const ssize_t put = write(m_descriptor, bytes.data(), bytes.size());
        if (put >= 0)
            bytes.remove_prefix(static_cast<size_t>(put));
        else if (errno != EINTR)
            failWithErrno("cannot write");
    }
    return static_cast<uint64_t>(offset);
}

void replaceFile(const std::string& path, const std::function<void(File&)>& write)
{
    namespace fs = std::filesystem;
    static std::atomic<int> serial;
    std::error_code ignored;
    // A device or a pipe must be written to, not replaced; a link keeps pointing at the new file.
    const bool special = fs::is_other(path, ignored);
    const std::string target = !special && fs::exists(path, ignored) ? fs::canonical(path).string() : path;
    const std::string draft =
        special ? path : target + ".part" + std::to_string(getpid()) + "-" + std::to_string(serial++);
    const int descriptor =
        ::open(draft.c_str(), O_CLOEXEC | (special ? O_WRONLY : O_RDWR | O_CREAT | O_EXCL), 0666);
    if (descriptor < 0)
        failWithErrno("cannot create it");
    File file(descriptor);
    if (special)
        return write(file);
    try {
        write(file);
        if (fdatasync(descriptor) != 0 || rename(draft.c_str(), target.c_str()) != 0)
            failWithErrno("cannot write it");
    } catch (...) {
        unlink(draft.c_str());
        throw;
    }
}

void replaceFile(const std::string& path, std::string_view content)
{
    replaceFile(path, [&](File& file) { file.append(content); });
}

} // namespace tracefin
