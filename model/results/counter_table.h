#pragma once

#include "model/results/table.h"

namespace tracefin {

constexpr const char* kCountersTable = "counters";

/// The table `counters`, which every plugin that has counter tracks declares and adds its samples to.
TableInfo countersTable();
/// The samples of these lanes' counters, in time order.
TableSource counterRows(const std::vector<Lane>& lanes);

} // namespace tracefin
