#include "model/open/cache_folder.h"

#include "model/base/failure.h"
#include "model/base/file_stamps.h"
#include "model/base/text.h"
#include "model/load/chunk_selection.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

namespace tracefin {
namespace {

namespace fs = std::filesystem;

constexpr const char* kIndexSuffix = ".index";
constexpr const char* kSealSuffix = ".seal";

bool isOnlyOurs(const struct stat& status)
{
    return status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

/// Never follows a link, and never waits for a pipe.
std::shared_ptr<File> openOwnFile(const fs::path& path)
{
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    const auto file = descriptor < 0 ? nullptr : std::make_shared<File>(descriptor);
    struct stat status{};
    return file && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && isOnlyOurs(status) ? file
                                                                                                    : nullptr;
}

std::vector<fs::path> filesOfKind(const fs::path& folder, const char* suffix)
{
    std::vector<fs::path> paths;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
        if (entry->path().extension() == suffix)
            paths.push_back(entry->path());
    }
    return paths;
}

/// Writers take turns at making room, so that they do not count on the same.
class FolderLock {
public:
    explicit FolderLock(const fs::path& folder) : m_folder(::open(folder.c_str(), O_RDONLY | O_CLOEXEC))
    {
        flock(m_folder.descriptor(), LOCK_EX);
    }

private:
    File m_folder;
};

} // namespace

CacheFolder::CacheFolder()
{
    const char* cache = std::getenv("XDG_CACHE_HOME");
    const char* home = std::getenv("HOME");
    if (cache && cache[0] == '/')
        m_path = fs::path(cache) / "tracefin/index";
    else if (home && home[0] == '/')
        m_path = fs::path(home) / ".cache/tracefin/index";
}

uint64_t CacheFolder::limit()
{
    constexpr int64_t kUsualMegabytes = 32'000;
    const char* chosen = std::getenv("TRACEFIN_CACHE_SIZE");
    const std::optional<int64_t> megabytes = chosen && *chosen ? parseInteger(chosen) : kUsualMegabytes;
    if (!megabytes)
        throw Failure(
            fmt::format("TRACEFIN_CACHE_SIZE is \"{}\", which is no number of megabytes", printable(chosen)));
    return static_cast<uint64_t>(std::clamp<int64_t>(*megabytes, 0, INT32_MAX)) * 1'000'000;
}

std::vector<CacheFolder::Entry> CacheFolder::entries() const
{
    std::vector<Entry> all;
    for (const fs::path& path : filesOfKind(m_path, kIndexSuffix)) {
        std::error_code error;
        const auto sealed = fs::last_write_time(fs::path(path).replace_extension(kSealSuffix), error);
        const Entry entry{path.stem(), fs::file_size(path, error),
                          std::max(sealed, fs::last_write_time(path, error))};
        if (!error)
            all.push_back(entry);
    }
    std::ranges::sort(all, std::greater(), &Entry::lastUse);
    return all;
}

std::shared_ptr<File> CacheFolder::open(const std::string& name) const
{
    struct stat folder{};
    return stat(m_path.c_str(), &folder) == 0 && isOnlyOurs(folder)
               ? openOwnFile(m_path / (name + kIndexSuffix))
               : nullptr;
}

bool CacheFolder::isSealed(const std::string& name, const File& file) const
{
    constexpr size_t kLongestStamp = 256;
    const auto seal = openOwnFile(m_path / (name + kSealSuffix));
    return seal && seal->read(0, kLongestStamp) == stampOf(file.descriptor());
}

void CacheFolder::seal(const std::string& name, const File& file) const
{
    const fs::path path = m_path / (name + kSealSuffix);
    // A seal that is lost or torn only costs a check, so no error here matters.
    attempt(path, [&] {
        if (isSealed(name, file))
            return fs::last_write_time(path, fs::file_time_type::clock::now());
        const ScratchFile draft(m_path, 0600);
        draft.file().append(stampOf(file.descriptor()));
        fs::rename(draft.path(), path);
    });
}

void CacheFolder::create() const
{
    if (m_path.empty())
        throw Failure("neither HOME nor XDG_CACHE_HOME is set");
    // Under sudo, the home may be another user's, who could not remove what is made there.
    fs::path made;
    for (const fs::path& part : m_path) {
        struct stat above{};
        if (const fs::path parent = std::exchange(made, made / part);
            !exists(made) && geteuid() == 0 && stat(parent.c_str(), &above) == 0 && above.st_uid != 0)
            throw Failure(printable(parent.string()) + " belongs to another user");
        if (mkdir(made.c_str(), 0700) != 0 && !exists(made))
            throw Failure(
                fmt::format("cannot create {}: {}", printable(made.string()), std::strerror(errno)));
    }
    struct stat status{};
    if (stat(m_path.c_str(), &status) != 0 || status.st_uid != geteuid())
        throw Failure(printable(m_path.string()) + " belongs to another user");
    chmod(m_path.c_str(), 0700);
}

uint64_t CacheFolder::removeAbandonedDrafts() const
{
    uint64_t size = 0;
    for (const fs::path& path : filesOfKind(m_path, ".part")) {
        const auto draft = openOwnFile(path);
        if (draft && flock(draft->descriptor(), LOCK_SH | LOCK_NB) != 0)
            size += draft->size();
        else
            unlink(path.c_str());
    }
    return size;
}

void CacheFolder::makeRoom(const std::string& name, uint64_t size) const
{
    if (size > limit())
        throw Failure(fmt::format(
            "it takes {}, and all indexes together may take {}. TRACEFIN_CACHE_SIZE sets that, in megabytes",
            formatBytes(size), formatBytes(limit())));
    const uint64_t drafts = removeAbandonedDrafts();
    remove(name);
    std::vector<Entry> others = entries();
    uint64_t used = 0;
    for (const Entry& entry : others)
        used += entry.size;
    // An index is never worth a full disk.
    constexpr uint64_t kMostReserve = 1'000'000'000;
    const fs::space_info disk = fs::space(m_path);
    const uint64_t free = disk.available - std::min({disk.available, disk.capacity / 20, kMostReserve});
    const uint64_t allowed = std::min(limit(), free + used);
    if (size + drafts > allowed)
        throw Failure(fmt::format("it takes {}, and there is room for {} in {}", formatBytes(size),
                                  formatBytes(allowed - std::min(allowed, drafts)),
                                  printable(m_path.string())));
    for (; used + drafts + size > allowed; others.pop_back()) {
        remove(others.back().name);
        used -= others.back().size;
    }
}

void CacheFolder::publish(const std::string& name, uint64_t size,
                          const std::function<void(File&)>& write) const
{
    create();
    std::optional<ScratchFile> draft;
    {
        const FolderLock lock(m_path);
        makeRoom(name, size);
        draft.emplace(m_path, 0600);
        flock(draft->file().descriptor(), LOCK_EX);
        // Others count it at its final size.
        if (ftruncate(draft->file().descriptor(), static_cast<off_t>(size)) != 0)
            throw Failure(std::string("cannot write: ") + std::strerror(errno));
    }
    write(draft->file());
    if (fdatasync(draft->file().descriptor()) != 0 ||
        rename(draft->path().c_str(), (m_path / (name + kIndexSuffix)).c_str()) != 0)
        throw Failure(std::string("cannot write: ") + std::strerror(errno));
    seal(name, draft->file());
}

void CacheFolder::remove(const std::string& name) const
{
    for (const char* suffix : {kIndexSuffix, kSealSuffix})
        unlink((m_path / (name + suffix)).c_str());
}

void CacheFolder::clear() const
{
    const FolderLock lock(m_path);
    removeAbandonedDrafts();
    for (const char* suffix : {kIndexSuffix, kSealSuffix}) {
        for (const fs::path& path : filesOfKind(m_path, suffix)) {
            if (std::error_code error; !fs::remove(path, error) && error)
                throw Failure(fmt::format("cannot remove {}: {}", printable(path.string()), error.message()));
        }
    }
}

} // namespace tracefin
