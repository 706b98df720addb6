#pragma once

// For analyses of events that come by the million. A plain Analysis reads its events on one core, long after
// another core has unpacked them, and so misses the cache at each. A NoteAnalysis works in two steps instead:
//
//   1. On the core that has just decoded a chunk, a NoteTaker copies the few fields that matter into a Note.
//      This runs on every core, in no order, so it must keep no state that depends on earlier events.
//   2. On one core at a time, `follow` gets the notes in the order that was asked for, and keeps the state.
//
// Notes are all that passes between cores, and the chunk's buffer can be used again at once.

#include "model/base/cpu_hints.h"
#include "model/plugin/plugin.h"

namespace tracefin {

/// What an analysis keeps of an event until its turn comes.
struct Note {
    Timestamp time;
    StreamId stream{};
    uint16_t tie = 0;
    TypeId type{};
    // The rest is the analysis's own.
    uint8_t kind = 0;
    uint8_t detail = 0;
    alignas(8) std::array<std::byte, 16> body;

    void headFrom(const Event& event)
    {
        time = event.time;
        stream = event.stream;
        tie = event.tie;
        type = event.type;
    }
    template <typename Body>
    void write(uint8_t bodyKind, const Body& from)
    {
        static_assert(sizeof(Body) <= sizeof body && std::is_trivially_copyable_v<Body>);
        kind = bodyKind;
        // Not memcpy, which would put the body together on the stack, and stall on reading that back.
        new (body.data()) Body(from);
    }
    template <typename Body>
    Body as() const
    {
        Body into;
        std::memcpy(static_cast<void*>(&into), body.data(), sizeof into);
        return into;
    }
};
static_assert(sizeof(Note) == 32);

/// The kind of a note that just points to its event. Gaps come so, with the type kGapType.
constexpr uint8_t kWholeEvent = 0;

inline const Event& eventOf(const Note& note)
{
    return *note.as<const Event*>();
}

/// The events of one chunk that an analysis wants, in their order, each with its blank note.
struct NoteBatch {
    std::span<const Event* const> events;
    Note* notes = nullptr;
    bool* keepsEvents = nullptr;

    /// Calls `fill(event, note)` for each.
    template <typename Fill>
    void forEach(const Fill& fill) const
    {
        Note* note = notes;
        for (const Event* event : events) {
            // Another core had these notes last.
            prefetchForWriting(note + 16);
            note->headFrom(*event);
            fill(*event, *note++);
        }
    }

    /// For events that do not fit in a note. Their chunk then has to be kept, which costs more.
    void keepWhole(const Event& event, Note& note) const
    {
        *keepsEvents = true;
        note.write(kWholeEvent, &event);
    }
};
/// Its name in version 1 of the plugin API.
using Dictation = NoteBatch;

/// A Field decides for each event how to read it. In a payload of at least this size, the low `size` bytes of
/// the number can be loaded straight from its offset instead. No payload is long enough if the field is odd.
inline uint32_t plainEnd(const Field& field, uint32_t size)
{
    const bool isPlain = field.kind == Field::Kind::Integer && !field.bigEndian && field.size >= size;
    return isPlain ? field.offset + field.size : UINT32_MAX;
}

/// Each core has its own. It sees the chunks in no order, so a note must depend on its event alone.
class NoteTaker {
public:
    virtual ~NoteTaker() = default;
    virtual void take(const NoteBatch& batch) = 0;
};

class NoteAnalysis : public Analysis {
public:
    /// On any thread, at any time before `finish`.
    virtual std::unique_ptr<NoteTaker> makeNoteTaker() = 0;
    /// In place of `consume`. Runs beside the note takers.
    virtual void follow(std::span<const Note> notes) = 0;

    /// These two are called only with cores to spare, and from then on `follow` may leave work for later.
    /// This one takes what has gathered, while nothing else runs.
    virtual void setAside() {}
    /// Does that work, beside the next calls of `follow`.
    virtual void catchUp() {}
};

} // namespace tracefin
