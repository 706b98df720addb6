#pragma once

// The events of interrupts, softirqs, x86 vectors, IPIs and NMIs, as the analysis gets them.

#include "model/base/interner.h"
#include "model/plugin/notes.h"
#include "plugins/irq/interrupts.h"

namespace tracefin::irq {

/// Note::kind. Its detail is the Kind of handler.
enum Role : uint8_t {
    Loss = kWholeEvent,
    Entry,
    Exit,
    Raise,
    /// Reported once, when it is over; the key is how long it took.
    Whole,
    /// The key is the pid that runs next.
    Switched,
};

/// The body of every note.
struct Handler {
    /// What an exit has in common with its entry.
    int32_t key = 0;
    /// In the Decoder's sources. Only entries, raises and wholes have one.
    uint32_t source = 0;
    Pid interrupted{};
};

/// Knows this recording's interrupt events, and makes notes of them.
class Decoder {
public:
    explicit Decoder(const Recording& recording);

    std::vector<TypeId> types() const;
    /// It must not outlive the decoder.
    std::unique_ptr<NoteTaker> makeNoteTaker();
    Source source(uint32_t id) const;

private:
    class Taker;
    struct Layout {
        Role role = Entry;
        Kind kind = Kind::Irq;
        const Field* number = nullptr;
        const Field* text = nullptr;
        /// An x86 vector has an event type to itself, and is its own key.
        uint32_t vectorSource = 0;

        // Nearly all events are read by these alone: their key is their source, if they need one.
        uint32_t usualSize = UINT32_MAX;
        uint32_t numberAt = 0;
        uint32_t numberMask = 0;
        uint32_t largestUsualKey = UINT32_MAX;
    };
    using Identity = std::tuple<Kind, std::optional<int64_t>, std::string>;

    void subscribe(const EventType& type);
    void addLayout(TypeId type, Layout layout);

    const Recording& m_recording;
    /// By type. Those without a number field are not wanted.
    std::vector<Layout> m_layouts;
    Interner<Identity> m_sources;
};

} // namespace tracefin::irq
