#pragma once

// The events of interrupts, softirqs, x86 vectors, IPIs and NMIs, as the analysis gets them.

#include "model/base/interner.h"
#include "model/plugin/notes.h"
#include "plugins/irq/interrupts.h"

namespace tracefin::irq {

/// Note::kind. Its detail is the Kind of handler.
enum Role : uint8_t {
    Loss = kWholeEvent,
    // These have a Handler.
    Entry,
    Exit,
    Raise,
    /// Reported once, when it is over; the key is how long it took.
    Whole,
    /// Has a Switch.
    Switched,
};

struct Handler {
    /// What an exit has in common with its entry.
    int64_t key = 0;
    /// In the Decoder's sources. An exit has none.
    uint32_t source = 0;
};
struct Switch {
    Pid previous{};
    Pid next{};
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
    };
    using Identity = std::tuple<Kind, std::optional<int64_t>, std::string>;

    void subscribe(const EventType& type);

    const Recording& m_recording;
    std::map<TypeId, Layout> m_layouts;
    Interner<Identity> m_sources;
};

} // namespace tracefin::irq
