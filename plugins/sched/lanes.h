#pragma once

#include "model/plugin/document.h"
#include "plugins/sched/schedule.h"

namespace tracefin::sched {

/// Results with the CPUs' and the threads' lanes.
Results lanesOf(const std::shared_ptr<const Schedule>& schedule, const Document& document);

} // namespace tracefin::sched
