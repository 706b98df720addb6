#include "tests/fuzz/tour.h"

#include "model/calls/call_replay.h"
#include "model/calls/flame.h"
#include "model/calls/tree_text.h"
#include "model/export/export.h"
#include "model/query/event_details.h"
#include "model/query/summary.h"
#include "model/query/table_query.h"
#include "model/view/overview.h"
#include "model/view/picking.h"
#include "model/view/sketch.h"

#include <ranges>

namespace tracefin::fuzzing {
namespace {

/// Of lanes, spans, rows or findings. A small file may rightly stand for thousands of each.
constexpr size_t kFew = 8;
constexpr size_t kMany = 48;
constexpr int kWidth = 32;

void drop(std::string_view /*text*/) {}

void explainFindings(const Document& document)
{
    const auto findings = document.findings({});
    for (const Finding& finding : findings | std::views::take(kFew))
        explain(document, finding);
    nothingFound(document);
    if (const auto explainer = document.explainer()) {
        const TimeRange range = document.trace().range();
        explainer->worstDelay({});
        explainer->delayAt({}, range.start + range.length() / 2);
    }
}

void printCalls(const Document& document)
{
    const auto calls = document.shared<Calls>();
    for (size_t source = 0; calls && source < std::min(calls->sourceNames().size(), kFew); ++source) {
        for (const CallFilter& filter : {CallFilter(), CallFilter{.depth = 3, .shortest = 1us}}) {
            const CallQuery query{{}, {filter, source}};
            const auto tree = std::make_shared<const CallTree>(callTree(calls, query, Progress()));
            foldedStacks(*tree, tree->usualMeasure());
            drawGraph(*tree, "all", drop);
            const Flame flame{.tree = tree};
            for (const Flame::Box& box : flame.layOut(1.0 / kFew))
                flame.describe(box.node);
            if (!calls->samplesOf(source))
                writeReplay(document.trace(), *calls, query, true, drop);
        }
    }
}

void describeSpan(const Document& document, const SpanLegend& legend, const Span& span)
{
    legend.look(span.label);
    legend.caption(span);
    if (const auto subject = legend.details(span).subject; subject && document.explainer())
        document.explainer()->explain(*subject);
}

} // namespace

void printRows(const EventList& events)
{
    const Document& document = *events.parts()[0].document;
    const std::array writers{RowWriter(document, TextFormat::Text), RowWriter(document, TextFormat::Csv),
                             RowWriter(document, TextFormat::JsonLines)};
    constexpr int64_t kRows = 100;
    size_t count = 0;
    const auto print = [&](const EventRef&, const Event& event) {
        std::string text;
        if (const size_t form = count++ % (writers.size() + 1); form < writers.size())
            writers[form].append(event, text);
        else
            detailsOf(document, event);
    };
    events.forEach(Row{0}, kRows, print);
    events.forEach(Row{std::max(events.size() - kRows, kRows)}, kRows, print);
    if (const auto middle = events.row(Row{events.size() / 2})) {
        print(*middle, *events.read(*middle));
        events.rowOf(*middle);
    }
}

void printTables(const Document& document, const Scope& scope)
{
    for (const TableInfo& info : tablesOf(document.plugins())) {
        const auto source = document.table(info.name);
        if (!source)
            continue;
        TableWriter writer(info.columns, TextFormat::Text, drop);
        queryTable(
            *source, {.scope = scope, .limit = kFew},
            [&](const TableRow& row) {
                writer.add(row);
                if (source->samples)
                    source->samples(scope, &row, [](const Sample&) {});
            },
            Progress());
        writer.flush();
    }
}

void drawLane(const Document& document, const Lane& lane, TimeRange range)
{
    const Viewport viewport{range, kWidth};
    for (const SpanLayer& layer : lane.layers | std::views::take(kFew)) {
        sketchSpans(*layer.spans, viewport);
        size_t count = 0;
        layer.spans->forEach(range, [&](const Span& span) {
            if (count++ < kFew)
                describeSpan(document, *layer.legend, span);
        });
    }
    for (const auto& series : lane.counters | std::views::take(kFew)) {
        sketchCounter(*series, viewport);
        series->format(series->valueAt(range.end).value_or(0));
    }
    if (lane.hasTicks)
        sketchTicks(document, Selection(document.trace()), lane, viewport);
    const Timestamp middle = viewport.time(kWidth / 2.0);
    pickSpan(lane, 0, kWidth, middle, range.length() / kWidth);
    if (const auto span = baselineAt(lane, middle, document.trace().range().end); span && lane.baselineLegend)
        describeSpan(document, *lane.baselineLegend, *span);
}

void drawWorkspace(const Workspace& workspace)
{
    const auto lanes = workspace.shownLanes();
    for (const ShownLane& shown : lanes | std::views::take(kMany)) {
        const OpenTrace& trace = workspace.traces()[shown.key.trace];
        drawLane(*trace.document, shown.lane, workspace.arrangement.zoom.shifted(-trace.offset));
    }
}

void tour(const std::shared_ptr<Document>& document, size_t variant)
{
    Progress progress;
    document->analyse(progress);
    for (const std::string& warning : document->warnings()) {
        if (warning.starts_with("The plugin "))
            throw std::logic_error(warning);
    }
    summaryOf(document->trace());
    printRows(EventList({{document}}));
    printTables(*document, {});
    explainFindings(*document);
    printCalls(*document);

    Workspace workspace;
    workspace.add({document});
    const auto threads = document->threads().ids();
    for (const ThreadId thread : threads | std::views::take(kFew))
        workspace.show(LaneKey::of(0, thread));
    drawWorkspace(workspace);

    constexpr size_t kVariants = 16;
    variant %= kVariants;
    // SQLite's file is written from the tables that were printed above.
    constexpr std::array kFormats{ExportFormat::Dat, ExportFormat::Perfetto, ExportFormat::Chrome};
    if (variant == kFormats.size())
        loadOver(workspace, progress);
    try {
        if (variant < kFormats.size())
            exportTrace(*document, {}, kFormats[variant], "/dev/null", progress);
    } catch (const Failure&) {
        return; // The format cannot hold this trace.
    }
}

} // namespace tracefin::fuzzing
