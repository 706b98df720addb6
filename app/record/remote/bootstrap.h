#pragma once

#include "options.h"

namespace tracefin::record {

// How the recorder gets onto a board, in one ssh connection so that a password is asked for once:
//
//     board:   "tracefin-machine aarch64\n"
//     desktop: the size of the recorder for that machine, a newline, and the recorder
//     board:   keeps it in memory, runs it with --serve, and so sends the stream
//     desktop: closes its side, to stop the recording
constexpr std::string_view kMachineLabel = "tracefin-machine ";

// The ssh command that starts this exchange. The board's recorder gets `arguments`, word for word.
Strings sshCommand(const Options& options, const Strings& arguments);

// The recorder to send to a machine of which `uname -m` says this.
Result<std::string> findRecorder(const std::string& machine);

std::string shellQuoted(std::string_view word);

} // namespace tracefin::record
