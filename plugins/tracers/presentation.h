#pragma once

#include "model/document/document.h"
#include "plugins/shared/tracer_samples.h"

namespace tracefin::tracers {

std::vector<Lane> lanesOf(const std::shared_ptr<const Samples>& samples, const Document& document);
std::vector<TableInfo> tableInfos();
std::map<std::string, TableSource> tablesOf(const std::shared_ptr<const Samples>& samples,
                                            const Document& document);

/// The place of a cycle or a gap, as the explainer is asked about it.
inline Place placeOf(const Document& document, TimeRange range, std::optional<Pid> pid, Cpu cpu)
{
    return {range, pid ? document.threads().find(*pid, range.end, cpu) : std::nullopt, cpu};
}

} // namespace tracefin::tracers
