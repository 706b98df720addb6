#pragma once

// For analyses of events that come by the million. A plain Analysis reads its events on one core, long after
// another core has unpacked them. These have each event boiled down to a note at once, on every core.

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
        std::memcpy(body.data(), &from, sizeof from);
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

/// Asks for a note that is soon to be written, and that another core had last. It need not exist.
inline void claim(const Note* note)
{
#ifdef __x86_64__
    // The builtin only asks to read, unless the whole build assumes newer processors. Older ones ignore this.
    asm volatile("prefetchw (%0)" : : "r"(note));
#else
    __builtin_prefetch(note, 1);
#endif
}

/// The kind of a note that just points to its event. Gaps come so, with the type kGapType.
constexpr uint8_t kWholeEvent = 0;

inline const Event& eventOf(const Note& note)
{
    return *note.as<const Event*>();
}

/// The events of one type in one chunk, each with its blank note. Going type by type spares a mispredicted
/// branch for nearly every event.
struct Dictation {
    TypeId type{};
    const Event* events = nullptr;
    std::span<const uint32_t> positions;
    /// Of their payloads.
    uint32_t smallestSize = 0;
    /// By position: which note is the event's.
    const uint32_t* ranks = nullptr;
    Note* notes = nullptr;
    bool* keepsEvents = nullptr;

    /// Calls `fill(event, note)` for each. There is at least one.
    template <typename Fill>
    void forEach(const Fill& fill) const
    {
        // A copy, which no store to a note can change.
        const Dictation own = *this;
        for (const uint32_t position : own.positions) {
            const Event& event = own.events[position];
            Note& note = own.notes[own.ranks[position]];
            note.headFrom(event);
            fill(event, note);
        }
    }

    /// For events that do not boil down. Their chunk then has to be kept, which costs more.
    void keepWhole(const Event& event, Note& note) const
    {
        *keepsEvents = true;
        note.write(kWholeEvent, &event);
    }
    void keepWhole() const
    {
        forEach([this](const Event& event, Note& note) { keepWhole(event, note); });
    }
};

/// Each core has its own. It sees the chunks in no order, so a note must depend on its event alone.
class NoteTaker {
public:
    virtual ~NoteTaker() = default;
    virtual void take(const Dictation& dictation) = 0;
    /// Offered a chunk that has only wanted types. If it can treat them all alike, it fills in a note for
    /// each event, in their order, and returns true.
    virtual bool takeAll(std::span<const TypeId> /*types*/, std::span<const Event> /*events*/,
                         uint32_t /*smallestSize*/, Note* /*notes*/)
    {
        return false;
    }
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
