#include "model/view/kernelshark.h"

#include "model/base/text.h"

#include <nlohmann/json.hpp>

namespace tracefin {
namespace {

using SessionJson = nlohmann::json;

/// KernelShark writes null, or nothing, for what is not set.
SessionJson member(const SessionJson& json, const char* key)
{
    return json.is_object() ? json.value(key, SessionJson()) : SessionJson();
}

void addTerms(const SessionJson& filters, std::set<std::string>& terms, std::string& filter)
{
    const auto add = [&](const std::string& term) {
        if (terms.insert(term).second)
            filter += (filter.empty() ? "" : " ") + term;
    };
    for (const std::string what : {"task", "cpu", "event"}) {
        for (const std::string mode : {"show ", "hide "}) {
            for (const SessionJson& item : member(filters, (mode + what + " filter").c_str()))
                add((mode == "hide " ? "-" : "") +
                    shorthand(what, item.is_string() ? item.get<std::string>() : item.dump()));
        }
    }
    std::string advanced;
    for (const SessionJson& item : member(filters, "adv event filter"))
        advanced += (advanced.empty() ? "(" : " || (") + item.at("name").get<std::string>() + ": " +
                    item.at("condition").get<std::string>() + ')';
    if (!advanced.empty())
        add(advanced);
}

void addStream(const SessionJson& stream, SavedView& view)
{
    const std::string path = stream.at("data").at("file").get<std::string>();
    // Each buffer instance is a stream of its own there, and part of its file here.
    const auto trace = static_cast<size_t>(std::ranges::find(view.sources, path, &SavedView::Source::path) -
                                           view.sources.begin());
    if (trace == view.sources.size()) {
        const SessionJson calibration = member(stream, "calib. array");
        view.sources.push_back(
            {path, "",
             calibration.empty() ? 0ns
                                 : std::clamp(timestamp(calibration.at(0).get<int64_t>()), kMinTime, kMaxTime)
                                       .time_since_epoch()});
    }
    for (const SessionJson& cpu : member(stream, "CPUPlots"))
        view.lanes->push_back({trace, cpuLaneId(Cpu{cpu.get<int32_t>()})});
    for (const SessionJson& pid : member(stream, "TaskPlots"))
        view.lanes->push_back({trace, kThreadLaneId, Pid{pid.get<int32_t>()}});
}

} // namespace

SavedView importKernelShark(const SessionJson& json)
{
    SavedView view;
    std::set<std::string> terms;
    view.filter.emplace();
    const std::string type = json.at("type").get<std::string>();
    if (type == "kshark.config.filter") {
        addTerms(json, terms, *view.filter);
    } else if (type == "kshark.config.session") {
        view.lanes.emplace();
        for (const SessionJson& stream : json.at("data streams")) {
            addStream(stream, view);
            checkCounts(view);
            addTerms(member(stream, "filters"), terms, *view.filter);
        }
        if (view.sources.empty())
            throw Failure("the KernelShark session names no trace.");
    } else {
        throw Failure("it is neither a session nor a filter file of KernelShark.");
    }

    if (const SessionJson range = member(member(json, "Model"), "range"); !range.empty())
        view.zoom =
            TimeRange{timestamp(range.at(0).get<int64_t>()), timestamp(range.at(1).get<int64_t>())}.clippedTo(
                {});
    for (size_t index = 0; index < view.markerRows.size(); ++index) {
        if (const SessionJson marker = member(member(json, "Markers"), index == 0 ? "markA" : "markB");
            member(marker, "isSet") == true)
            view.markerRows[index] = Row{marker.at("row").get<int64_t>()};
    }
    if (view.sources.size() > 1 && !terms.empty())
        view.warnings.emplace_back("KernelShark has filters for each trace; here they apply to all.");
    if (!member(member(json, "User Plugins"), "obj. files").empty())
        view.warnings.emplace_back("The session's KernelShark plugins were not loaded.");
    return view;
}

} // namespace tracefin
