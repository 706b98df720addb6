#pragma once

#include "model/base/interner.h"
#include "model/formats/common/track_event.h"
#include "model/plugin/notes.h"

namespace tracefin::trackevent {

/// The fields of one type of track event.
struct Decoder {
    Phase phase = Phase::Other;
    Field name, duration, id, track, ofThread, value, unit, series, flows, endedFlows, bindsToNext;
};

/// The note of a thread's begin, end, complete event or instant that has no flows or counters, as most do.
/// Its detail is the phase. All other events stay whole.
struct PlainSlice {
    static constexpr uint8_t kKind = kWholeEvent + 1;

    Pid pid{};
    /// For Decoders::name.
    uint32_t name = 0;
    /// -1 if it has none.
    int64_t duration = -1;
};

class Decoders {
public:
    explicit Decoders(const Recording& recording);

    const std::vector<TypeId>& types() const { return m_types; }
    const Decoder& operator[](TypeId type) const { return m_decoders[slot(type)]; }
    /// It must not outlive this.
    std::unique_ptr<NoteTaker> makeNoteTaker();
    const std::string& name(uint32_t key) const { return m_names[key]; }

private:
    class Taker;

    std::vector<TypeId> m_types;
    std::vector<Decoder> m_decoders;
    Interner<std::string> m_names;
};

} // namespace tracefin::trackevent
