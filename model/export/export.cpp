#include "model/export/export.h"

#include "model/base/text.h"
#include "model/calls/tree_text.h"
#include "model/export/job.h"
#include "model/query/table_query.h"

#include <filesystem>

namespace tracefin {
namespace {

using namespace exporting;

void writeFolded(Job& job)
{
    const auto calls = callsOf(job.document, job.progress);
    if (!calls)
        throw Failure("the trace has neither function calls nor stacks to fold.");
    const CallTree tree = callTree(calls, {job.scope, calls->view()}, job.progress);
    job.write(foldedStacks(tree, calls->view().measure.value_or(tree.foldedMeasure())));
}

} // namespace

std::optional<ExportFormat> exportFormatOf(const std::string& path)
{
    const std::string extension = std::filesystem::path(path).extension();
    for (const ExportKind& kind : kExportKinds) {
        for (std::string_view rest = kind.extensions; !rest.empty();) {
            if (extension == '.' + std::string(takeUntil(rest, ' ')))
                return kind.format;
        }
    }
    return std::nullopt;
}

std::vector<std::string> exportTrace(Document& document, const Expression& selected, ExportFormat format,
                                     const std::string& path, Progress& progress)
{
    refuseToOverwrite(path, document.path());
    document.trace().checkUnchanged();
    std::vector<std::string> warnings;
    replaceFile(path, [&](File& file) {
        constexpr std::array kWriters{writeDat,    writePerfetto, writeChrome,
                                      writeFolded, writeSqlite,   writeVcd};
        Job job({document, progress, select(document, selected, progress), scopeOf(selected, document)},
                file);
        kWriters[slot(format)](job);
        // Filters, analyses and SQL make do without the fields that are gone, and would not have said so.
        document.trace().checkUnchanged();
        job.flush();
        warnings = std::move(job.warnings);
    });
    return warnings;
}

} // namespace tracefin
