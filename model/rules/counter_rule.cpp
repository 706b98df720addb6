#include "model/base/text.h"
#include "model/plugin/counter_table.h"
#include "model/plugin/document.h"
#include "model/rules/binding.h"
#include "model/rules/rule_plugin.h"

#include <fmt/core.h>

#include <cmath>

namespace tracefin::rules {
namespace {

class CounterAnalysis final : public Analysis {
public:
    CounterAnalysis(const Rule& rule, Strictness strictness, const Recording& recording)
        : m_binding(rule, recording), m_strictness(strictness)
    {
    }

    Subscription subscription() const override { return m_binding.subscription(); }

    void consume(std::span<const Event* const> events) override
    {
        for (const Event* event : events) {
            if (const BoundTrigger* trigger =
                    event->type == kGapType ? nullptr : m_binding[event->type].startFor(*event))
                sample(*event, *trigger);
        }
    }

    Results finish(const Document& document) override
    {
        std::ranges::sort(m_tracks, [](const Track& left, const Track& right) {
            return precedesNaturally(left.series->name, right.series->name);
        });
        Results results;
        std::map<std::string, size_t> placeOf;
        for (const Track& track : m_tracks) {
            Lane lane = laneOf(track, placeOf.size());
            const auto [place, isNew] = placeOf.try_emplace(lane.id, results.lanes.size());
            if (isNew)
                results.lanes.push_back(std::move(lane));
            results.lanes[place->second].counters.push_back(track.series);
        }
        if (!results.lanes.empty())
            results.tables["counters"] = counterRows(results.lanes);
        if (m_strictness != Strictness::Silent)
            results.warnings = m_binding.complaints(document.trace(), m_strictness == Strictness::Events);
        if (m_strictness != Strictness::Silent && m_sawText && m_tracks.empty())
            results.warnings.push_back(m_binding.complaint(m_binding.rule.value + " is no number"));
        if (m_names.hasOverflowed())
            results.warnings.push_back(m_binding.complaint(fmt::format(
                "only its first {} tracks are kept; narrow it with a filter", withCommas(kMostTracks))));
        return results;
    }

private:
    struct Track {
        std::string name;
        std::string lane;
        std::optional<Cpu> cpu;
        std::shared_ptr<CounterSeries> series = std::make_shared<CounterSeries>();
    };

    void sample(const Event& event, const BoundTrigger& trigger)
    {
        const Rule& rule = m_binding.rule;
        const auto value = trigger.subject->number(event);
        m_sawText |= !value;
        const uint32_t name = m_names.numberOf(*trigger.track, event);
        if (!value || m_names.isOverflow(name))
            return;
        const auto cpu = rule.site == Rule::Site::Cpu ? m_binding.cpuOf(event.stream) : std::nullopt;
        const auto [place, isNew] =
            m_series.try_emplace(mixed(0, slot(cpu.value_or(Cpu{-1})) << 32 | name), nullptr);
        if (isNew) {
            const Track& track =
                m_tracks.emplace_back(Track{m_names.texts()[name], trigger.label->text(event), cpu});
            const std::string& title = track.name.empty() ? rule.title : track.name;
            track.series->name = cpu ? fmt::format("CPU {} {}", raw(*cpu), title) : title;
            track.series->unit = rule.unit;
            place.value() = track.series.get();
        }
        // Dividing by 1,000 gives 68.786, where multiplying by 0.001 leaves a tail of digits.
        place->second->append(event.time,
                              m_divisor == std::floor(m_divisor) ? *value / m_divisor : *value * rule.scale);
    }

    Lane laneOf(const Track& track, size_t rank) const
    {
        Lane lane = laneFor(m_binding.rule, track.lane.empty() ? track.name : track.lane, track.cpu, rank);
        // Without the rule's name in it, other rules can draw into it too.
        if (!track.lane.empty())
            lane.id = lane.parent + (track.cpu ? "/" : "") + "counters/" + track.lane;
        return lane;
    }

    Binding m_binding;
    Strictness m_strictness;
    double m_divisor = 1 / m_binding.rule.scale;
    Names m_names{kMostTracks};
    std::vector<Track> m_tracks;
    /// By CPU and name.
    tsl::robin_map<uint64_t, CounterSeries*> m_series;
    bool m_sawText = false;
};

} // namespace

std::unique_ptr<Analysis> startCounters(const Rule& rule, Strictness strictness, const Recording& recording)
{
    return std::make_unique<CounterAnalysis>(rule, strictness, recording);
}

} // namespace tracefin::rules
