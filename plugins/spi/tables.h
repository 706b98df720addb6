#pragma once

#include "plugins/spi/reading.h"

namespace tracefin::spi {

std::vector<TableInfo> tableInfos();
std::map<std::string, TableSource> tableSources(const std::shared_ptr<const Reading>& reading);

} // namespace tracefin::spi
