#pragma once

#include "model/base/file.h"

#include <vector>

namespace tracefin::live {

/// A running `tracefin-record --stream`. It ends, and puts tracing back, when its standard input closes; so
/// it also does that if this program is killed.
class RecorderProcess {
public:
    /// `command` is the program with its flags, perhaps behind pkexec. Without the terminal, ssh and pkexec
    /// ask for passwords on the desktop. Throws Failure.
    RecorderProcess(std::vector<std::string> command, bool keepsTerminal);
    RecorderProcess(const RecorderProcess&) = delete;
    RecorderProcess& operator=(const RecorderProcess&) = delete;
    /// Waits a few seconds for it to end.
    ~RecorderProcess();

    const std::shared_ptr<File>& stream() const { return m_stream; }
    /// Negative once it has nothing more to say.
    int messageDescriptor() const { return m_messages ? m_messages->descriptor() : -1; }
    /// Call it when that is readable. Returns what the recorder, ssh or the command said, but for errors.
    std::vector<std::string> readMessages();

    void askToStop();
    /// For one that waits for a password, or for a board that has gone.
    void insist() const;
    /// After the end of its stream. Empty if all went well.
    std::string awaitFailure();

private:
    bool hasEnded();

    int m_pid = -1;
    int m_status = 0;
    std::shared_ptr<File> m_input;
    std::shared_ptr<File> m_stream;
    std::shared_ptr<File> m_messages;
    std::string m_unread;
    std::string m_error;
};

/// The recorder beside this program, or the one that $TRACEFIN_RECORDER names.
std::string recorderPath();

} // namespace tracefin::live
