#pragma once

#include <map>
#include <string>

namespace tracefin {

/// What some files were like at one time, to tell later whether a result that came of them still holds.
///
/// A stamp is a file's inode, its size, the times of its last write and its last change, and a hash of
/// samples of it. No program can set the time of the last change, so a file that is rewritten and given its
/// old size and date still differs. That a file is absent is a stamp too.
class FileStamps {
public:
    /// Call it before the file is read. The first stamp of a path stays.
    void add(const std::string& path);
    /// The same for a folder and all below it.
    void addTree(const std::string& path);

    /// Whether each file is as it was.
    bool areCurrent() const;
    /// False if a change might not show: a file is a pipe or a device, or it was written within the tick of
    /// its file system's clock in which it was stamped.
    bool areReliable() const { return m_areReliable; }
    bool operator==(const FileStamps&) const = default;

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(m_stamps);
    }

private:
    std::map<std::string, std::string> m_stamps;
    bool m_areReliable = true;
};

/// The inode, size and times of an open file.
std::string stampOf(int descriptor);

} // namespace tracefin
