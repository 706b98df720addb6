#pragma once

#include "model/formats/perfdata/records.h"
#include "model/symbols/unwind.h"

namespace tracefin::perfdata {

/// Whether the registers of this machine, as `uname -m` calls it, are known.
bool canUnwind(std::string_view machine);

/// Where the sampled thread stood in user space. Empty unless the sample has its registers and its stack.
std::optional<symbols::MachineState> userStateOf(const Sample& sample, std::string_view machine,
                                                 bool bigEndian);

} // namespace tracefin::perfdata
