#include "model/view/saved_view.h"

#include "model/base/file.h"
#include "model/base/text.h"
#include "model/calls/calls.h"
#include "model/query/vocabulary.h"
#include "model/view/finding_lanes.h"

#include <fmt/core.h>

#include <filesystem>

namespace tracefin {
namespace {

SavedView::LaneRef referTo(const Workspace& workspace, const LaneKey& key)
{
    if (!key.thread)
        return {key.trace, key.id};
    const Thread& thread = workspace.traces()[key.trace].document->threads()[*key.thread];
    return {key.trace, key.id, thread.pid, std::string(thread.name()), thread.life.start};
}

std::vector<LaneKey> resolve(const Workspace& workspace, const SavedView::LaneRef& lane, bool isOwnTrace)
{
    if (lane.trace >= workspace.traces().size())
        return {};
    if (!lane.pid)
        return {{lane.trace, lane.id}};
    const ThreadTable& threads = workspace.traces()[lane.trace].document->threads();
    std::vector<LaneKey> keys;
    if (const auto thread = threads.find(*lane.pid, lane.birth); thread && isOwnTrace)
        keys.push_back({lane.trace, lane.id, thread});
    constexpr size_t kMostNamesakes = 16;
    for (const ThreadId thread : isOwnTrace ? std::vector<ThreadId>() : threads.ids()) {
        if (threads[thread].name() == lane.task && keys.size() < kMostNamesakes)
            keys.push_back({lane.trace, lane.id, thread});
    }
    return keys;
}

void forEachTask(const Expression& expression, const std::function<void(const Expression&)>& visit)
{
    if (expression.kind == Expression::Kind::Task)
        visit(expression);
    for (const Expression& operand : expression.operands)
        forEachTask(operand, visit);
}

std::string withTasksByName(std::string filter, const std::map<std::string, std::string>& names)
{
    // From the end, so that earlier positions stay right.
    std::map<size_t, std::string, std::greater<>> literals;
    forEachTask(Filter::parse(filter).value_or(Filter()).expression(), [&](const Expression& task) {
        if (names.contains(task.literal))
            literals[task.position] = task.isQuoted ? '"' + task.literal + '"' : task.literal;
    });
    for (const auto& [position, spelt] : literals) {
        const std::string literal = spelt.starts_with('"') ? spelt.substr(1, spelt.size() - 2) : spelt;
        filter.replace(position, spelt.size(), shorthand("", names.at(literal)).substr(1));
    }
    return filter;
}

/// KernelShark counts one extra row for each loss of events.
std::optional<Timestamp> timeOfKernelSharkRow(const Workspace& workspace, Row row)
{
    std::vector<EventList::Part> parts;
    std::vector<Timestamp> losses;
    for (const OpenTrace& trace : workspace.traces()) {
        parts.push_back({trace.document, nullptr, trace.offset});
        for (const Stream& stream : trace.document->trace().streams()) {
            for (const Gap& gap : stream.gaps)
                losses.push_back(std::min(gap.range.end, trace.document->trace().range().end) + trace.offset);
        }
    }
    std::ranges::sort(losses);
    const EventList events(std::move(parts));
    int64_t index = raw(row);
    for (const Timestamp loss : losses)
        index -= raw(events.rowAt(loss)) < index;
    const auto event = events.row(Row{index});
    return event ? std::optional(events.timeOf(*event)) : std::nullopt;
}

void applyLanes(const SavedView& view, Workspace& workspace, bool isOwnTrace,
                std::vector<std::string>& problems)
{
    Arrangement& arrangement = workspace.arrangement;
    if (view.lanes) {
        arrangement.order.clear();
        arrangement.styles.clear();
        arrangement.isCompact = view.isCompact;
    }
    for (const SavedView::LaneRef& lane : view.hiddenLanes)
        workspace.hide(resolve(workspace, lane, isOwnTrace));
    std::set<LaneKey> shown;
    for (const SavedView::LaneRef& lane : view.lanes.value_or(std::vector<SavedView::LaneRef>())) {
        const auto keys = resolve(workspace, lane, isOwnTrace);
        if (keys.empty() && lane.pid)
            problems.push_back(fmt::format("The view has a lane for {}, which this trace lacks.",
                                           lane.task.empty() ? std::to_string(raw(*lane.pid)) : lane.task));
        for (const LaneKey& key : keys) {
            const LaneKey top = workspace.topOf(key);
            if (shown.insert(top).second)
                arrangement.order.push_back(top);
            if (top != key)
                arrangement.styles[key].shown = true;
        }
    }
    for (const SavedView::Styled& styled : view.styles) {
        const auto hosts =
            styled.sharesWith ? resolve(workspace, *styled.sharesWith, isOwnTrace) : std::vector<LaneKey>();
        for (const LaneKey& key : resolve(workspace, styled.lane, isOwnTrace)) {
            arrangement.styles[key] = styled.style;
            arrangement.styles[key].sharesWith = hosts.empty() ? std::nullopt : std::optional(hosts.front());
        }
    }
}

void applyAnalyses(const SavedView& view, Workspace& workspace, std::vector<std::string>& problems)
{
    for (size_t trace = 0; trace < std::min(view.sources.size(), workspace.traces().size()); ++trace) {
        const SavedView::Source& source = view.sources[trace];
        for (const sql::LaneDefinition& definition : source.laneDefinitions)
            workspace.defineLane(trace, definition);
        if (const auto filter = parseCallFilter(source.callFilters); !filter)
            problems.push_back("The view's call filters were left out. " + filter.error());
        else if (!filter->isEmpty() || source.callSource > 0)
            workspace.setCallView(trace, {*filter, source.callSource});
    }
    for (const std::string& rule : view.rules) {
        if (const auto added = attempt("A rule of the view was left out", [&] { workspace.addRules(rule); });
            !added)
            problems.push_back(added.error());
    }
}

void applySelection(const SavedView& view, Workspace& workspace)
{
    workspace.selectedRange = view.selectedRange;
    workspace.selectedLanes.clear();
    for (const SavedView::LaneRef& lane : view.selectedLanes)
        std::ranges::move(resolve(workspace, lane, true), std::back_inserter(workspace.selectedLanes));
    if (!view.selected || view.selected->focus.trace >= workspace.traces().size())
        return;
    SavedFocus& focus = workspace.savedFocus.emplace(view.selected->focus);
    const auto keyOf = [&](std::optional<SavedView::LaneRef> lane) {
        if (lane)
            lane->trace = focus.trace;
        const auto keys = lane ? resolve(workspace, *lane, true) : std::vector<LaneKey>();
        return keys.empty() ? std::nullopt : std::optional(keys.front());
    };
    focus.lane = keyOf(view.selected->lane);
    if (focus.visited)
        focus.visited->thread = keyOf(view.selected->visitedThread).value_or(LaneKey()).thread;
}

void hashInto(uint64_t& hash, std::string_view bytes)
{
    for (const char byte : bytes)
        hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3; // FNV-1a
}

void hashFile(uint64_t& hash, const std::string& path, uint64_t samples)
{
    constexpr uint64_t kSampleSize = 16 << 10;
    const auto file = File::open(path);
    const uint64_t size = file->size();
    hashInto(hash, std::to_string(size));
    for (uint64_t sample = 0; sample <= samples; ++sample)
        hashInto(hash, file->read((size - std::min(size, kSampleSize)) * sample / samples, kSampleSize));
}

} // namespace

SavedView SavedView::of(const Workspace& workspace)
{
    const Arrangement& arrangement = workspace.arrangement;
    SavedView view{.zoom = arrangement.zoom,
                   .filter = arrangement.filter,
                   .lanes = std::vector<LaneRef>(),
                   .isCompact = arrangement.isCompact,
                   .markers = workspace.markers,
                   .selectedRange = workspace.selectedRange,
                   .bookmarks = workspace.bookmarks,
                   .timeMode = workspace.timeMode,
                   .columns = workspace.columns,
                   .goals = workspace.goals,
                   .rules = workspace.rules,
                   .tab = workspace.tab,
                   .lanesPercent = workspace.lanesPercent};
    if (const auto& focus = workspace.savedFocus) {
        view.selected = {*focus};
        if (focus->lane)
            view.selected->lane = referTo(workspace, *focus->lane);
        if (focus->visited && focus->visited->thread)
            view.selected->visitedThread =
                referTo(workspace, LaneKey::of(focus->trace, *focus->visited->thread));
    }
    for (const OpenTrace& trace : workspace.traces()) {
        view.sources.push_back({trace.document->path(), trace.fingerprint, trace.offset});
        view.sources.back().symbols = trace.symbols;
        if (const auto calls = trace.document->shared<Calls>(); calls || trace.callView) {
            const CallView shown = trace.callView ? *trace.callView : calls->view();
            view.sources.back().callFilters = toText(shown.filter);
            view.sources.back().callSource = shown.source;
        }
        for (const QueryLane& lane : trace.queryLanes) {
            if (workspace.isShown({view.sources.size() - 1, lane.definition.laneId()}))
                view.sources.back().laneDefinitions.push_back(lane.definition);
        }
        forEachTask(workspace.parsedFilter().expression(), [&](const Expression& task) {
            const ThreadTable& threads = trace.document->threads();
            const auto found = threads.matching(task.literal);
            if (!found.empty() && task.literal.ends_with(std::to_string(raw(threads[found.back()].pid))))
                view.filterTasks.try_emplace(task.literal, threads[found.back()].name());
        });
    }
    for (const LaneKey& key : arrangement.order)
        view.lanes->push_back(referTo(workspace, key));
    for (const LaneKey& key : workspace.hiddenLanes())
        view.hiddenLanes.push_back(referTo(workspace, key));
    for (const LaneKey& key : workspace.selectedLanes)
        view.selectedLanes.push_back(referTo(workspace, key));
    for (const auto& [key, style] : arrangement.styles) {
        if (style != LaneStyle() && key.id != kPathLaneId && key.id != kFindingGroupId)
            view.styles.push_back(
                {referTo(workspace, key), style,
                 style.sharesWith ? std::optional(referTo(workspace, *style.sharesWith)) : std::nullopt});
    }
    return view;
}

std::vector<std::string> SavedView::applyTo(Workspace& workspace) const
{
    std::vector<std::string> problems = warnings;
    const auto& traces = workspace.traces();
    const bool isOwnTrace =
        sources.empty() || sources[0].fingerprint.empty() || sources[0].fingerprint == traces[0].fingerprint;
    applyAnalyses(*this, workspace, problems);
    applyLanes(*this, workspace, isOwnTrace, problems);
    workspace.timeMode = timeMode;
    // A file of filters alone leaves the limits as they are, or findings would vanish unasked.
    if (!sources.empty() || goals != TimingGoals())
        workspace.goals = goals;
    workspace.tab = tab;
    workspace.lanesPercent = lanesPercent;
    if (!columns.empty())
        workspace.columns = columns;

    if (filter) {
        const std::string text = isOwnTrace ? *filter : withTasksByName(*filter, filterTasks);

        const auto checked = Filter::parse(text).and_then(
            [&](const Filter& parsed) { return checkFields(parsed.expression(), workspace.documents()); });
        workspace.arrangement.filter = checked ? text : "";
        if (!checked)
            problems.push_back(fmt::format("The view's filter, {:.200}, was left out. {}", printable(text),
                                           checked.error().message));
    }
    if (!isOwnTrace) {
        problems.emplace_back(
            "The view was saved on another recording: tasks were matched by name, and its times left out.");
        return problems;
    }
    if (sources.empty())
        return problems;
    for (size_t index = 0; index < std::min(sources.size(), traces.size()); ++index)
        workspace.setOffset(index, sources[index].offset);
    workspace.arrangement.zoom = workspace.boundedZoom(zoom.value_or(workspace.paddedRange()));
    applySelection(*this, workspace);
    workspace.bookmarks = bookmarks;
    for (size_t index = 0; index < markers.size(); ++index)
        workspace.markers[index] =
            markerRows[index] ? timeOfKernelSharkRow(workspace, *markerRows[index]) : markers[index];
    return problems;
}

void checkCounts(const SavedView& view)
{
    const auto check = [](size_t count, size_t most, const char* what) {
        if (count > most)
            throw Failure(
                fmt::format("the view has more than {} {}.", withCommas(static_cast<int64_t>(most)), what));
    };
    constexpr size_t kMostOfFew = 256;
    constexpr size_t kMostOfMany = 20'000;
    check(view.sources.size(), kMostOfFew, "traces");
    for (const SavedView::Source& source : view.sources)
        check(source.laneDefinitions.size(), kMostOfFew, "queries");
    check(view.goals.limits.size(), kMostOfFew, "limits");
    check(view.columns.size(), kMostOfFew, "columns");
    check(std::max(view.lanes ? view.lanes->size() : 0, view.styles.size()), kMostOfMany, "lanes");
    check(std::max(view.hiddenLanes.size(), view.selectedLanes.size()), kMostOfMany, "lanes");
    check(view.rules.size(), kMostOfFew, "rules");
    check(view.bookmarks.size(), kMostOfMany, "bookmarks");
}

SymbolSources SavedView::symbolsFor(const std::string& path, SymbolSources given) const
{
    const std::string fingerprint = fingerprintOf(path);
    for (const Source& source : sources) {
        if (source.fingerprint.empty() ? source.path != path : source.fingerprint != fingerprint)
            continue;
        for (const auto& [name, member] : kSymbolSources) {
            // They may be gone by now, and a stranger's view must not set us reading a device or a pipe.
            std::error_code ignored;
            const auto status = std::filesystem::status(source.symbols.*member, ignored);
            if ((given.*member).empty() &&
                (member == &SymbolSources::sysroot ? is_directory(status) : is_regular_file(status)))
                given.*member = source.symbols.*member;
        }
    }
    return given;
}

std::string fingerprintOf(const std::string& path)
{
    namespace fs = std::filesystem;
    uint64_t hash = 0xcbf29ce484222325;
    const auto hashed = attempt(path, [&] {
        if (path != "-" && fs::is_regular_file(path))
            return hashFile(hash, path, 64);
        const std::set<fs::path> entries(fs::directory_iterator{path}, fs::directory_iterator{});
        for (const fs::path& entry : entries) {
            if (fs::is_regular_file(entry))
                hashFile(hash, entry, 1);
        }
    });
    return hashed ? fmt::format("{:016x}", hash) : "";
}

} // namespace tracefin
