#pragma once

#include "model/base/progress.h"
#include "model/kernel/kernel_recording.h"
#include "model/symbols/symbol_sources.h"

namespace tracefin {

/// The text of the kallsyms that the user named, which may be compressed; empty if none was. Throws Failure.
std::string givenKallsyms(const SymbolSources& sources, Progress& progress);
/// For a recording that has its own, unless that was read without privilege or left out.
void preferGivenKallsyms(KernelRecording& recording, const SymbolSources& sources, Progress& progress);

} // namespace tracefin
