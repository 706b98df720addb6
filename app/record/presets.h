#pragma once

#include "options.h"

namespace tracefin::record {

struct Preset {
    std::string name;
    std::string summary;
    Strings events; // a kernel without these cannot serve the preset
    Strings extras; // recorded where the kernel has them
    Strings polls;  // sampled where the machine has them
    std::string tracer;
    bool sleepStacks = false;
    bool measuresLatency = false; // its tracer does
};

const std::vector<Preset>& presets();

Result<> applyPreset(const std::string& name, Options& options);
// For a preset that only samples files, as `--poll thermal` names it.
Result<> applyPollPreset(const std::string& name, Options& options);

} // namespace tracefin::record
