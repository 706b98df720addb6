#pragma once

#include "model/plugin/notes.h"

namespace tracefin {

/// Notes of one stream, in time order.
struct NoteRun {
    StreamId stream{};
    std::span<const Note> notes;
};

/// Hands `take` the notes of all runs in batches, ordered by time, tie and stream.
/// The runs come by stream, those of one stream in order, and none is empty.
void merge(std::vector<NoteRun> runs, const std::function<void(std::span<const Note>)>& take);

} // namespace tracefin
