#include "model/base/file.h"

#include "model/base/failure.h"
#include "model/base/temporaries_in_memory.h"
#include "model/base/text.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>

namespace tracefin {
namespace {

[[noreturn]] void failWithErrno(const std::string& action)
{
    throw Failure(action + ": " + std::strerror(errno));
}

/// A signal handler can take no lock, so the paths are in slots, and none is freed once a handler has
/// started.
std::array<std::atomic<char*>, 64> scratchPaths;
std::atomic<bool> isEndingBySignal;

void removeScratchFiles(int signal)
{
    isEndingBySignal = true;
    for (std::atomic<char*>& entry : scratchPaths) {
        if (const char* path = entry.load())
            unlink(path);
    }
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

/// The descriptor that a path such as /dev/stdout or /dev/fd/3 stands for.
std::optional<int64_t> descriptorNamedBy(std::filesystem::path path)
{
    constexpr int kMostLinks = 8;
    std::error_code noLink;
    for (int links = 0; links < kMostLinks && !noLink; ++links) {
        if (path.parent_path() == "/dev/fd" || path.parent_path() == "/proc/self/fd")
            return parseInteger(path.filename().string());
        path = path.parent_path() / std::filesystem::read_symlink(path, noLink);
    }
    return std::nullopt;
}

} // namespace

std::string temporaryFolder()
{
    const char* chosen = std::getenv("TMPDIR");
    return chosen && *chosen ? chosen : access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

void failInTemporaryFolder(std::string_view cause)
{
    throw Failure("cannot write a temporary file in " + temporaryFolder() + ": " + std::string(cause) +
                  ". Set TMPDIR to a folder that has room.");
}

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
    if (TemporariesInMemory::areWanted()) {
        const int descriptor = memfd_create("tracefin", MFD_CLOEXEC);
        if (descriptor < 0)
            failWithErrno("cannot keep a file in memory");
        return std::make_shared<File>(descriptor);
    }
    std::string path = temporaryFolder() + "/tracefin-XXXXXX";
    const int descriptor = mkostemp(path.data(), O_CLOEXEC);
    if (descriptor < 0)
        failInTemporaryFolder(std::strerror(errno));
    unlink(path.c_str());
    auto file = std::make_shared<File>(descriptor);
    file->m_use = Use::Temporary;
    return file;
}

std::shared_ptr<File> File::inherited(int descriptor)
{
    // Opening it again by name would lose its position and O_APPEND, and fails for a socket.
    const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (copy < 0)
        failWithErrno("cannot write");
    auto file = std::make_shared<File>(copy);
    file->m_use = Use::Inherited;
    return file;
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
    const off_t offset = lseek(m_descriptor, 0, m_use == Use::Inherited ? SEEK_CUR : SEEK_END);
    while (!bytes.empty()) {
        const ssize_t put = write(m_descriptor, bytes.data(), bytes.size());
        if (put >= 0)
            bytes.remove_prefix(static_cast<size_t>(put));
        else if (pollfd ready{m_descriptor, POLLOUT}; errno == EAGAIN || errno == EINTR)
            poll(&ready, 1, -1);
        else if (m_use == Use::Inherited && (errno == EPIPE || errno == ECONNRESET))
            throw ReaderLeft{};
        else if (m_use == Use::Temporary)
            failInTemporaryFolder(std::strerror(errno));
        else
            failWithErrno("cannot write");
    }
    return static_cast<uint64_t>(offset);
}

ScratchFile::ScratchFile(const std::string& folder, unsigned mode)
{
    static std::atomic<int> serial;
    int descriptor = -1;
    do {
        m_path = folder + "/.tracefin-" + std::to_string(getpid()) + "-" + std::to_string(serial++) + ".part";
        descriptor = ::open(m_path.c_str(), O_CLOEXEC | O_RDWR | O_CREAT | O_EXCL, mode);
    } while (descriptor < 0 && errno == EEXIST);
    if (descriptor < 0)
        failWithErrno("cannot create it");
    m_file = std::make_unique<File>(descriptor);
    for (std::atomic<char*>& entry : scratchPaths) {
        if (char* vacant = nullptr; !m_entry && entry.compare_exchange_strong(vacant, m_path.data()))
            m_entry = &entry;
    }
}

ScratchFile::~ScratchFile()
{
    unlink(m_path.c_str());
    if (m_entry)
        *m_entry = nullptr;
    while (isEndingBySignal)
        pause();
}

void ScratchFile::removeAllOnSignals()
{
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        if (struct sigaction old{}; sigaction(signal, nullptr, &old) == 0 && old.sa_handler == SIG_DFL)
            std::signal(signal, removeScratchFiles);
    }
}

void refuseToOverwrite(const std::string& output, const std::string& input)
{
    namespace fs = std::filesystem;
    std::error_code ignored;
    if (fs::is_regular_file(output, ignored) &&
        fs::equivalent(output, input == "-" ? "/dev/stdin" : input, ignored))
        throw Failure("it is the file that is being read. Choose another name.");
}

void replaceFile(const std::string& path, const std::function<void(File&)>& write)
{
    if (const auto descriptor = descriptorNamedBy(path))
        return write(*File::inherited(static_cast<int>(*descriptor)));
    struct stat old{};
    const bool exists = stat(path.c_str(), &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        File device(::open(path.c_str(), O_CLOEXEC | O_WRONLY));
        if (device.descriptor() < 0)
            failWithErrno("cannot write it");
        return write(device);
    }

    // A link keeps pointing at the new file. Nobody else can read that before it has the old one's mode.
    const auto target = exists ? std::filesystem::canonical(path) : std::filesystem::absolute(path);
    const ScratchFile draft(target.parent_path(), exists ? 0600 : 0666);
    const int descriptor = draft.file().descriptor();
    write(draft.file());
    if (exists) {
        // Only root may give a file away. If the group cannot be kept, its rights must not pass to another.
        const bool keepsGroup = fchown(descriptor, old.st_uid, old.st_gid) == 0 ||
                                fchown(descriptor, static_cast<uid_t>(-1), old.st_gid) == 0;
        fchmod(descriptor, old.st_mode & (keepsGroup ? 0777 : 0707));
    }
    if (fdatasync(descriptor) != 0 || rename(draft.path().c_str(), target.c_str()) != 0)
        failWithErrno("cannot write it");
}

void replaceFile(const std::string& path, std::string_view content)
{
    replaceFile(path, [&](File& file) { file.append(content); });
}

} // namespace tracefin
