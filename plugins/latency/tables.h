#pragma once

#include "model/document/document.h"

namespace tracefin::latency {

/// `cpus`, `wakeups` and `delays`.
std::vector<TableInfo> tableInfos();
std::map<std::string, TableSource> tableSources(const Document& document);

} // namespace tracefin::latency
