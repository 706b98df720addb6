#include "plugins/calls/line_table.h"

#include "model/symbols/frame.h"

namespace tracefin::calls {

TableInfo lineTableInfo()
{
    return {.name = "source_lines",
            .title = "Source lines",
            .description = "a line of source code, with the samples that fell on it",
            .columns = {{"function", "Function", Column::Text},
                        {"line", "Line", Column::Text},
                        {"self_percent", "Self %", Column::Real},
                        {"self_samples", "Self samples"},
                        {"event", "Event", Column::Text},
                        {"path", "Path", Column::Text}},
            .tabOrder = 55,
            .givesWay = true};
}

void writeLines(const Calls& calls, const Scope& scope, const TableSource::RowSink& sink)
{
    const CallView view = calls.view();
    const SampleSet* const set = calls.samplesOf(view.source);
    if (!set)
        return;
    std::vector<std::pair<CallTree::Amount, const SourceLine*>> rows(calls.lines.size());
    CallTree::Amount all;
    forEachSampleIn(calls, *set, {scope, view}, [&](const StackSample& sample) {
        const uint32_t line = calls.stacks[sample.stack].line;
        rows[line].first += {sample.weight, 1};
        rows[line].second = line != 0 ? &calls.lines[line] : nullptr;
        all += {sample.weight, 1};
    });
    std::erase_if(rows, [](const auto& row) { return row.second == nullptr; });
    std::ranges::sort(rows, {}, [&](const auto& row) {
        return std::tuple(-row.first.weight, std::string_view(row.second->place),
                          std::string_view(calls.functions[row.second->function].name));
    });
    for (const auto& [amount, line] : rows)
        sink({{calls.functions[line->function].name, std::string(baseName(line->place)),
               percentOf(amount.weight, all.weight), amount.count, set->name,
               line->place.substr(0, line->place.rfind(':'))}});
}

} // namespace tracefin::calls
