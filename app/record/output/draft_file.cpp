#include "output/draft_file.h"

#include "base/text.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

namespace tracefin::record {
namespace {

// A recording made through sudo or pkexec belongs to whoever asked for it.
bool giveToInvokingUser(const Fd& file)
{
    for (const char* variable : {"PKEXEC_UID", "SUDO_UID"}) {
        const char* text = getenv(variable);
        if (const auto user = parseCount(text ? text : ""))
            return fchown(file.get(), static_cast<uid_t>(*user), static_cast<gid_t>(-1)) == 0;
    }
    return false;
}

} // namespace

Result<std::unique_ptr<DraftFile>> DraftFile::create(const std::string& path)
{
    std::string draftPath = path + ".draft";
    unlink(draftPath.c_str());
    auto fd = openFile(draftPath, O_RDWR | O_CREAT | O_EXCL);
    if (!fd)
        return fail("cannot write {}: {}. Choose another place with -o.", path, errnoText());
    giveToInvokingUser(*fd);
    return std::make_unique<DraftFile>(path, std::move(draftPath), std::move(*fd));
}

DraftFile::DraftFile(std::string path, std::string draftPath, Fd fd)
    : m_path(std::move(path)), m_draftPath(std::move(draftPath)), m_fd(std::move(fd))
{
}

DraftFile::~DraftFile()
{
    if (!m_draftPath.empty())
        unlink(m_draftPath.c_str());
}

Result<Extent> DraftFile::reserve(uint64_t size)
{
    if (ftruncate(m_fd.get(), static_cast<off_t>(m_size + size)) < 0)
        return failure();
    return Extent{std::exchange(m_size, m_size + size), size};
}

void DraftFile::discard(Extent extent)
{
    fallocate(m_fd.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(extent.offset),
              static_cast<off_t>(extent.size));
}

Result<std::string> DraftFile::read(uint64_t offset, size_t size) const
{
    std::string bytes(size, '\0');
    const ssize_t count = pread(m_fd.get(), bytes.data(), size, static_cast<off_t>(offset));
    if (count < 0)
        return failure();
    if (static_cast<size_t>(count) < size)
        return fail("{} was cut short by another program", m_path);
    return bytes;
}

Result<> DraftFile::write(uint64_t offset, std::string_view bytes)
{
    while (!bytes.empty()) {
        const ssize_t count = pwrite(m_fd.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
        if (count <= 0)
            return failure();
        bytes.remove_prefix(static_cast<size_t>(count));
        offset += static_cast<uint64_t>(count);
    }
    m_size = std::max(m_size, offset);
    return {};
}

Result<> DraftFile::copy(const DraftFile& source, Extent from, uint64_t to)
{
    constexpr uint64_t kPiece = uint64_t{128} * 1024;
    for (uint64_t done = 0; done < from.size; done += kPiece) {
        const auto size = static_cast<size_t>(std::min(kPiece, from.size - done));
        const std::string piece = TRY(source.read(from.offset + done, size));
        TRY(write(to + done, piece));
    }
    return {};
}

Result<> DraftFile::sync()
{
    if (fsync(m_fd.get()) < 0)
        return failure();
    return {};
}

Result<> DraftFile::publish()
{
    if (rename(m_draftPath.c_str(), m_path.c_str()) < 0)
        return failure();
    m_draftPath.clear();
    return {};
}

tl::unexpected<std::string> DraftFile::failure() const
{
    const bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    return fail("cannot write {}: {}.{}", m_path, errnoText(),
                full ? " Bound the file with -m, or record from another machine with --host." : "");
}

} // namespace tracefin::record
