#pragma once

#include "base/result.h"

#include <cstdint>
#include <string_view>
#include <vector>

namespace tracefin::record {

class Fd {
public:
    Fd() = default;
    explicit Fd(int fd) : m_fd(fd) {}
    Fd(Fd&& other) noexcept : m_fd(std::exchange(other.m_fd, -1)) {}
    Fd& operator=(Fd&& other) noexcept;
    ~Fd() { close(); }

    int get() const { return m_fd; }
    explicit operator bool() const { return m_fd >= 0; }
    void close();

private:
    int m_fd = -1;
};

struct Pipe {
    Fd readEnd;
    Fd writeEnd;
};

// No descriptor made here is inherited across exec.
Result<Fd> openFile(const std::string& path, int flags);
Result<Pipe> makePipe();

bool exists(const std::string& path);
std::vector<std::string> expandGlob(const std::string& pattern);

// Reads `limit` bytes, or fewer at the end of the file. These two report the bare cause of a failure.
Result<std::string> readUpTo(const Fd& fd, size_t limit);
Result<> writeAll(int fd, std::string_view bytes);

Result<std::string> readFile(const std::string& path, size_t limit = SIZE_MAX);
// Replaces the contents of a file that exists, as `echo text > path` does.
Result<> writeFile(const std::string& path, std::string_view text);

} // namespace tracefin::record
