#pragma once

#include "model/formats/perfetto/survey.h"

namespace tracefin::perfetto {

/// Writes the track events of one piece.
class TrackReader {
public:
    explicit TrackReader(trackevent::TrackWriter& out) : m_out(out) {}

    /// Without a time, it only keeps the sequence's counters in step.
    void read(Text message, std::optional<Timestamp> time, const PacketContext& context);

private:
    void take(const WireField& field, const PacketContext& context);
    void addCategory(Text category);
    void takeSamples(uint64_t uuid, const PacketContext& context);
    void takeLegacy(const PacketContext& context);
    void takeLegacyCounters(const PacketContext& context);

    trackevent::TrackWriter& m_out;

    // Of the event at hand.
    trackevent::TrackEvent m_event;
    std::optional<uint64_t> m_track;
    Text m_legacy;
    std::vector<Text> m_annotations;
    Samples m_samples;
    std::string m_name;
    std::string m_category;
    std::string m_series;
    std::string m_args;
    std::vector<uint64_t> m_flows;
    std::vector<uint64_t> m_endedFlows;
};

} // namespace tracefin::perfetto
