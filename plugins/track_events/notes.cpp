#include "plugins/track_events/notes.h"

#include <unordered_map>

namespace tracefin::trackevent {

class Decoders::Taker final : public NoteTaker {
public:
    explicit Taker(Decoders& decoders) : m_decoders(decoders) {}

    void take(const NoteBatch& batch) override
    {
        batch.forEach([&](const Event& event, Note& note) {
            const Decoder& decoder = m_decoders[event.type];
            const Phase phase = decoder.phase;
            const bool isSlice = phase == Phase::Begin || phase == Phase::End || phase == Phase::Complete ||
                                 phase == Phase::Instant;
            if (!isSlice || decoder.id.isIn(event) || decoder.series.isIn(event) ||
                decoder.flows.isIn(event) || decoder.endedFlows.isIn(event))
                return batch.keepWhole(event, note);
            const uint32_t name = phase == Phase::End ? 0 : keyOf(decoder.name.text(event));
            note.write(PlainSlice::kKind, PlainSlice{event.pid, name, decoder.duration.integer(event, -1)});
            note.detail = raw(phase);
        });
    }

private:
    uint32_t keyOf(std::string_view name)
    {
        if (const auto found = m_keys.find(name); found != m_keys.end())
            return found->second;
        const uint32_t key = m_decoders.m_names.idOf(std::string(name));
        return m_keys[m_decoders.name(key)] = key;
    }

    Decoders& m_decoders;
    /// The names are the interner's.
    std::unordered_map<std::string_view, uint32_t> m_keys;
};

Decoders::Decoders(const Recording& recording)
{
    for (const EventType* type : recording.schema.types()) {
        const auto name = std::ranges::find(kTypeNames, type->name());
        if (type->system() != kSystem || name == kTypeNames.end())
            continue;
        m_types.push_back(type->id());
        m_decoders.resize(std::max(m_decoders.size(), slot(type->id()) + 1));
        m_decoders[slot(type->id())] = {static_cast<Phase>(name - kTypeNames.begin()),
                                        type->field("name"),
                                        type->field("duration_ns"),
                                        type->field("id"),
                                        type->field("track"),
                                        type->field("of_thread"),
                                        type->field("value"),
                                        type->field("unit"),
                                        type->field("series"),
                                        type->field("flows"),
                                        type->field("ended_flows"),
                                        type->field("binds_to_next")};
    }
}

std::unique_ptr<NoteTaker> Decoders::makeNoteTaker()
{
    return std::make_unique<Taker>(*this);
}

} // namespace tracefin::trackevent
