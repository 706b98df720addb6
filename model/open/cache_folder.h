#pragma once

// The folder of indexes, $XDG_CACHE_HOME/tracefin/index, which only its user can read.
//
//     NAME.index          a whole file, since it got that name by a rename after a sync
//     NAME.seal           that file's stamp when its checksums were last known to hold; dated at each use
//     .tracefin-*.part    one that is being written, and is locked by its writer; else a killed one's
//
// Any number of processes may use it at once. Readers take no lock: what they have opened stays whole if it
// is replaced or dropped.

#include "model/base/file.h"

#include <filesystem>
#include <vector>

namespace tracefin {

/// Errors are thrown as Failure.
class CacheFolder {
public:
    struct Entry {
        std::string name;
        uint64_t size = 0;
        std::filesystem::file_time_type lastUse;
    };

    CacheFolder();

    /// Empty if the user has no home.
    const std::filesystem::path& path() const { return m_path; }
    /// For all indexes together: TRACEFIN_CACHE_SIZE, in megabytes, or else 32 GB. Throws Failure.
    static uint64_t limit();
    /// The most recently used first.
    std::vector<Entry> entries() const;

    /// Null if there is none, or if someone else could have written it.
    std::shared_ptr<File> open(const std::string& name) const;
    /// Whether nothing has written to the file since `seal`.
    bool isSealed(const std::string& name, const File& file) const;
    /// Says that the file is sound, and has just been used.
    void seal(const std::string& name, const File& file) const;

    /// Drops the least recently used until there is room for `size` bytes, lets `write` fill a file, and
    /// gives that the name. If `write` throws, nothing is left.
    void publish(const std::string& name, uint64_t size, const std::function<void(File&)>& write) const;
    void remove(const std::string& name) const;
    /// Also removes what killed writers have left.
    void clear() const;

private:
    void create() const;
    /// Returns the size of those that are still being written.
    uint64_t removeAbandonedDrafts() const;
    void makeRoom(const std::string& name, uint64_t size) const;

    std::filesystem::path m_path;
};

} // namespace tracefin
