// Finds the spikes in what the sched and irq plugins have seen, and says why they happened.
//
//   episodes.h        cuts a task's time into episodes, and learns what is usual for it
//   survey.h          picks the episodes that stand out
//   critical_path.h   follows one of them across tasks, and lets each of causes/ claim its part
//   diagnosis.h       chooses the cause, and explanation.h puts it into words
//   findings.h        folds the spikes of one incident, and the incidents of one cause

#include "model/formats/common/switch_records.h"
#include "plugins/latency/findings.h"
#include "plugins/latency/periodic.h"
#include "plugins/latency/tables.h"
#include "plugins/latency/task_tables.h"
#include "plugins/latency/why.h"
#include "plugins/shared/samples.h"

namespace tracefin {
namespace {

class LatencyAnalysis final : public Analysis {
public:
    Results finish(const Document& document) override
    {
        const bool hasSwitches = std::ranges::any_of(sched::TaskLabels(document).schedule().cpus,
                                                     [](const auto& spans) { return spans != nullptr; }) ||
                                 document.trace().has(SwitchRecord::kOut);
        const auto why = std::make_shared<const latency::Why>(document);
        Results results;
        results.findings = [why, &document](const Scope& scope) {
            std::vector<Finding> findings = why->findings(scope);
            if (auto losses = latency::lossesIn(document, scope))
                findings.push_back(std::move(*losses));
            return findings;
        };
        if (hasSwitches) {
            results.tables = latency::taskTables(document);
            results.tables.merge(latency::tableSources(document));
            results.tables.merge(latency::periodicTables(why));
            if (document.trace().cpus().empty())
                results.tables.erase("cpus");
        } else if (!sampleTypesOf(document.trace()).empty()) {
            results.tables["tasks"].rows = latency::taskTables(document).at("tasks").rows;
        }
        if (hasSwitches || document.shared<tracers::Samples>())
            results.explainer = why;
        return results;
    }
};

} // namespace

Plugin latencyPlugin()
{
    std::vector<TableInfo> tables = latency::taskTableInfos();
    std::ranges::move(latency::tableInfos(), std::back_inserter(tables));
    std::ranges::move(latency::periodicTableInfos(), std::back_inserter(tables));
    return {.name = "latency",
            .description = "Delays, their statistics and their causes",
            .needs = {"sched", "irq", "tracers"},
            .tables = std::move(tables),
            .runsDuringLoad = true,
            .start = [](const Recording&) { return std::make_unique<LatencyAnalysis>(); }};
}

} // namespace tracefin
