#include "remote/ssh_link.h"

#include "base/signals.h"
#include "remote/bootstrap.h"
#include "remote/stream.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace tracefin::record {

Result<int> SshLink::run(const Strings& arguments, const Consumer& consume)
{
    TRY(connect(arguments));
    const Result<> exchanged = exchange(consume);
    m_toBoard.close();
    m_fromBoard.close();
    TRY(exchanged);

    const int status = m_ssh->exitStatus(std::chrono::seconds(10)).value_or(kLinkFailed);
    if (m_stage == Stage::AwaitingMachine)
        return fail("cannot log in to {0}. Check that `ssh {0}` works.", m_options.host);
    if (m_stage == Stage::AwaitingGreeting)
        return fail(
            "the recorder did not start on {}. It must be a static one of this version for that machine.",
            m_options.host);
    constexpr int kKilled = 128;
    return status < kKilled ? status : kLinkFailed;
}

Result<> SshLink::connect(const Strings& arguments)
{
    Pipe up = TRY(makePipe());
    Pipe down = TRY(makePipe());
    m_ssh = TRY(Child::spawn(sshCommand(m_options, arguments), [&] {
        dup2(up.readEnd.get(), STDIN_FILENO);
        dup2(down.writeEnd.get(), STDOUT_FILENO);
        // Ctrl+C reaches ssh too, which must live on to bring the end of the recording.
        signal(SIGINT, SIG_IGN);
    }));
    m_toBoard = std::move(up.writeEnd);
    m_fromBoard = std::move(down.readEnd);
    fcntl(m_toBoard.get(), F_SETFL, O_NONBLOCK);
    m_ssh->release();
    return {};
}

Result<> SshLink::exchange(const Consumer& consume)
{
    std::array<char, 65536> bytes;
    for (;;) {
        std::array<pollfd, 4> sources = {
            {{m_fromBoard.get(), POLLIN},
             {m_unsent.empty() ? -1 : m_toBoard.get(), POLLOUT},
             {m_signals.get(), POLLIN},
             {m_options.stopOnEndOfInput && m_toBoard ? STDIN_FILENO : -1, POLLIN}}};
        const auto& [readable, writable, signalled, input] = sources;
        poll(sources.data(), sources.size(), -1);

        if (writable.revents)
            send();
        if (readable.revents) {
            const ssize_t count = read(m_fromBoard.get(), bytes.data(), bytes.size());
            if (count <= 0)
                return {};
            TRY(receive({bytes.data(), static_cast<size_t>(count)}, consume));
        }
        if ((signalled.revents && takeStopSignal(m_signals)) || (input.revents && takeEndOfInput()))
            TRY(stop());
    }
}

Result<> SshLink::stop()
{
    // A wrapper such as timeout(1) sends one signal twice, which is no second request.
    const auto now = std::chrono::steady_clock::now();
    if (m_toBoard)
        m_stopAsked = now;
    m_toBoard.close();
    if (m_stage != Stage::Streaming || now - m_stopAsked > std::chrono::seconds(1))
        return fail("stopped before {} had answered", m_options.host);
    return {};
}

// The board's login scripts may print anything ahead of our two lines.
Result<> SshLink::receive(std::string_view bytes, const Consumer& consume)
{
    constexpr size_t kLongestPreamble = size_t{1024} * 1024;
    if (m_stage == Stage::Streaming)
        return consume(bytes);
    m_preamble += bytes;
    if (m_preamble.size() > kLongestPreamble)
        return fail("{} answers with something other than a recording", m_options.host);

    if (m_stage == Stage::AwaitingMachine) {
        const size_t label = m_preamble.find(kMachineLabel);
        const size_t end = m_preamble.find('\n', label);
        if (end == std::string::npos)
            return {};
        m_stage = Stage::AwaitingGreeting;
        const size_t start = label + kMachineLabel.size();
        return queueRecorder(m_preamble.substr(start, end - start));
    }
    const size_t greeting = m_preamble.find(kStreamGreeting);
    if (greeting == std::string::npos)
        return {};
    m_stage = Stage::Streaming;
    return consume(std::string_view(m_preamble).substr(greeting + kStreamGreeting.size()));
}

Result<> SshLink::queueRecorder(const std::string& machine)
{
    const std::string path = m_options.recorder.empty() ? TRY(findRecorder(machine)) : m_options.recorder;
    const std::string program = TRY(readFile(path));
    m_unsent = fmt::format("{}\n{}", program.size(), program);
    return {};
}

void SshLink::send()
{
    const ssize_t count = write(m_toBoard.get(), m_unsent.data(), m_unsent.size());
    if (count >= 0)
        m_unsent.erase(0, static_cast<size_t>(count));
    else if (errno != EAGAIN) // ssh has ended, and says why itself
        m_unsent.clear();
}

} // namespace tracefin::record
