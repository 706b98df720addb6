#pragma once

#include "base/files.h"

#include <memory>

namespace tracefin::record {

struct Extent {
    uint64_t offset = 0;
    uint64_t size = 0;
};

// A new file beside `path`, written at any offset. It vanishes unless publish() gives it that name.
class DraftFile {
public:
    static Result<std::unique_ptr<DraftFile>> create(const std::string& path);
    DraftFile(std::string path, std::string draftPath, Fd fd);
    ~DraftFile();

    uint64_t size() const { return m_size; }
    // Lengthens the file by a hole, which takes no space on most file systems until it is written.
    Result<Extent> reserve(uint64_t size);
    // Gives the space back, where the file system can.
    void discard(Extent extent);

    Result<std::string> read(uint64_t offset, size_t size) const;
    Result<> write(uint64_t offset, std::string_view bytes);
    Result<> copy(const DraftFile& source, Extent from, uint64_t to);
    Result<> sync();
    Result<> publish();

private:
    tl::unexpected<std::string> failure() const;

    std::string m_path;
    std::string m_draftPath; // empty once published
    Fd m_fd;
    uint64_t m_size = 0;
};

} // namespace tracefin::record
