// perf.data is read through `perf script`: only perf itself can find the symbols of the programs it sampled.

#include "model/base/text.h"
#include "model/formats/text/text.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

namespace tracefin {
namespace {

/// The child's environment, without what would make perf fetch symbols from the network or print for a
/// locale.
std::vector<char*> quietEnvironment()
{
    std::vector<char*> variables{const_cast<char*>("DEBUGINFOD_URLS="), const_cast<char*>("LC_ALL=C")};
    for (char** variable = environ; *variable; ++variable) {
        const std::string_view text = *variable;
        if (!text.starts_with("DEBUGINFOD_URLS=") && !text.starts_with("LC_ALL="))
            variables.push_back(*variable);
    }
    variables.push_back(nullptr);
    return variables;
}

/// Empty if there is no perf. The data goes by descriptor, since it may have been unpacked and have no name.
std::optional<pid_t> startPerf(const File& data, const File& output, const File& errors)
{
    constexpr std::array<const char*, 12> kArguments{
        "perf", "script", "--force", "--header",  "--ns", "--no-inline", "--show-lost-events",
        "-F",   "+pid",   "-i",      "/dev/fd/3", nullptr};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors.descriptor(), STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, data.descriptor(), 3);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    pid_t child = 0;
    const int error = posix_spawnp(&child, "perf", &actions, nullptr, const_cast<char**>(kArguments.data()),
                                   quietEnvironment().data());
    posix_spawn_file_actions_destroy(&actions);
    return error == 0 ? std::optional(child) : std::nullopt;
}

/// Whether it succeeded.
bool waitFor(pid_t child, const Progress& progress)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (progress.isCancelled())
            kill(child, SIGKILL);
        std::this_thread::sleep_for(5ms);
    }
    progress.check();
    return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

std::string firstComplaint(const File& errors)
{
    constexpr size_t kShown = 300;
    std::string text(trimmed(errors.read(0, kShown)));
    std::ranges::replace(text, '\n', ' ');
    return printable(validUtf8(text));
}

std::shared_ptr<Recording> open(const Input& input, Progress& progress)
{
    const std::string advice =
        fmt::format("Run \"perf script --ns -i {} > perf.txt\" where it was recorded, and open perf.txt.",
                    printable(input.path));
    const auto output = File::temporary();
    const auto errors = File::temporary();
    const auto child = startPerf(*input.file, *output, *errors);
    if (!child)
        throw Failure("it is a perf.data, and perf is not installed. " + advice);
    const bool succeeded = waitFor(*child, progress);
    const std::string complaint = firstComplaint(*errors);

    Input text = Input::of(input.path, output);
    text.mostChunks = input.mostChunks;
    std::shared_ptr<Recording> recording;
    try {
        recording = openText(text, progress);
    } catch (const Failure&) {
        throw Failure(fmt::format("perf script gave no events{}. {}",
                                  complaint.empty() ? "" : " (" + complaint + ")", advice));
    }
    recording->format = "perf.data";
    if (!succeeded || !complaint.empty())
        recording->warnings.push_back(
            fmt::format("perf script {}: {}", succeeded ? "says" : "stopped early", complaint));
    return recording;
}

Format::Match recognise(const Input& input)
{
    // The second is from a machine of the other byte order.
    return input.head.starts_with("PERFILE2") || input.head.starts_with("2ELIFREP") ? Format::Match::Certain
                                                                                    : Format::Match::No;
}

} // namespace

Format perfdataFormat()
{
    return {"perf.data", recognise, open};
}

} // namespace tracefin
