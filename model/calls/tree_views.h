#pragma once

// Other ways to look at a call tree.

#include "model/calls/call_tree.h"

namespace tracefin {

/// Bottom-up: the functions that the time was spent in come first, and their callers are the children.
/// In a very large tree, callers with less than a 20,000th of the whole are left out.
CallTree inverted(const CallTree& tree, const Progress& progress);

/// For each node, the total of the node with the same path of names in `other`; 0 where there is none.
std::vector<CallTree::Amount> counterparts(const CallTree& tree, const CallTree& other);

struct FunctionMatches {
    /// By FunctionId.
    std::vector<bool> functions;
    /// Counted once where they call each other.
    CallTree::Amount amount;
};

/// The functions whose names contain `text` in any case, or match it as a regular expression.
FunctionMatches search(const CallTree& tree, const std::string& text);

/// Who calls a function and whom it calls, the heaviest first. Counts are calls or samples.
struct Relatives {
    using List = std::vector<std::pair<FunctionId, CallTree::Amount>>;
    List callers;
    List callees;
};

Relatives relativesOf(const CallTree& tree, FunctionId function);

/// Visits each node but the root, depth first, and says whether its function is among its own callers.
void forEachNode(const CallTree& tree,
                 const std::function<void(const CallTree::Node&, bool isRecursive)>& visit);

} // namespace tracefin
