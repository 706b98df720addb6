#pragma once

#include "model/results/finding.h"

namespace tracefin {

/// What earlier snapshots of a live trace found. They knew more of the time at this one's start.
struct EarlierFindings {
    std::vector<Finding> all;
    /// They have judged what ended before this.
    Timestamp until = kMinTime;

    /// Those of this snapshot's findings that are its own to judge.
    std::vector<Finding> withoutJudged(std::vector<Finding> findings) const
    {
        const auto isJudged = [this](const Place& place) { return place.range.end < until; };
        std::erase_if(findings, [&](const Finding& finding) {
            return isJudged(finding.place) && std::ranges::all_of(finding.incidents, isJudged);
        });
        return findings;
    }
};

} // namespace tracefin
