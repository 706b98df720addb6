#pragma once

// The tables that list the findings of all plugins.

#include "model/document/document.h"

namespace tracefin {

std::vector<TableInfo> findingTableInfos();
/// As the table `spikes` has it.
TableRow spikeRow(const ThreadTable& threads, const Finding& finding);
/// Empty unless `name` is one of those.
std::optional<TableSource> findingTable(const Document& document, std::string_view name);

} // namespace tracefin
