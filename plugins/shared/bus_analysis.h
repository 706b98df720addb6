#pragma once

#include "model/plugin/plugin.h"

namespace tracefin::bus {

/// An analysis that follows a few types of events in time order. A `Layout` is made from a `type` and its
/// `role`, and holds the fields that the analysis reads.
template <typename Layout>
class EventFollower : public Analysis {
public:
    explicit EventFollower(const Recording& recording) : m_recording(recording) {}

    Subscription subscription() const final
    {
        Subscription wanted;
        for (const Layout& layout : m_layouts)
            wanted.types.push_back(layout.type.id());
        return wanted;
    }

    void consume(std::span<const Event* const> events) final
    {
        for (const Event* event : events) {
            if (event->type == kGapType)
                m_lostUntil = std::max(m_lostUntil, gapOf(*event).range.end);
            else
                follow(*event, *std::ranges::find(m_layouts, event->type,
                                                  [](const Layout& each) { return each.type.id(); }));
        }
    }

protected:
    /// Does nothing if the recording lacks the type.
    void want(std::string_view name, decltype(Layout::role) role)
    {
        if (const EventType* type = m_recording.schema.find(name))
            m_layouts.push_back({*type, role});
    }
    virtual void follow(const Event& event, const Layout& layout) = 0;

    std::optional<Cpu> cpuOf(const Event& event) const { return m_recording.streams[slot(event.stream)].cpu; }
    /// When the latest loss of events ends, on any CPU.
    Timestamp lostUntil() const { return m_lostUntil; }

private:
    const Recording& m_recording;
    std::vector<Layout> m_layouts;
    Timestamp m_lostUntil = kMinTime;
};

} // namespace tracefin::bus
