#include "model/base/file_stamps.h"

#include "model/base/failure.h"
#include "model/base/file.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <xxhash.h>

#include <algorithm>
#include <chrono>
#include <filesystem>

namespace tracefin {
namespace {

std::string describeStatus(const struct stat& status)
{
    return fmt::format("{} {} {}.{} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                       status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

/// For what leaves the times alone: some network file systems, and writes through a mapping.
uint64_t hashOfSamples(const File& file)
{
    constexpr size_t kSampleSize = 4096;
    constexpr uint64_t kMostSamples = 32;
    const uint64_t size = file.size();
    const uint64_t count = std::min(size / (16 * kSampleSize) + 1, kMostSamples);
    const uint64_t last = size - std::min<uint64_t>(size, kSampleSize);
    uint64_t hash = 0;
    for (uint64_t index = 0; index <= (last > 0 ? count : 0); ++index) {
        const std::string sample = file.read(index == count ? last : last / count * index, kSampleSize);
        hash = XXH3_64bits_withSeed(sample.data(), sample.size(), hash);
    }
    return hash;
}

bool isWithinThisTick(timespec changed)
{
    // A file system without fractions may count in steps of two seconds, as FAT does.
    using namespace std::chrono;
    const auto age =
        system_clock::now().time_since_epoch() - seconds(changed.tv_sec) - nanoseconds(changed.tv_nsec);
    return abs(age) < (changed.tv_nsec == 0 ? 2100ms : 20ms);
}

std::string stampAt(const std::string& path, bool& isReliable)
{
    struct stat status{};
    if (stat(path.c_str(), &status) != 0)
        return "absent";
    isReliable &= !isWithinThisTick(status.st_ctim) && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
    if (!S_ISREG(status.st_mode))
        return describeStatus(status);
    const auto hash = attempt(path, [&] { return std::to_string(hashOfSamples(*File::open(path))); });
    return describeStatus(status) + ' ' + hash.value_or("unreadable");
}

} // namespace

void FileStamps::add(const std::string& path)
{
    std::error_code ignored;
    if (const std::string whole = std::filesystem::absolute(path, ignored);
        !path.empty() && !m_stamps.contains(whole))
        m_stamps[whole] = stampAt(whole, m_areReliable);
}

void FileStamps::addTree(const std::string& path)
{
    namespace fs = std::filesystem;
    constexpr size_t kMostFiles = 200'000;
    // A folder's own stamp changes when a file in it comes or goes.
    add(path);
    std::error_code error;
    for (fs::recursive_directory_iterator entry(path, fs::directory_options::skip_permission_denied, error),
         end;
         entry != end && m_stamps.size() < kMostFiles; entry.increment(error))
        add(entry->path());
    m_areReliable &= !error && m_stamps.size() < kMostFiles;
}

bool FileStamps::areCurrent() const
{
    bool ignored = true;
    return std::ranges::all_of(m_stamps,
                               [&](const auto& each) { return stampAt(each.first, ignored) == each.second; });
}

std::string stampOf(int descriptor)
{
    struct stat status{};
    return fstat(descriptor, &status) == 0 ? describeStatus(status) : "";
}

} // namespace tracefin
