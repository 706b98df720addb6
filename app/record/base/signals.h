#pragma once

#include "base/files.h"

namespace tracefin::record {

// Turns the signals that would end the program into input, so that every exit runs the destructors that put
// tracing back. Call it before any thread starts. The descriptor also wakes its reader when a child ends.
Result<Fd> catchSignals();

// Consumes the pending signals, and says whether one of them asks the program to stop.
bool takeStopSignal(const Fd& signals);

// Consumes what is waiting on standard input, and says whether that has ended.
bool takeEndOfInput();

// Undoes catchSignals() in a child that is about to exec.
void releaseSignals();

} // namespace tracefin::record
