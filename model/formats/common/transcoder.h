#pragma once

// Formats without a binary layout (text, protobuf, JSON) are parsed once, into a temporary file that then
// serves as their Recording:
//
//     auto recording = std::make_shared<TranscodedRecording>(); // Or a subclass.
//     Transcoder transcoder(*recording, Transcoder::Ties::ByStream);
//     transcoder.write(pieces.size(), [&](size_t piece, EventWriter& out) {
//         out.begin(out.stream({.cpu = cpu}), out.type("sched", "sched_waking"), time, pid);
//         out.putText("comm", comm);
//         out.putSigned("pid", woken);
//     });
//     transcoder.finish(progress);
//
// Types, fields and streams come into being as they are named, and events may come in any order of time. The
// result depends on how the input is cut into pieces, but never on the number of threads.

#include "model/base/progress.h"
#include "model/formats/common/event_writer.h"
#include "model/formats/common/transcoded_recording.h"

namespace tracefin {

class Transcoder {
public:
    /// How events of equal time in different streams are ordered. Within a stream it is always as written.
    enum class Ties : uint8_t { ByStream, AsWritten };

    Transcoder(TranscodedRecording& recording, Ties ties);
    Transcoder(const Transcoder&) = delete;
    Transcoder& operator=(const Transcoder&) = delete;
    ~Transcoder();

    /// Calls `work` for each piece, on every core. Pieces count as written in the order of their numbers, and
    /// after those of earlier calls. A piece may be of any size, so a serial parser writes just one.
    void write(size_t pieces, const std::function<void(size_t piece, EventWriter&)>& work);

    /// Every stream so far lacks events just after each of these times.
    void loseEverywhere(const std::vector<Timestamp>& times);

    /// Sorts what came out of order, and fills in the recording's `schema` and `streams`. It raises
    /// `cpuCount` to cover every stream, and adds an empty stream for each CPU below that which has none.
    /// Streams are listed by CPU, instance and thread; those without a CPU come last.
    void finish(Progress& progress);

private:
    TranscodedRecording& m_recording;
    std::unique_ptr<transcode::Store> m_store;
    size_t m_pieceCount = 0;
};

} // namespace tracefin
