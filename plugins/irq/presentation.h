#pragma once

#include "model/document/document.h"
#include "plugins/shared/interrupts.h"

#include <deque>

namespace tracefin::irq {

TableInfo irqsTable();
/// The lanes and the table.
Results present(const std::shared_ptr<const Interrupts>& interrupts, const Document& document);

} // namespace tracefin::irq
