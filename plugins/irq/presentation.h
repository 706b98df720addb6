#pragma once

#include "model/plugin/document.h"
#include "plugins/irq/interrupts.h"

#include <deque>

namespace tracefin::irq {

TableInfo irqsTable();
/// The lanes and the table.
Results present(const std::shared_ptr<const Interrupts>& interrupts, const Document& document);

/// One run of a handler. If it was suspended, `range` is its last part, and `total` leaves out the pauses.
struct Handling {
    size_t source = 0;
    Cpu cpu{};
    TimeRange range;
    Duration total{};
    Duration self{};
};

void forEachHandling(const Interrupts& interrupts, const Scope& scope,
                     const std::function<void(const Handling&)>& visit);

} // namespace tracefin::irq
