#pragma once

#include "output/sink.h"

namespace tracefin::record {

// A recording on its way from a board: a greeting, then a frame for each call of Sink. A frame is
// `u32 kind, u32 size, bytes`, and counts only once it is whole, so the link may break anywhere.
constexpr std::string_view kStreamGreeting = "tracefin-stream 1\n";

class StreamWriter : public Sink {
public:
    explicit StreamWriter(int fd) : m_fd(fd) {}

    Result<> begin(Machine machine) override;
    Result<> add(Chunk chunk) override;
    Result<> setTaskNames(const std::string& names) override;
    Result<> endRound() override;
    Result<> end(const Strings& statistics) override;

protected:
    Result<> sendBegin(std::string_view payload) const;
    int descriptor() const { return m_fd; }

private:
    int m_fd;
};

// What --stream writes for a viewer, as docs/live.md describes it. Its first frame is a trace.dat without
// events, so that the viewer needs no second reader of formats and symbols.
class LiveWriter : public StreamWriter {
public:
    using StreamWriter::StreamWriter;

    Result<> begin(Machine machine) override;
};

// Replays the frames into a sink.
class StreamReader {
public:
    explicit StreamReader(Sink& sink) : m_sink(sink) {}

    Result<> feed(std::string_view bytes);
    bool begun() const { return m_cpuCount > 0; }
    bool ended() const { return m_ended; }

private:
    Result<> replay(uint32_t kind, std::string_view payload);
    Result<> replayBegin(std::string_view payload);
    Result<> replayChunk(std::string_view payload);
    Result<> replayEnd(std::string_view payload);

    Sink& m_sink;
    std::string m_pending;
    uint32_t m_cpuCount = 0;
    uint32_t m_pageSize = 0;
    bool m_ended = false;
};

} // namespace tracefin::record
