#pragma once

#include "base/files.h"
#include "options.h"

#include <thread>

namespace tracefin::record {

// Samples files, and writes each value into the trace as a marker "C|pid|name|value". The kernel stamps it
// with the trace's own clock, and other viewers know the form as a counter too.
class Poller {
public:
    explicit Poller(Reporter& reporter) : m_reporter(reporter) {}

    // Finds the files. It is an error if a path that the user gave has no number; a preset only warns.
    Result<> add(const std::vector<PollRequest>& requests);
    size_t counterCount() const { return m_counterCount; }

    // The markers for one sample of everything.
    Strings sample();
    // Samples now and then on a thread of its own, since a slow driver must not hold up anything else.
    void start(Fd marker, Duration interval);
    void stop() { m_thread = {}; }

private:
    struct Source {
        std::string name;
        std::string path;
        Strings keys; // none means all
        bool missing = false;
    };

    Result<> add(const PollRequest& request);
    Result<> add(Source source);
    Result<Strings> markersOf(const Source& source) const;
    void writeSample();

    Reporter& m_reporter;
    std::vector<Source> m_sources;
    size_t m_counterCount = 0;
    Fd m_marker;
    bool m_markerFailed = false;
    std::jthread m_thread;
};

} // namespace tracefin::record
