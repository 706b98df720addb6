#pragma once

// What a trace shows of a budget's subject, and what it may hide.

#include "model/budgets/budget.h"
#include "model/document/document.h"

namespace tracefin::budgets {

/// One delay, cycle, call or span.
struct Instance {
    /// A delay is only a part of its place.
    Duration length{};
    Place place;
    /// The function, or the span's label.
    std::string name;
};

struct Measurement {
    /// In the singular.
    std::string noun;
    std::vector<Duration> lengths;
    /// Without recursive calls, which their caller holds already.
    Duration total{};
    std::optional<Instance> worst;
    /// Set where finding the worst one has explained it already.
    std::optional<Explanation> explanation;
    /// Those whose start or end is not in the trace, for as long as it shows them.
    std::vector<Duration> unfinished;
    /// A query's. It stands for the lengths.
    std::optional<Amount> number;

    std::map<Doubt, std::string> doubts;
    /// What a reader should know, though it does not keep a budget from holding.
    std::vector<std::string> notes;
    /// Why the budget cannot hold, whatever it accepts. What was measured can still break it.
    std::string blindSpot;

    void add(Duration length, const Place& place, std::string_view name = {});
};

/// Never throws Failure: what cannot be measured has no worst instance and no number, but a blind spot.
Measurement measure(const Budget& budget, Document& document);

/// These throw Failure if there is nothing to measure.
Measurement measureDelays(const Budget& budget, Document& document);
Measurement measureResponses(const Budget& budget, Document& document);
Measurement measureCalls(const Budget& budget, Document& document);
Measurement measureSpans(const Budget& budget, Document& document);
Measurement measureQuery(const Budget& budget, Document& document);

/// Why the trace cannot show all waits for a CPU. Empty if it can.
std::string schedulerBlindSpot(const Trace& trace);
/// Runs the plugins that it needs.
std::optional<TableSource> tableOf(Document& document, const std::string& name);

} // namespace tracefin::budgets
