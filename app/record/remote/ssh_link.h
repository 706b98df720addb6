#pragma once

#include "base/child.h"
#include "options.h"

namespace tracefin::record {

// The recorder at work on another machine, at the far end of the user's own ssh. What it has to say comes
// out on this program's standard error.
class SshLink {
public:
    using Consumer = std::function<Result<>(std::string_view)>;

    SshLink(const Options& options, const Fd& signals) : m_options(options), m_signals(signals) {}

    // Runs the recorder with `arguments`, and feeds its output to `consume` until it ends. A first request to
    // stop is passed on, and the rest of the output awaited; a second breaks the link.
    // Returns the recorder's exit status, or kLinkFailed.
    Result<int> run(const Strings& arguments, const Consumer& consume);

    static constexpr int kLinkFailed = 255;

private:
    enum class Stage { AwaitingMachine, AwaitingGreeting, Streaming };

    Result<> connect(const Strings& arguments);
    Result<> exchange(const Consumer& consume);
    Result<> receive(std::string_view bytes, const Consumer& consume);
    Result<> queueRecorder(const std::string& machine);
    void send();
    Result<> stop();

    const Options& m_options;
    const Fd& m_signals;
    std::unique_ptr<Child> m_ssh;
    Fd m_toBoard;
    Fd m_fromBoard;
    Stage m_stage = Stage::AwaitingMachine;
    std::chrono::steady_clock::time_point m_stopAsked;
    std::string m_unsent;
    std::string m_preamble;
};

} // namespace tracefin::record
