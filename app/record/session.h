#pragma once

#include "base/files.h"
#include "options.h"
#include "output/sink.h"

namespace tracefin::record {

// Records this machine into `sink` until a signal, or whatever the options name, ends it.
Result<> recordHere(const Options& options, const Fd& signals, Sink& sink, Reporter& reporter);

} // namespace tracefin::record
