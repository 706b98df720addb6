#pragma once

#include "model/calls/calls.h"
#include "model/results/table.h"

namespace tracefin {

/// Calls merged by their path from the outermost: what a flame graph draws.
struct CallTree {
    using Measure = CallMeasure;
    struct Amount {
        int64_t weight = 0;
        int64_t count = 0;

        int64_t in(Measure measure) const { return measure == Measure::Weight ? weight : count; }
        Amount& operator+=(Amount other)
        {
            addUp(weight, other.weight);
            count += other.count;
            return *this;
        }
        bool operator==(const Amount&) const = default;
    };
    struct Node {
        FunctionId function{};
        uint32_t parent = 0;
        /// Its children lie side by side, in the order of their first calls.
        uint32_t firstChild = 0;
        uint32_t childCount = 0;
        /// Without its children, so `self.count` is how often it was called.
        Amount self;
        Amount total;
    };

    /// Keeps the names alive.
    std::shared_ptr<const Calls> calls;
    /// Null for timed calls.
    const SampleSet* samples = nullptr;
    /// The root comes first and stands for no function. Each parent comes before its children.
    std::vector<Node> nodes{1};
    /// Children are callers, not callees.
    bool isInverted = false;

    bool isEmpty() const { return nodes.size() == 1; }
    bool weighsTime() const { return !samples || samples->weighsTime(); }
    /// What a flame graph shows at first: time for calls, and for samples their periods if they have any.
    Measure usualMeasure() const;
    /// What other tools expect in folded stacks: time for what lasts, else samples.
    Measure foldedMeasure() const;
    const Function& function(const Node& node) const { return calls->functions[node.function]; }
    std::span<const Node> children(const Node& node) const
    {
        return {nodes.data() + node.firstChild, node.childCount};
    }
    uint32_t indexOf(const Node& node) const { return static_cast<uint32_t>(&node - nodes.data()); }
    /// "20.022 ms", "1,204 samples"
    std::string describe(int64_t amount, Measure measure) const;
};

struct CallQuery {
    /// Calls are cut to its range.
    Scope scope;
    CallView view;

    bool operator==(const CallQuery&) const = default;
};

CallTree callTree(std::shared_ptr<const Calls> calls, const CallQuery& query, const Progress& progress);

/// Visits the samples that the scope and --no-idle leave.
template <typename Visit>
void forEachSampleIn(const Calls& calls, const SampleSet& set, const CallQuery& query, const Visit& visit)
{
    const TimeRange range = query.scope.range;
    for (auto sample = std::ranges::lower_bound(set.samples, range.start, {}, &StackSample::time);
         sample != set.samples.end() && sample->time < range.end; ++sample) {
        const bool isHidden =
            query.view.filter.noIdle && std::ranges::binary_search(calls.idleThreads, sample->thread);
        if (!isHidden && query.scope.has(sample->thread) &&
            (!query.scope.cpus || (sample->cpu && query.scope.has(*sample->cpu))))
            visit(*sample);
    }
}

/// To two decimals.
double percentOf(int64_t part, int64_t whole);

class Document;
/// Runs the plugin if need be. Null if the trace has neither calls nor stacks.
std::shared_ptr<const Calls> callsOf(Document& document, Progress& progress);

} // namespace tracefin
