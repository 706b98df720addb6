#include "base/files.h"

#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace tracefin::record {

Fd& Fd::operator=(Fd&& other) noexcept
{
    close();
    m_fd = std::exchange(other.m_fd, -1);
    return *this;
}

void Fd::close()
{
    // When TRY returns early, the analyzer destroys a value that was never made.
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult)
    if (m_fd >= 0)
        ::close(std::exchange(m_fd, -1));
}

Result<Fd> openFile(const std::string& path, int flags)
{
    Fd fd(::open(path.c_str(), flags | O_CLOEXEC, 0666));
    if (!fd)
        return fail("{}: {}", path, errnoText());
    return fd;
}

Result<Pipe> makePipe()
{
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) < 0)
        return fail("cannot make a pipe: {}", errnoText());
    return Pipe{Fd(ends[0]), Fd(ends[1])};
}

bool exists(const std::string& path)
{
    return access(path.c_str(), F_OK) == 0;
}

std::vector<std::string> expandGlob(const std::string& pattern)
{
    glob_t found{};
    std::vector<std::string> paths;
    if (glob(pattern.c_str(), GLOB_BRACE, nullptr, &found) == 0)
        paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
    return paths;
}

Result<std::string> readUpTo(const Fd& fd, size_t limit)
{
    std::string bytes;
    std::array<char, 16384> piece;
    while (bytes.size() < limit) {
        const ssize_t count = read(fd.get(), piece.data(), std::min(piece.size(), limit - bytes.size()));
        if (count == 0)
            break;
        if (count > 0)
            bytes.append(piece.data(), static_cast<size_t>(count));
        else if (errno != EINTR)
            return fail("{}", errnoText());
    }
    return bytes;
}

Result<> writeAll(int fd, std::string_view bytes)
{
    while (!bytes.empty()) {
        const ssize_t count = write(fd, bytes.data(), bytes.size());
        if (count > 0)
            bytes.remove_prefix(static_cast<size_t>(count));
        else if (count == 0 || errno != EINTR)
            return fail("{}", errnoText());
    }
    return {};
}

Result<std::string> readFile(const std::string& path, size_t limit)
{
    // Without O_NONBLOCK, a file such as /proc/kmsg would never end.
    const Fd fd = TRY(openFile(path, O_RDONLY | O_NONBLOCK));
    auto bytes = readUpTo(fd, limit);
    if (!bytes)
        return fail("{}: {}", path, bytes.error());
    return bytes;
}

Result<> writeFile(const std::string& path, std::string_view text)
{
    const Fd fd = TRY(openFile(path, O_WRONLY | O_TRUNC));
    if (auto written = writeAll(fd.get(), text); !written)
        return fail("{}: {}", path, written.error());
    return {};
}

} // namespace tracefin::record
