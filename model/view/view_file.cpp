#include "model/view/view_file.h"

#include "model/base/file.h"
#include "model/base/text.h"
#include "model/view/kernelshark.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <filesystem>

namespace tracefin {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;
/// Keeping the order would make reading quadratic in the number of keys.
using Parsed = nlohmann::json;

constexpr std::string_view kFormatKey = "tracefin_view";
constexpr size_t kLargestView = 16 << 20;
constexpr int kDeepestNesting = 32;
constexpr std::array<std::string_view, 4> kTimeModes{"absolute", "start", "marker", "previous"};

fs::path folderOf(const std::string& path)
{
    return fs::weakly_canonical(fs::absolute(path)).parent_path();
}

Json jsonOf(const std::optional<TimeRange>& range)
{
    return range ? Json{nanos(range->start), nanos(range->end)} : Json();
}

/// JSON holds only UTF-8, and a name may be any bytes. Such a one is written twice: to read, and to use.
void putName(Json& json, const std::string& key, const std::string& name)
{
    json[key] = name;
    if (validUtf8(name) != name)
        json[key + "_bytes"] = std::vector<uint8_t>(name.begin(), name.end());
}

std::string nameIn(const Parsed& json, const std::string& key)
{
    const auto bytes = json.value(key + "_bytes", std::vector<uint8_t>());
    return bytes.empty() ? json.at(key).get<std::string>() : std::string(bytes.begin(), bytes.end());
}

Json jsonOf(const SavedView::Source& source, const fs::path& folder)
{
    Json json;
    putName(json, "path", fs::proximate(source.path, folder));
    json.update({{"hash", source.fingerprint}, {"offset_ns", nanos(source.offset)}});
    for (const sql::LaneDefinition& lane : source.laneDefinitions)
        json["queries"].push_back(
            lane.query.empty() ? Json{{"title", lane.title}, {"event", lane.event}, {"field", lane.field}}
                               : Json{{"title", lane.title}, {"sql", lane.query}});
    if (!source.callFilters.empty() || source.callSource > 0)
        json.update({{"call_filters", source.callFilters}, {"call_source", source.callSource}});
    for (const auto& [name, member] : kSymbolSources) {
        if (!(source.symbols.*member).empty())
            putName(json, name, fs::proximate(source.symbols.*member, folder));
    }
    return json;
}

Json jsonOf(const SavedView::LaneRef& lane)
{
    Json json{{"trace", lane.trace}};
    putName(json, "id", lane.id);
    if (lane.pid) {
        putName(json, "task", lane.task);
        json["pid"] = raw(*lane.pid);
    }
    if (lane.birth != kMinTime)
        json["birth_ns"] = nanos(lane.birth);
    return json;
}

Json jsonOf(const SavedView::Selected& selected)
{
    const SavedFocus& focus = selected.focus;
    Json json{{"trace", focus.trace}};
    if (focus.visited) {
        Json& place = json[focus.isFinding ? "finding" : "place"] = {
            {"range_ns", jsonOf(focus.visited->range)}, {"lane", focus.visited->lane}};
        if (focus.visited->cpu)
            place["cpu"] = raw(*focus.visited->cpu);
        if (selected.visitedThread)
            place["thread"] = jsonOf(*selected.visitedThread);
    }
    if (selected.lane)
        json.update({{"lane", jsonOf(*selected.lane)}, {"span_ns", jsonOf(focus.span)}});
    if (focus.event)
        json["row"] = raw(*focus.event);
    return json;
}

/// These keys are left out where they have nothing to say.
void addWindowState(const SavedView& view, Json& json)
{
    for (const SavedView::LaneRef& lane : view.hiddenLanes)
        json["hidden_lanes"].push_back(jsonOf(lane));
    for (const SavedView::LaneRef& lane : view.selectedLanes)
        json["selected_lanes"].push_back(jsonOf(lane));
    if (view.isCompact)
        json["compact"] = true;
    if (!view.rules.empty())
        json["rules"] = view.rules;
    if (!view.tab.empty())
        json["tab"] = view.tab;
    if (view.lanesPercent)
        json["lanes_percent"] = *view.lanesPercent;
    if (view.selected)
        json["selected"] = jsonOf(*view.selected);
}

Json jsonOf(const SavedView& view, const fs::path& folder)
{
    Json json{{kFormatKey, SavedView::kVersion},
              {"traces", Json::array()},
              {"zoom_ns", jsonOf(view.zoom)},
              {"range_ns", jsonOf(view.selectedRange)},
              {"filter", view.filter.value_or("")},
              {"filter_tasks", view.filterTasks},
              {"times", kTimeModes[slot(view.timeMode)]},
              {"columns", view.columns},
              {"lanes", Json::array()},
              {"styles", Json::array()},
              {"bookmarks", Json::array()}};
    for (const SavedView::Source& source : view.sources)
        json["traces"].push_back(jsonOf(source, folder));
    for (const auto& [task, limit] : view.goals.limits)
        json["limits_ns"][task] = nanos(limit);
    if (!view.goals.cycleEvents.empty())
        json["cycle_events"] = view.goals.cycleEvents;
    for (const auto& marker : view.markers)
        json["markers_ns"].push_back(marker ? Json(nanos(*marker)) : Json());
    for (const Bookmark& bookmark : view.bookmarks) {
        json["bookmarks"].push_back({{"ts_ns", nanos(bookmark.time)}, {"note", bookmark.note}});
        if (bookmark.length > 0ns)
            json["bookmarks"].back()["end_ns"] = nanos(bookmark.time + bookmark.length);
    }
    addWindowState(view, json);
    for (const SavedView::LaneRef& lane : view.lanes.value_or(std::vector<SavedView::LaneRef>()))
        json["lanes"].push_back(jsonOf(lane));
    for (const auto& [lane, style, host] : view.styles) {
        json["styles"].push_back({{"lane", jsonOf(lane)},
                                  {"shown", style.shown ? Json(*style.shown) : Json()},
                                  {"pinned", style.pinned},
                                  {"folded", style.folded},
                                  {"height", style.height},
                                  {"shares_with", host ? jsonOf(*host) : Json()}});
    }
    return json;
}

Timestamp timeIn(const Parsed& json)
{
    return std::clamp(timestamp(json.get<int64_t>()), kMinTime, kMaxTime);
}

std::optional<TimeRange> rangeIn(const Parsed& json)
{
    return json.is_null() ? std::nullopt
                          : std::optional(TimeRange{timeIn(json.at(0)), timeIn(json.at(1))}.clippedTo({}));
}

SavedView::LaneRef laneIn(const Parsed& json)
{
    return {json.value("trace", size_t{0}), nameIn(json, "id"),
            json.contains("pid") ? std::optional(Pid{json["pid"].get<int32_t>()}) : std::nullopt,
            json.contains("task") ? nameIn(json, "task") : "",
            timeIn(json.value("birth_ns", Parsed(nanos(kMinTime))))};
}

SavedView::Source sourceIn(const Parsed& json, const fs::path& folder)
{
    SavedView::Source source{(folder / nameIn(json, "path")).lexically_normal(), json.value("hash", ""),
                             timeIn(json.value("offset_ns", Parsed(0))).time_since_epoch()};
    for (const Parsed& lane : json.value("queries", Parsed()))
        source.laneDefinitions.push_back({lane.at("title").get<std::string>(), lane.value("sql", ""),
                                          lane.value("event", ""), lane.value("field", "")});
    source.callFilters = json.value("call_filters", "");
    source.callSource = json.value("call_source", size_t{0});
    for (const auto& [name, member] : kSymbolSources) {
        if (json.contains(name))
            source.symbols.*member = (folder / nameIn(json, name)).lexically_normal();
    }
    return source;
}

SavedView::Selected selectedIn(const Parsed& json)
{
    SavedView::Selected selected{
        {.trace = json.value("trace", size_t{0}), .isFinding = json.contains("finding")}};
    SavedFocus& focus = selected.focus;
    if (const Parsed place = json.value(focus.isFinding ? "finding" : "place", Parsed()); !place.is_null()) {
        focus.visited = Place{.range = rangeIn(place.at("range_ns")).value_or(TimeRange{kMinTime, kMinTime}),
                              .lane = place.value("lane", "")};
        if (place.contains("cpu"))
            focus.visited->cpu = Cpu{std::clamp(place["cpu"].get<int32_t>(), 0, kMostCpus - 1)};
        if (place.contains("thread"))
            selected.visitedThread = laneIn(place["thread"]);
    }
    if (json.contains("lane")) {
        selected.lane = laneIn(json["lane"]);
        focus.span = rangeIn(json.at("span_ns")).value_or(TimeRange());
    }
    if (json.contains("row"))
        focus.event = Row{json["row"].get<int64_t>()};
    return selected;
}

void readWindowState(const Parsed& json, SavedView& view)
{
    for (const Parsed& lane : json.value("hidden_lanes", Parsed()))
        view.hiddenLanes.push_back(laneIn(lane));
    for (const Parsed& lane : json.value("selected_lanes", Parsed()))
        view.selectedLanes.push_back(laneIn(lane));
    view.isCompact = json.value("compact", false);
    view.rules = json.value("rules", std::vector<std::string>());
    view.tab = json.value("tab", "");
    if (json.contains("lanes_percent"))
        view.lanesPercent = std::clamp(json["lanes_percent"].get<int>(), 0, 100);
    if (json.contains("selected"))
        view.selected = selectedIn(json["selected"]);
}

SavedView viewIn(const Parsed& json, const fs::path& folder)
{
    if (const int version = json.at(kFormatKey).get<int>(); version > SavedView::kVersion)
        throw Failure(fmt::format("it is a view of version {}, saved by a newer Tracefin; this one reads up "
                                  "to {}. Update Tracefin.",
                                  version, SavedView::kVersion));
    const auto member = [&](const char* key) { return json.value(key, Parsed()); };
    SavedView view{.zoom = rangeIn(member("zoom_ns")),
                   .filter = json.value("filter", ""),
                   .filterTasks = json.value("filter_tasks", std::map<std::string, std::string>()),
                   .lanes = std::vector<SavedView::LaneRef>(),
                   .selectedRange = rangeIn(member("range_ns")),
                   .columns = json.value("columns", std::vector<std::string>())};
    view.timeMode = static_cast<TimeMode>(
        static_cast<size_t>(std::ranges::find(kTimeModes, json.value("times", "")) - kTimeModes.begin()) %
        kTimeModes.size());
    for (const Parsed& trace : json.at("traces"))
        view.sources.push_back(sourceIn(trace, folder));
    if (view.sources.empty())
        throw Failure("the view is damaged: it names no trace.");
    for (const auto& [task, limit] : json.value("limits_ns", std::map<std::string, int64_t>()))
        view.goals.limits[task] = std::clamp<Duration>(Duration(limit), 1ns, 24h);
    view.goals.cycleEvents = json.value("cycle_events", "");
    const Parsed markers = member("markers_ns");
    for (size_t index = 0; index < std::min(markers.size(), view.markers.size()); ++index)
        view.markers[index] =
            markers.at(index).is_null() ? std::nullopt : std::optional(timeIn(markers.at(index)));
    for (const Parsed& bookmark : member("bookmarks")) {
        const Timestamp time = timeIn(bookmark.at("ts_ns"));
        view.bookmarks.push_back({time, bookmark.value("note", ""),
                                  std::max(timeIn(bookmark.value("end_ns", bookmark["ts_ns"])) - time, 0ns)});
    }
    readWindowState(json, view);
    for (const Parsed& lane : json.at("lanes"))
        view.lanes->push_back(laneIn(lane));
    for (const Parsed& style : member("styles")) {
        const Parsed shown = style.value("shown", Parsed());
        const Parsed host = style.value("shares_with", Parsed());
        view.styles.push_back(
            {laneIn(style.at("lane")),
             {shown.is_null() ? std::nullopt : std::optional(shown.get<bool>()), style.value("pinned", false),
              style.value("folded", false), std::clamp(style.value("height", 0), 0, LaneStyle::kTallest)},
             host.is_null() ? std::nullopt : std::optional(laneIn(host))});
    }
    checkCounts(view);
    return view;
}

/// A view has whole numbers only, and to read a huge real number as a whole one is undefined.
void makeNumbersWhole(Parsed& json)
{
    constexpr auto kLargest = static_cast<double>(nanos(kMaxTime));
    if (json.is_number_float())
        json = static_cast<int64_t>(std::clamp(json.get<double>(), -kLargest, kLargest));
    else if (json.is_structured())
        std::for_each(json.begin(), json.end(), makeNumbersWhole);
}

/// The parser has a callback that could do this, but that makes it quadratic in the length of a list.
void checkNesting(std::string_view text)
{
    int depth = 0;
    bool inString = false;
    for (size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        inString ^= c == '"';
        if (inString)
            at += c == '\\' ? 1 : 0;
        else if ((depth += (c == '[' || c == '{') - (c == ']' || c == '}')) > kDeepestNesting)
            throw Failure(fmt::format("the view is damaged: it is nested too deeply, more than {} levels.",
                                      kDeepestNesting));
    }
}

/// Where a view's trace is now: at its path, or beside the view, as when both were sent to a colleague.
std::optional<std::string> locateSource(const SavedView::Source& source, const std::string& viewPath)
{
    const std::string beside = folderOf(viewPath) / fs::path(source.path).filename();
    std::error_code ignored;
    for (const bool mustMatch : {true, false}) {
        for (const std::string& path : {source.path, beside}) {
            // A stranger's view must not set us reading a device or a pipe, which may have no end.
            if (fs::exists(path, ignored) && !fs::is_other(path, ignored) &&
                (!mustMatch || fingerprintOf(path) == source.fingerprint))
                return path;
        }
    }
    return std::nullopt;
}

} // namespace

bool isViewFile(const std::string& path)
{
    std::error_code ignored;
    if (!fs::is_regular_file(path, ignored))
        return false;
    const std::string head = attempt(path, [&] { return File::open(path)->read(0, 64 << 10); }).value_or("");
    const size_t start = head.find_first_not_of(" \t\r\n\xef\xbb\xbf");
    return start != std::string::npos && head[start] == '{' &&
           (head.find(fmt::format("\"{}\"", kFormatKey)) != std::string::npos ||
            head.find("\"kshark.config.") != std::string::npos);
}

Result<SavedView> readView(const std::string& path)
{
    return attempt(path, [&] {
        try {
            const std::string text = File::open(path)->read(0, kLargestView + 1);
            if (text.size() > kLargestView)
                throw Failure(
                    fmt::format("it is too large for a view, which has at most {} MiB.", kLargestView >> 20));
            checkNesting(text);
            Parsed json = Parsed::parse(text);
            makeNumbersWhole(json);
            if (!json.contains(kFormatKey) && !json.contains("type"))
                throw Failure("it is not a saved view.");
            return json.contains(kFormatKey) ? viewIn(json, folderOf(path)) : importKernelShark(json);
        } catch (const Parsed::exception& error) {
            const std::string_view what = error.what();
            throw Failure(fmt::format("the view is damaged: {}. It was left as it is.",
                                      what.substr(what.find(']') + 2)));
        }
    });
}

Result<void> writeView(const SavedView& view, const std::string& path)
{
    if (const auto old = isViewFile(path) ? readView(path) : SavedView(); !old)
        return tl::unexpected(old.error() + " Save under another name.");
    return attempt(path, [&] {
        replaceFile(path,
                    jsonOf(view, folderOf(path)).dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
    });
}

std::optional<TakenView>
takeView(std::vector<std::string>& paths,
         const std::function<std::string(const std::string& viewPath, const SavedView::Source&)>& findMoved)
{
    const auto found = std::ranges::find_if(paths, isViewFile);
    if (found == paths.end())
        return std::nullopt;
    const auto view = readView(*found);
    if (!view)
        throw Failure(view.error());
    TakenView taken{*found, *view, paths.size() == 1 && !view->sources.empty()};
    paths.erase(found);
    for (size_t index = 0; taken.gaveTraces && index < view->sources.size(); ++index) {
        const auto located = locateSource(view->sources[index], taken.path);
        paths.push_back(located ? *located : findMoved(taken.path, view->sources[index]));
    }
    return taken;
}

} // namespace tracefin
