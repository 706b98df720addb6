#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

namespace tracefin {

/// Unwinds work whose output nobody reads any more, as after `| head`. That is no error.
struct ReaderLeft {};

/// A file that is read at any offset from any thread. It uses pread, not mmap: mapped pages would count as
/// resident, and would fault if the file shrank. Errors are thrown as Failure.
class File {
public:
    static std::shared_ptr<File> open(const std::string& path);
    /// An empty file without a name in $TMPDIR, for what has been unpacked or transcoded.
    static std::shared_ptr<File> temporary();

    /// A descriptor that the program was started with. `append` writes where that stands, and throws
    /// ReaderLeft.
    static std::shared_ptr<File> inherited(int descriptor);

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
    enum class Use : uint8_t { Plain, Temporary, Inherited };

    int m_descriptor;
    Use m_use = Use::Plain;
    std::mutex m_appending;
};

/// A new file that needs a name for a while. It is removed with this object, or if a signal ends the program.
class ScratchFile {
public:
    /// `mode` is as for open(2). Throws Failure.
    ScratchFile(const std::string& folder, unsigned mode);
    ScratchFile(const ScratchFile&) = delete;
    ScratchFile& operator=(const ScratchFile&) = delete;
    ~ScratchFile();

    const std::string& path() const { return m_path; }
    File& file() const { return *m_file; }

    /// Catches INT, TERM and HUP, unless they are ignored. They still end the program.
    static void removeAllOnSignals();

private:
    std::string m_path;
    std::unique_ptr<File> m_file;
    /// Where the signal handler finds the path.
    std::atomic<char*>* m_entry = nullptr;
};

/// $TMPDIR, or else /var/tmp, since /tmp is often memory and these files can be as large as a trace.
std::string temporaryFolder();
/// Throws Failure, which names that folder rather than the file that was being worked on.
[[noreturn]] void failInTemporaryFolder(std::string_view cause);
/// Throws Failure if writing `output` would destroy `input`, which is "-" for standard input.
void refuseToOverwrite(const std::string& output, const std::string& input);

/// Lets `write` fill a file beside `path`, then renames it, so that a failure leaves the old file whole. The
/// new one keeps the old one's mode. A device, a pipe or an open descriptor, such as /dev/stdout, is just
/// written to.
void replaceFile(const std::string& path, const std::function<void(File&)>& write);
void replaceFile(const std::string& path, std::string_view content);

} // namespace tracefin
