#include "app/workspace_arguments.h"

#include "app/console.h"
#include "model/query/vocabulary.h"
#include "model/view/view_file.h"

namespace tracefin {

void applySelection(const SelectionArguments& selection, Workspace& workspace)
{
    const std::vector<const Document*> documents = workspace.documents();
    const Filter filter = selection.filter();
    if (const auto checked = checkFields(filter.expression(), documents); !checked)
        throw UsageError("--filter: " + checked.error().message);
    for (const FilterError& error : unmatchedNames(filter.expression(), documents))
        warn(documents.front()->path(), error.message);
    if (!filter.terms.empty())
        workspace.arrangement.filter = filter.text();
    workspace.chooseLanes(filter.expression());
    if (!selection.hasTimes())
        return;
    const TimeRange range = selection.range(workspace.range().start).clippedTo(workspace.range());
    if (range.empty())
        warn(documents.front()->path(), "--from and --to leave nothing of the trace.");
    workspace.arrangement.zoom = range.empty() ? workspace.boundedZoom(range) : range;
}

Workspace openWorkspace(std::vector<std::string> paths, const PluginArguments& plugins,
                        const SelectionArguments& selection)
{
    const auto taken =
        takeView(paths, [](const std::string& viewPath, const SavedView::Source& source) -> std::string {
            throw Failure(viewPath + ": its trace, " + source.path +
                          ", is not there any more. Name the trace after the view.");
        });
    const std::string viewPath = taken ? taken->path : "";
    if (paths.empty())
        throw Failure(viewPath + ": it holds filters only. Name a trace after it.");

    Workspace workspace;
    for (const std::string& path : paths) {
        const SymbolSources symbols =
            taken ? taken->view.symbolsFor(path, plugins.symbols()) : plugins.symbols();
        const auto document = plugins.open(path, &selection, symbols);
        analyse(*document);
        workspace.add(
            {.document = document, .fingerprint = taken ? fingerprintOf(path) : "", .symbols = symbols});
    }
    for (const std::string& problem : taken ? taken->view.applyTo(workspace) : std::vector<std::string>())
        warn(viewPath, problem);
    Progress progress;
    std::vector<OpenTrace> traces = workspace.traces();
    for (OpenTrace& trace : traces)
        trace.analyse(progress);
    for (const std::string& problem : taken ? workspace.adoptAnalysed(traces) : std::vector<std::string>())
        warn(viewPath, problem);
    return workspace;
}

} // namespace tracefin
