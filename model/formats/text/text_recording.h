#pragma once

#include "model/formats/common/transcoded_recording.h"

namespace tracefin {

/// A line that is neither an event, nor blank, nor a comment or notice of the tool that wrote the trace.
struct StrayLine {
    enum class Reason : uint8_t { NoEvent, Damaged, Cut, TooLong };

    /// From 1.
    int64_t number = 0;
    Reason reason = Reason::NoEvent;
    /// Its beginning, if it is long.
    std::string text;
    /// Of the event before it.
    std::optional<Timestamp> time;
};

class TextRecording final : public TranscodedRecording {
public:
    static constexpr size_t kMostStrayLinesKept = 1000;

    /// The line's own text, and below it the frames of a stack trace.
    void print(const Event& event, std::string& out) const override;
    void save(CacheWriter& writer) const;
    void load(const Input& input);

    /// The first ones.
    std::vector<StrayLine> strayLines;
    int64_t strayLineCount = 0;
};

} // namespace tracefin
