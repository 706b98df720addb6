#include "model/live/recorder_process.h"

#include "model/base/failure.h"
#include "model/base/text.h"
#include "model/base/time.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <thread>

namespace tracefin::live {
namespace {

struct Pipe {
    std::shared_ptr<File> readEnd;
    std::shared_ptr<File> writeEnd;
};

Pipe makePipe()
{
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0)
        throw Failure(std::string("cannot start the recorder: ") + std::strerror(errno));
    return {std::make_shared<File>(ends[0]), std::make_shared<File>(ends[1])};
}

} // namespace

RecorderProcess::RecorderProcess(std::vector<std::string> command, bool keepsTerminal)
{
    command.insert(std::ranges::find(command, "--"), {"--stream", "--progress", "json", "--stop-on-eof"});
    std::vector<char*> words;
    std::ranges::transform(command, std::back_inserter(words), [](std::string& word) { return word.data(); });
    words.push_back(nullptr);

    const Pipe input = makePipe();
    const Pipe stream = makePipe();
    const Pipe messages = makePipe();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input.readEnd->descriptor(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, stream.writeEnd->descriptor(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, messages.writeEnd->descriptor(), STDERR_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, keepsTerminal ? 0 : POSIX_SPAWN_SETSID);
    const int error = posix_spawnp(&m_pid, words.front(), &actions, &attributes, words.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0)
        throw Failure(fmt::format("cannot run {}: {}", command.front(), std::strerror(error)));
    m_input = input.writeEnd;
    m_stream = stream.readEnd;
    m_messages = messages.readEnd;
}

RecorderProcess::~RecorderProcess()
{
    m_stream.reset();
    askToStop();
    if (!hasEnded()) {
        insist();
        hasEnded();
    }
}

std::vector<std::string> RecorderProcess::readMessages()
{
    constexpr size_t kLongestLine = 4096;
    std::array<char, kLongestLine> bytes{};
    const ssize_t count = read(m_messages->descriptor(), bytes.data(), bytes.size());
    if (count > 0)
        m_unread.append(bytes.data(), static_cast<size_t>(count));
    else
        m_messages.reset();
    const size_t size =
        !m_messages || m_unread.size() > 2 * kLongestLine ? m_unread.size() : m_unread.rfind('\n') + 1;

    std::vector<std::string> messages;
    for (std::string_view lines(m_unread.data(), size); !lines.empty();) {
        const std::string line(trimmed(takeUntil(lines, '\n')));
        auto message = nlohmann::json::parse(line, nullptr, false);
        const bool isOwn = message.is_object() && message["type"].is_string() && message["text"].is_string();
        const std::string type = isOwn ? message["type"] : "note";
        const std::string text = isOwn ? message["text"].get<std::string>() : line;
        // Why the board's recorder has failed says more than that the link has closed.
        if (type == "error" && m_error.empty())
            m_error = text;
        else if ((type == "warning" || type == "note") && !text.empty())
            messages.push_back(text);
    }
    m_unread.erase(0, size);
    return messages;
}

void RecorderProcess::askToStop()
{
    m_input.reset();
}

void RecorderProcess::insist() const
{
    if (m_pid > 0)
        kill(m_pid, SIGTERM);
}

bool RecorderProcess::hasEnded()
{
    const auto deadline = std::chrono::steady_clock::now() + 2s;
    while (m_pid > 0 && std::chrono::steady_clock::now() < deadline) {
        if (waitpid(m_pid, &m_status, WNOHANG) != 0)
            m_pid = -1;
        else
            std::this_thread::sleep_for(10ms);
    }
    return m_pid < 0;
}

std::string RecorderProcess::awaitFailure()
{
    if (!hasEnded() || m_status == 0)
        return {};
    if (!m_error.empty())
        return m_error + (m_error.ends_with('.') || m_error.ends_with('?') ? "" : ".");
    return WIFEXITED(m_status) ? fmt::format("the recorder ended with status {}.", WEXITSTATUS(m_status))
                               : fmt::format("the recorder was ended by signal {}.", WTERMSIG(m_status));
}

std::string recorderPath()
{
    const char* chosen = std::getenv("TRACEFIN_RECORDER");
    return chosen && *chosen
               ? chosen
               : std::filesystem::read_symlink("/proc/self/exe").replace_filename("tracefin-record").string();
}

} // namespace tracefin::live
