#include "base/signals.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace tracefin::record {
namespace {

bool isIgnored(int number)
{
    struct sigaction action = {};
    return sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

} // namespace

Result<Fd> catchSignals()
{
    sigset_t caught;
    sigemptyset(&caught);
    for (const int number : {SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGCHLD})
        sigaddset(&caught, number);
    if (!isIgnored(SIGHUP)) // as it is under nohup
        sigaddset(&caught, SIGHUP);
    sigprocmask(SIG_BLOCK, &caught, nullptr);

    // The write that raises one of these also fails, and is reported there.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);

    Fd signals(signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK));
    if (!signals)
        return fail("cannot catch signals: {}", errnoText());
    return signals;
}

bool takeStopSignal(const Fd& signals)
{
    bool stop = false;
    signalfd_siginfo info{};
    while (read(signals.get(), &info, sizeof info) > 0)
        stop |= info.ssi_signo != SIGCHLD;
    return stop;
}

bool takeEndOfInput()
{
    std::array<char, 256> ignored;
    return read(STDIN_FILENO, ignored.data(), ignored.size()) <= 0;
}

void releaseSignals()
{
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
}

} // namespace tracefin::record
