#pragma once

#include "base/reporter.h"
#include "base/result.h"

namespace tracefin::record {

struct EventRequest {
    std::string pattern;
    std::string filter;
    bool ofPreset = false;
    bool optional = false; // only some kernels have it
};

struct PollRequest {
    std::string source; // [NAME=]PATH[#KEY,...]
    std::string preset; // that asked for it, if one did
};

// What to record, with the presets already spelled out.
struct Options {
    std::vector<EventRequest> events;
    bool sleepStacks = false;
    std::string tracer;
    Strings functions;
    Strings excludedFunctions;
    Strings graphFunctions;
    unsigned graphDepth = 0;
    std::vector<int> pids;
    bool onlyCommand = false;
    bool followChildren = false;
    std::string clock;
    uint64_t bufferKb = 0;

    std::vector<PollRequest> polls;
    Duration pollInterval = std::chrono::milliseconds(100);

    Strings command;
    std::optional<Duration> duration;
    std::optional<Duration> latency;
    bool stopsOnSample = false; // the latency is what the tracer measures
    Strings tasks;
    bool stopOnEndOfInput = false;

    std::string output = "trace.dat";
    std::optional<uint64_t> cpuLimit; // bytes
    bool stream = false;              // to standard output, for a live view
    ProgressStyle progress = ProgressStyle::Text;
    bool list = false;
    bool json = false;
    std::string tracefs;

    std::string host;
    Strings sshOptions;
    std::string recorder;
    bool serve = false; // the board's side of --host

    std::string reply; // to --help or --version; nothing is recorded
};

Result<Options> parseOptions(const Strings& arguments);

// The name that --progress has for a style.
std::string nameOf(ProgressStyle style);

} // namespace tracefin::record
