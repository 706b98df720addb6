#include "base/child.h"

#include "base/signals.h"

#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

namespace tracefin::record {
namespace {

using namespace std::chrono_literals;

constexpr int kCannotRun = 127;

bool isProgram(const std::string& path)
{
    struct stat status = {};
    return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && access(path.c_str(), X_OK) == 0;
}

// Looked up ahead of the exec, so that a typing mistake is reported before anything is recorded.
Result<std::string> findProgram(const std::string& name)
{
    if (name.find('/') != std::string::npos) {
        if (!isProgram(name))
            return fail("cannot run {}: it is not an executable file", name);
        return name;
    }
    const char* path = getenv("PATH");
    for (const std::string& folder : split(path ? path : "/usr/bin:/bin", ":"))
        if (auto program = fmt::format("{}/{}", folder, name); isProgram(program))
            return program;
    return fail("cannot run {}: no such program in PATH", name);
}

[[noreturn]] void execute(const std::string& program, Strings arguments)
{
    std::vector<char*> pointers;
    for (std::string& argument : arguments)
        pointers.push_back(argument.data());
    pointers.push_back(nullptr);
    execvp(program.c_str(), pointers.data());
    writeAll(STDERR_FILENO, fmt::format("tracefin-record: cannot run {}: {}\n", program, errnoText()));
    _exit(kCannotRun);
}

} // namespace

Result<std::unique_ptr<Child>> Child::spawn(const Strings& arguments, const std::function<void()>& prepare)
{
    const std::string program = TRY(findProgram(arguments.front()));
    Pipe gate = TRY(makePipe());
    const pid_t pid = fork();
    if (pid < 0)
        return fail("cannot run {}: {}", program, errnoText());
    if (pid > 0)
        return std::make_unique<Child>(pid, std::move(gate.writeEnd));

    prctl(PR_SET_PDEATHSIG, SIGTERM);
    releaseSignals();
    prepare();
    gate.writeEnd.close();
    if (readUpTo(gate.readEnd, 1).value_or("").empty())
        _exit(kCannotRun);
    execute(program, arguments);
}

void Child::release()
{
    writeAll(m_gate.get(), "!");
    m_gate.close();
}

std::optional<int> Child::exitStatus(Duration patience)
{
    constexpr Duration kStep = 10ms;
    for (int status = 0; !m_status; patience -= kStep) {
        if (waitpid(m_pid, &status, WNOHANG) == m_pid)
            m_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        else if (patience > 0s)
            std::this_thread::sleep_for(kStep);
        else
            break;
    }
    return m_status;
}

void Child::terminate()
{
    for (const int number : {SIGTERM, SIGKILL}) {
        if (exitStatus())
            return;
        kill(m_pid, number);
        exitStatus(2s);
    }
}

} // namespace tracefin::record
