#pragma once

#include "model/formats/common/event_writer.h"
#include "model/formats/perfdata/stack_builder.h"

namespace tracefin::perfdata {

/// What a piece tells, besides its events.
struct PieceTotals {
    int64_t sampleCount = 0;
    int64_t damagedRecords = 0;
    /// Tracepoints whose format the file lacks.
    int64_t undescribedCount = 0;
    /// What the kernel reported as it happened, and what perf summed up at the end.
    int64_t lostInGaps = 0;
    int64_t lostInAll = 0;
    bool hasPreemptions = false;
    bool hasSwitches = false;
    Timestamp latest = kMinTime;
    /// By thread.
    std::unordered_map<Pid, Pid> processes;
};

/// Writes the events of one piece.
class PieceReader {
public:
    PieceReader(const Survey& survey, StackBuilder& stacks, EventWriter& out);

    PieceTotals read(const Piece& piece);

private:
    struct Type {
        TypeKey key{};
        /// Of a tracepoint.
        const EventType* format = nullptr;
    };

    void take(const Record& record);
    void takeSample(const Record& record);
    void takeSwitch(const Record& record);
    void takeLoss(const Record& record);
    void writeSample(const Attribute& attribute, uint64_t period, uint32_t stack);
    void writeTracepoint(const Type& type, uint32_t stack);
    void begin(const Origin& origin, TypeKey type, uint8_t flags = 0, uint8_t preemptCount = 0);
    const Type& typeOf(const Attribute& attribute);
    StreamKey streamOf(std::optional<Cpu> cpu);

    const Survey& m_survey;
    const Attributes& m_attributes;
    StackBuilder& m_stacks;
    EventWriter& m_out;
    PieceTotals m_totals;
    CounterTotals m_counters;
    Pid m_lastThread{-1};
    Sample m_sample;
    /// By attribute, and by CPU plus one.
    std::vector<std::optional<Type>> m_types;
    std::vector<std::optional<StreamKey>> m_streams;
};

} // namespace tracefin::perfdata
