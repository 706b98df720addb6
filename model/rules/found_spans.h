#pragma once

#include "model/results/span_stack.h"
#include "model/rules/binding.h"

#include <deque>

namespace tracefin::rules {

/// Whose span it is, and where it started.
struct Origin {
    Pid pid{};
    std::optional<Cpu> cpu;
};

/// What a span rule or an instant rule has found. A span's `detail` is the index of its origin.
struct FoundSpans {
    struct Track {
        uint32_t name = 0;
        /// As much of it counts as the rule's site says.
        Origin owner;
        SpanStack spans;
    };

    static uint32_t labelOf(uint32_t name, bool crossesLoss) { return 2 * name + crossesLoss; }
    static uint32_t nameIn(uint32_t label) { return label / 2; }
    static bool crossesLoss(uint32_t label) { return label % 2 != 0; }

    FoundSpans(const Rule& rule, Strictness strictness, const Recording& recording)
        : binding(rule, strictness, recording)
    {
    }

    Binding binding;
    Arena arena;
    Names trackNames{kMostTracks};
    Names labels{1 << 16};
    std::vector<Origin> origins;
    std::deque<Track> tracks;
    /// By the names of track and label: the starts that found no end.
    std::map<std::pair<uint32_t, uint32_t>, std::vector<Span>> unended;

    Place placeOf(const Track& track, const Span& span, const ThreadTable& threads) const;
    /// Its start and its end, or an instant's one event. Spans do not keep these, so they are looked up
    /// again.
    std::vector<EventHandle> eventsOf(const Span& span, const Trace& trace) const;
};

/// All but the tables and the findings.
Results spanLanes(const std::shared_ptr<const FoundSpans>& found, const Document& document);
std::function<std::vector<Finding>(const Scope&)> spanFindings(const std::shared_ptr<const FoundSpans>& found,
                                                               const Document& document);
std::vector<TableInfo> spanTableInfos(const Rule& rule);
std::map<std::string, TableSource> spanTables(const std::shared_ptr<const FoundSpans>& found,
                                              const ThreadTable& threads);

} // namespace tracefin::rules
