#pragma once

// The slices of a trace, whichever plugin has drawn them: calls, markers, track events, interrupts,
// transfers.

#include "model/document/document.h"

namespace tracefin {

struct Slice {
    Span span;
    const SpanLayer* layer = nullptr;

    std::string name() const { return layer->legend->caption(span); }
};

/// Every lane within the scope, the threads' too, but for those that show only a thread's state.
std::vector<Lane> lanesIn(const Document& document, const Scope& scope);
/// Whether it shows who runs on a CPU.
bool isCpuLane(const Lane& lane);
/// Visits the slices that overlap `range` in the order of their starts, outer ones first.
void forEachSlice(const Lane& lane, TimeRange range, const std::function<void(const Slice&)>& visit);

TableInfo slicesTable();
TableSource sliceRows(const Document& document);

} // namespace tracefin
