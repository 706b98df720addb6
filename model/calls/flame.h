#pragma once

#include "model/calls/tree_views.h"

namespace tracefin {

/// All that a flame graph shows, in no pixels yet.
struct Flame {
    struct Box {
        uint32_t node = 0;
        int row = 0;
        /// As shares of the whole width.
        double left = 0;
        double width = 0;
        /// It is a caller of the frame that has been zoomed to.
        bool isContext = false;
    };

    std::shared_ptr<const CallTree> tree;
    CallTree::Measure measure = CallTree::Measure::Weight;
    /// The node that fills the width.
    uint32_t zoom = 0;
    FunctionMatches matches;
    /// If not empty, frames are coloured by how they differ from these. See `counterparts`.
    std::vector<CallTree::Amount> baseline;

    /// Each frame's callees are in alphabetical order, so that they keep their places as the range changes.
    std::vector<Box> layOut(double narrowest) const;
    std::string nameOf(uint32_t node) const;
    /// A few lines of plain text.
    std::string describe(uint32_t index) const;
    /// From -1 for what has all but gone, to 1 for what is new.
    double growthOf(uint32_t node) const;
    double shareOf(CallTree::Amount amount) const;
};

/// The node of `to` with as much as possible of the path that `node` has in `from`.
uint32_t samePlace(const CallTree& from, uint32_t node, const CallTree& to);

} // namespace tracefin
