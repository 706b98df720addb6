#include "listing.h"

#include "counters/poller.h"
#include "kernel/setup.h"
#include "presets.h"

#include <nlohmann/json.hpp>

namespace tracefin::record {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kListVersion = 1;

struct Offer {
    const Preset& preset;
    Strings events;
    size_t counters = 0;
    bool available = false;
};

Offer offerOf(const Preset& preset, const Strings& events, const Strings& tracers)
{
    Options options;
    applyPreset(preset.name, options);
    Reporter silent(ProgressStyle::None, -1);
    Poller poller(silent);
    poller.add(options.polls);

    Offer offer{preset, {}, poller.counterCount()};
    for (const auto& [event, filter] : selectEvents(options.events, events).value_or(EventSelection()))
        offer.events.push_back(event);
    offer.available = preset.events.empty() ? offer.counters > 0 : !offer.events.empty();
    offer.available &= preset.tracer.empty() || contains(tracers, preset.tracer);
    return offer;
}

std::string json(const std::vector<Offer>& offers, const Strings& tracers, const Strings& clocks,
                 const Strings& events)
{
    Json all = {
        {"version", kListVersion}, {"presets", Json::array()}, {"tracers", tracers}, {"clocks", clocks}};
    for (const Offer& offer : offers)
        all["presets"].push_back({{"name", offer.preset.name},
                                  {"kind", offer.preset.events.empty() ? "poll" : "events"},
                                  {"summary", offer.preset.summary},
                                  {"available", offer.available},
                                  {"events", offer.events},
                                  {"tracer", offer.preset.tracer},
                                  {"counters", offer.counters}});
    all["events"] = events;
    return all.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string text(const std::vector<Offer>& offers, const Strings& tracers, const Strings& clocks,
                 const Strings& events)
{
    std::string presetLines;
    std::string pollLines;
    for (const Offer& offer : offers)
        (offer.preset.events.empty() ? pollLines : presetLines) +=
            fmt::format("  {:9}{}{}\n", offer.preset.name, offer.preset.summary,
                        offer.available ? "" : " (not on this machine)");
    return fmt::format("Presets (--preset):\n{}\nCounters (--poll):\n{}\nTracers (-p):\n  {}\n\n"
                       "Clocks (-C):\n  {}\n\nEvents (-e):\n  {}\n",
                       presetLines, pollLines, join(tracers, " "), join(clocks, " "), join(events, "\n  "));
}

} // namespace

Result<std::string> listOffers(const Tracefs& top, bool asJson)
{
    const Strings events = TRY(top.events());
    Strings tracers = top.tracers();
    std::erase_if(tracers, std::not_fn(isStreamingTracer));
    std::vector<Offer> offers;
    for (const Preset& preset : presets())
        offers.push_back(offerOf(preset, events, tracers));
    return (asJson ? json : text)(offers, tracers, top.clocks(), events);
}

} // namespace tracefin::record
