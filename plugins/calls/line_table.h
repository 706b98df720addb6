#pragma once

#include "model/calls/call_tree.h"

namespace tracefin::calls {

/// The table `source_lines`: on which lines the samples fell.
TableInfo lineTableInfo();
void writeLines(const Calls& calls, const Scope& scope, const TableSource::RowSink& sink);

} // namespace tracefin::calls
