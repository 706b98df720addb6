#pragma once

#include "model/load/parcel.h"
#include "model/plugin/plugin.h"

#include <deque>

namespace tracefin {

/// Hands one analysis its events, in the order that it asked for.
class Feeder {
public:
    /// `lane` is its index in Parcel::picks.
    Feeder(Analysis& analysis, const Recording& recording, size_t lane);

    bool wants(TypeId type) const { return m_wanted[slot(type)] != 0; }
    /// What the analysis threw, if it did. It gets no more events then.
    const std::optional<std::string>& failure() const { return m_failure; }

    /// Notes the wanted events while the chunk is in cache. Thread-safe.
    void pick(Parcel& parcel) const;
    /// Takes the next parcel of its stream.
    void enqueue(const std::shared_ptr<Parcel>& parcel);
    /// Delivers what is queued. No event earlier than `horizon` is still to come.
    void deliver(Timestamp traceStart, Timestamp horizon);

private:
    struct Queue {
        std::deque<std::shared_ptr<Parcel>> parcels;
        const Event* const* next = nullptr;
        const Event* const* end = nullptr;
    };

    bool mayRepeat(StreamId stream) const { return m_dropsRepeats && m_recording.streams[slot(stream)].cpu; }
    void dropRepeats(Parcel& parcel);
    void insertGaps(Parcel& parcel) const;
    void openFront(Queue& queue) const;
    void deliverByStream();
    bool mergeSome(Timestamp horizon);
    void flush();

    Analysis& m_analysis;
    const Recording& m_recording;
    size_t m_lane;
    std::vector<uint8_t> m_wanted;
    bool m_wantsNothing = false;
    bool m_merges = false;
    bool m_dropsRepeats = false;
    bool m_begun = false;
    std::optional<std::string> m_failure;

    std::vector<Queue> m_queues;
    std::map<std::pair<std::optional<Cpu>, TypeId>, StreamId> m_suppliers;
    std::vector<const Event*> m_batch;
    /// Kept until the batch that points into them has been consumed.
    std::vector<std::shared_ptr<Parcel>> m_spent;
};

} // namespace tracefin
