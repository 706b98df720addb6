#pragma once

#include "model/calls/call_tree.h"

namespace tracefin {

/// One line a path, "main;parse;read 1200", with its own amount: the input of other flame graph tools.
std::string foldedStacks(const CallTree& tree, CallTree::Measure measure);

/// The tree as `uftrace graph` draws it, a line at a time. The root is called `title`.
void drawGraph(const CallTree& tree, const std::string& title,
               const std::function<void(std::string_view)>& takeLine);

/// Ten columns, as uftrace prints a time: " 12.345 us". Blank for no time at all.
void appendCallTime(Duration time, std::string& out);

} // namespace tracefin
