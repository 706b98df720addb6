#include "model/rules/span_notes.h"

namespace tracefin::rules {
namespace {

class SpanTaker final : public NoteTaker {
public:
    SpanTaker(const Binding& binding, Openings& openings) : m_binding(binding), m_openings(openings) {}

    void take(const Dictation& dictation) override
    {
        dictation.forEach([&](const Event& event, Note& note) {
            const BoundType& type = m_binding[event.type];
            const BoundTrigger* end = type.endFor(event);
            const BoundTrigger* start = type.startFor(event);
            if (!start)
                return note.write(end ? Edge::End : Edge::Neither, Edge{end ? end->keyOf(event) : 0});
            const Edge edge{start->keyOf(event), openingOf(*start, event)};
            if (edge.opening == kTooMany || (end && end->keyOf(event) != edge.key))
                return dictation.keepWhole(event, note);
            note.write(end ? Edge::EndAndStart : Edge::Start, edge);
        });
    }

private:
    /// A label may hold an address, and so never recur.
    static constexpr size_t kMostOpenings = 1 << 16;
    static constexpr uint32_t kTooMany = UINT32_MAX;

    uint32_t openingOf(const BoundTrigger& trigger, const Event& event)
    {
        const auto pid = static_cast<Pid>(trigger.subject->identity(event));
        const uint64_t identity = mixed(trigger.track->identity(event) + 3 * trigger.label->identity(event),
                                        slot(event.stream) << 32 | static_cast<uint32_t>(pid));
        if (const auto known = m_known.find(identity); known != m_known.end()) [[likely]]
            return known->second;
        if (m_known.size() == kMostOpenings)
            return kTooMany;
        return m_known[identity] = m_openings.idOf({trigger.track->text(event), trigger.label->text(event),
                                                    pid, m_binding.cpuOf(event.stream)});
    }

    const Binding& m_binding;
    Openings& m_openings;
    tsl::robin_map<uint64_t, uint32_t> m_known;
};

} // namespace

std::unique_ptr<NoteTaker> makeSpanTaker(const Binding& binding, Openings& openings)
{
    return std::make_unique<SpanTaker>(binding, openings);
}

} // namespace tracefin::rules
