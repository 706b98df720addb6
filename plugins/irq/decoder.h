#pragma once

#include "model/kernel/softirq.h"
#include "model/store/recording.h"
#include "plugins/shared/interrupts.h"

namespace tracefin::irq {

enum class Role : uint8_t {
    Entry,
    Exit,
    Raise,
    /// Reported once, when it is over; the key is how long it took.
    Whole,
    /// The key is the pid that runs next.
    Switch,
};

/// How to read the events of one type.
struct Layout {
    Role role = Role::Entry;
    Kind kind = Kind::Irq;
    /// Of an entry.
    TypeId exitType = kGapType;
    /// Payloads of at least this size have their key at a plain offset.
    uint32_t usualSize = UINT32_MAX;
    uint32_t keyAt = 0;
    /// An x86 vector has an event type to itself, so its key is not in the event.
    int32_t vectorKey = 0;
    const Field* number = nullptr;
    const Field* text = nullptr;

    /// What an exit has in common with its entry.
    int32_t keyOf(const Event& event) const
    {
        if (kind == Kind::Vector)
            return vectorKey;
        return event.size >= usualSize ? load<int32_t>(event.payload + keyAt)
                                       : static_cast<int32_t>(number->integer(event));
    }
};

/// Knows this recording's events of interrupts, softirqs, x86 vectors, IPIs and NMIs.
class Decoder {
public:
    struct Identity {
        Kind kind = Kind::Irq;
        std::optional<int64_t> number;
        /// Valid as long as the event.
        std::string_view name;
    };

    explicit Decoder(const Recording& recording);

    const std::vector<TypeId>& types() const { return m_types; }
    /// That of sched_switch, if there is one.
    std::optional<TypeId> switchType() const { return m_switchType; }
    /// By type. A gap has none.
    std::span<const Layout> layouts() const { return m_layouts; }
    /// Of an entry, a raise or a whole.
    Identity identify(const Event& event) const;

    /// The keys of the vectors follow those of the known softirqs. Such a key alone tells the source.
    size_t tellingKeyCount() const { return kSoftirqNames.size() + m_vectors.size(); }
    static bool tellsSource(Kind kind, int32_t key)
    {
        return (kind == Kind::Vector) | ((kind == Kind::Softirq) & (slot(key) < kSoftirqNames.size()));
    }

private:
    void subscribe(const EventType& type);
    void addLayout(TypeId type, Layout layout);

    const Recording& m_recording;
    std::vector<TypeId> m_types;
    std::optional<TypeId> m_switchType;
    std::vector<Layout> m_layouts;
    std::vector<std::string> m_vectors;
};

} // namespace tracefin::irq
