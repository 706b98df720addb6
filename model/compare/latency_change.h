#pragma once

// Whether latency got worse: the tasks' waits in two runs, and the findings that came or went.

#include "model/compare/compare.h"
#include "model/query/distribution.h"

namespace tracefin {

/// One kind of wait of the tasks of one name.
struct LatencyChange {
    struct Waits {
        int64_t count = 0;
        /// The median, the 99th percentile and the maximum.
        std::array<Duration, 3> marks{};
        Distribution histogram;
    };

    /// A task's name, "All tasks" or "Real-time tasks".
    std::string name;
    /// "waits for a CPU"
    std::string noun;
    Waits before;
    Waits after;
    /// The longest in the later run.
    std::optional<Place> place;
};

/// The rows for many tasks together come first, then real-time tasks, each by how far its maximum has moved.
/// Empty unless both runs show who ran when.
std::vector<LatencyChange> compareLatencies(const ComparedRun& before, const ComparedRun& after,
                                            Progress& progress);
std::vector<Column> latencyChangeColumns();
TableRow rowOf(const LatencyChange& change);

/// The findings of one title and cause.
struct FindingChange {
    struct Occurrences {
        int64_t count = 0;
        Duration longest{};
    };

    std::string title;
    std::string cause;
    Occurrences before;
    Occurrences after;
    std::optional<Place> place;

    std::string_view status() const
    {
        return before.count == 0 ? "new" : after.count == 0 ? "gone" : "in both";
    }
};

/// The new ones first, then those that are gone, each in the order of their importance.
std::vector<FindingChange> compareFindings(const ComparedRun& before, const ComparedRun& after,
                                           Progress& progress);
std::vector<Column> findingChangeColumns();
TableRow rowOf(const FindingChange& change);

struct LatencyVerdict {
    /// "Latency got worse."
    std::string headline;
    /// The figures that say so, and how many findings are new or gone.
    std::string grounds;
};
/// "The later run lost events", if either did in the times that are compared.
std::string lossIn(const ComparedRun& before, const ComparedRun& after);
LatencyVerdict verdictOn(const std::vector<LatencyChange>& latencies,
                         const std::vector<FindingChange>& findings, const std::string& loss);

} // namespace tracefin
