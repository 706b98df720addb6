#pragma once

#include "widgets/panel.h"

namespace tracefin {

/// The tab of a table that has the columns `tx` and `rx`, under a search by bytes.
PanelType transferPanel(const QString& title, const std::string& table);

} // namespace tracefin
