#pragma once

#include "model/formats/common/event_writer.h"
#include "model/formats/text/known_events.h"
#include "model/formats/text/line_head.h"
#include "model/formats/text/line_reader.h"
#include "model/formats/text/text_recording.h"

#include <array>
#include <set>

namespace tracefin::text {

/// What a stretch of the file tells, besides its events. Neighbours are written by different cores, so they
/// share no cache line.
struct alignas(128) ParseStats {
    int64_t lineCount = 0;
    int64_t eventCount = 0;
    std::vector<StrayLine> strayLines;
    int64_t strayLineCount = 0;
    int64_t longLineCount = 0;
    bool lastLineIsCut = false;
    /// Events that lack fields, and the line of the first.
    int64_t damagedCount = 0;
    int64_t firstDamagedLine = 0;
    /// Places where the text says that lines are missing, the line of the first, and how many it counts.
    int64_t omissionCount = 0;
    int64_t firstOmissionLine = 0;
    int64_t omittedLineCount = 0;
    /// Of the event before each piece's last omission. CPUs with no later event in that piece need it.
    std::vector<Timestamp> lastOmissions;
    bool kernelLostEvents = false;
    bool exceedsCpuLimit = false;
    std::unordered_map<Pid, RecordedTask> tasks;
    std::set<std::string> warnings;
    /// By LineHead::Clock.
    std::array<bool, 4> hasClock{};
    bool hasStateLetters = false;

    // From the header.
    std::string tracer;
    std::string kernel;
    std::vector<Fact> facts;
    int32_t cpuCount = 0;
    bool isReport = false;
    int64_t overwritten = 0;
    /// Of the first event after a header that says so.
    std::optional<Cpu> firstOverwrittenCpu;

    void recordTask(Pid pid, Text name, std::optional<Pid> process);
    void append(ParseStats&& later);
};

/// Where the parser of a stretch of the file puts what it finds.
class Piece {
public:
    /// A type of event, and how this piece's lines have spelt it so far.
    struct Type {
        TypeKey key;
        const KnownEvent* known = nullptr;
        bool hasMatchedPattern = false;
        std::optional<size_t> fewestFields;
    };

    Piece(EventWriter& writer, ParseStats& parseStats) : out(writer), stats(parseStats) {}

    /// Makes `line` the one that the other functions speak of.
    void enter(const Line& line);
    const Line& line() const { return *m_line; }

    /// An empty system is looked up. The name must not be empty.
    Type& type(Text system, Text name);
    /// Starts an event. `info` is part of the current line.
    void write(const LineHead& head, const Type& type, const Fields& fields, Text info);
    /// The first and the last step of that.
    void begin(const LineHead& head, TypeKey type);
    void putInfo(Text info);
    void lose(Text instance, std::optional<Cpu> cpu, std::optional<int64_t> count);
    /// The same where the text is at fault: what followed this line on its CPU is not known.
    void loseAfter(const LineHead& head);
    /// Lines of any CPU are missing here.
    void recordOmission(std::optional<int64_t> count);
    /// After the last line.
    void finish(bool eventFollows);
    std::optional<Timestamp> lastTime() const { return m_lastTime; }

    void skipLine(StrayLine::Reason reason);
    /// For a line that starts like an event, but stops too soon.
    void skipShortLine(const LineHead& head);
    void recordDamagedEvent();

    EventWriter& out;
    ParseStats& stats;

private:
    StreamKey stream(Text instance, std::optional<Cpu> cpu);
    void recordTask(const LineHead& head);
    void passOmissions(StreamKey stream);

    const Line* m_line = nullptr;
    std::optional<Timestamp> m_lastTime;
    StreamKey m_lastStream{};
    /// The omissions that follow an event: how many there were, and how many each stream has passed.
    int64_t m_omissions = 0;
    std::vector<int64_t> m_omissionsPassed;
    /// Until an event follows: the time before them, and the lines that they count.
    std::optional<Timestamp> m_openOmission;
    std::optional<int64_t> m_omittedLines;
    std::map<std::string, Type, std::less<>> m_types;
    std::string m_qualifiedName;
    /// Of the top instance, by CPU.
    std::vector<std::optional<StreamKey>> m_streams;
    /// These keep nearly every line away from the maps.
    std::array<std::pair<const std::string, Type>*, 1024> m_recentTypes{};
    std::array<const std::pair<const Pid, RecordedTask>*, 256> m_recentTasks{};
};

} // namespace tracefin::text
