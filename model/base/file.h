#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

namespace tracefin {

/// A file that is read at any offset from any thread. It uses pread, not mmap: mapped pages would count as
/// resident, and would fault if the file shrank. Errors are thrown as Failure.
class File {
public:
    static std::shared_ptr<File> open(const std::string& path);
    /// An empty file without a name in $TMPDIR, for what has been unpacked or transcoded.
    static std::shared_ptr<File> temporary();

    /// Takes over `descriptor`.
    explicit File(int descriptor);
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File();

    int descriptor() const { return m_descriptor; }
    uint64_t size() const;
    /// Returns how many bytes there were.
    size_t read(uint64_t offset, void* into, size_t size) const;
    /// Up to `size` bytes.
    std::string read(uint64_t offset, size_t size) const;
    /// Thread-safe. Returns the offset of the bytes.
    uint64_t append(std::string_view bytes);

private:
    int m_descriptor;
    std::mutex m_appending;
};

/// Lets `write` fill a file beside `path`, then renames it, so that a failure leaves the old file whole.
void replaceFile(const std::string& path, const std::function<void(File&)>& write);
void replaceFile(const std::string& path, std::string_view content);

} // namespace tracefin
