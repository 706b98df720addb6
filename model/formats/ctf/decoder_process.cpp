#include "model/formats/ctf/decoder_process.h"

#include "model/base/failure.h"
#include "model/base/file.h"
#include "model/formats/ctf/decoder.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace tracefin::ctf {
namespace {

[[noreturn]] void runChild(const std::vector<std::string>& folders, int pipe)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_DUMPABLE, 0);
    if (const int nowhere = ::open("/dev/null", O_WRONLY | O_CLOEXEC); nowhere >= 0)
        dup2(nowhere, STDERR_FILENO);
    setenv("LIBBABELTRACE2_DISABLE_PYTHON_PLUGINS", "1", 1);
    try {
        decode(folders, [&](std::string_view bytes) {
            for (ssize_t done = 0; !bytes.empty(); bytes.remove_prefix(static_cast<size_t>(done))) {
                if (done = write(pipe, bytes.data(), bytes.size()); done < 0)
                    _exit(1);
            }
        });
    } catch (...) {
        _exit(1);
    }
    _exit(0);
}

class Child {
public:
    explicit Child(const std::vector<std::string>& folders)
    {
        std::array<int, 2> ends{};
        if (pipe2(ends.data(), O_CLOEXEC) != 0)
            throw Failure(std::strerror(errno));
        m_pipe.emplace(ends[0]);
        const File writing(ends[1]);
        m_pid = fork();
        if (m_pid < 0)
            throw Failure(std::strerror(errno));
        if (m_pid == 0)
            runChild(folders, ends[1]);
    }
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child()
    {
        kill(m_pid, SIGKILL);
        waitpid(m_pid, nullptr, 0);
    }

    /// False once it has ended.
    bool appendTo(std::string& bytes, const Progress& progress)
    {
        constexpr int kMilliseconds = 50;
        pollfd wanted{m_pipe->descriptor(), POLLIN, 0};
        do
            progress.check();
        while (poll(&wanted, 1, kMilliseconds) <= 0);
        std::array<char, 64 << 10> buffer;
        const ssize_t size = read(wanted.fd, buffer.data(), buffer.size());
        bytes.append(buffer.data(), static_cast<size_t>(std::max<ssize_t>(size, 0)));
        return size > 0;
    }

private:
    std::optional<File> m_pipe;
    pid_t m_pid = 0;
};

} // namespace

std::optional<std::string> readMessages(const std::vector<std::string>& folders,
                                        const std::function<void(Message&)>& take, const Progress& progress)
{
    using Size = MessageWriter::Size;
    Child child(folders);
    for (std::string bytes; child.appendTo(bytes, progress);) {
        std::string_view rest = bytes;
        while (rest.size() >= sizeof(Size) && load<Size>(rest.data()) <= rest.size() - sizeof(Size)) {
            const std::string_view body = rest.substr(sizeof(Size), load<Size>(rest.data()));
            rest.remove_prefix(sizeof(Size) + body.size());
            Message message = Message::parse(body);
            if (message.kind == Message::Kind::End)
                return std::nullopt;
            if (message.kind == Message::Kind::Error)
                return std::string(message.name);
            take(message);
        }
        bytes.erase(0, bytes.size() - rest.size());
    }
    return "libbabeltrace2 crashed on it";
}

} // namespace tracefin::ctf
