#pragma once

#include "model/document/document.h"
#include "plugins/shared/schedule.h"

namespace tracefin::sched {

/// Results with the CPUs' and the threads' lanes.
Results lanesOf(const std::shared_ptr<const Schedule>& schedule, const Document& document);

} // namespace tracefin::sched
