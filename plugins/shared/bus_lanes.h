#pragma once

// The parts from which the plugins for buses make their lanes.

#include "model/results/span_stack.h"

#include <deque>

namespace tracefin::bus {

/// Labels from the last on are colours.
enum Label : uint32_t { Plain, Unsure, Failed, FirstColour };

inline Look lookOf(uint32_t label, Look plain = {})
{
    return label == Plain    ? plain
           : label == Unsure ? Look{Ink::Unknown}
           : label == Failed ? Look{Ink::Alarm}
                             : Look{Ink::Keyed, label};
}

/// Each colour has a name.
class NamedLegend final : public SpanLegend {
public:
    explicit NamedLegend(std::string plain, std::vector<std::string> names = {})
        : m_plain(std::move(plain)), m_names(std::move(names))
    {
    }

    Look look(uint32_t label) const override { return lookOf(label); }
    std::string caption(const Span& span) const override
    {
        return span.label < FirstColour ? m_plain : m_names[span.label - FirstColour];
    }

private:
    std::string m_plain;
    std::vector<std::string> m_names;
};

/// Packs spans into the rows of lanes, which then keep them alive.
class RowMaker {
public:
    /// `spans` are in the order of their starts.
    void add(Lane& lane, const std::vector<Span>& spans, const std::shared_ptr<const SpanLegend>& legend);

private:
    struct Storage {
        Arena arena;
        std::deque<SpanStack> stacks;
    };
    std::shared_ptr<Storage> m_storage = std::make_shared<Storage>();
};

/// Who had one bus when.
class Occupancy {
public:
    /// `spans` are in the order of their starts.
    void addDevice(std::string name, const std::vector<Span>& spans);
    /// Adds the row that shows which device has the bus.
    void addRow(Lane& bus, RowMaker& rows) const;
    /// The share of time in which any has, as a child of `bus`.
    Lane utilisationLane(const Lane& bus) const;

private:
    std::vector<Span> m_spans;
    std::vector<std::string> m_names;
};

/// Bytes a second, as a sibling of `device`. Each span's `detail` is the bytes that it has moved.
Lane throughputLane(const Lane& device, const std::string& name, const std::vector<Span>& spans);

} // namespace tracefin::bus
