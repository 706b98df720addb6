#pragma once

// The parts of the benchmark's own program. They print "name value" lines for scripts/bench.

#include <set>
#include <string>

namespace tracefin::bench {

/// Opens a trace in the real window, and times that and the named parts. Without a path it only shows the
/// welcome page.
int timeWindow(const std::string& path, const std::set<std::string>& parts);
/// Writes a recording to standard output as the recorder's stream, over and over, in real time.
int replay(const std::string& path, double eventsPerSecond, double seconds);
/// Follows that on standard input.
int timeLiveWindow();
/// How much of a load could not run beside the rest, however many cores there were.
int measureSerialShare(const std::string& path);
/// Writes a trace that is unlike the usual one: "busy-cpu", "short-lives" or "silence".
int makeSkewedTrace(const std::string& kind, const std::string& path);

} // namespace tracefin::bench
