#include "model/base/text.h"
#include "model/document/document.h"
#include "model/plugin/notes.h"
#include "model/results/counter_table.h"
#include "model/rules/rule_plugin.h"
#include "model/rules/start_texts.h"

#include <fmt/core.h>

#include <cmath>

namespace tracefin::rules {
namespace {

/// The body of a note.
struct Sample {
    enum Kind : uint8_t { FilteredOut = kWholeEvent + 1, Taken };

    double value = 0;
    uint32_t texts = 0;
    /// As opposed to a value that is absent, or a number.
    bool isText = false;

    static Sample of(const Term& term, const Event& event)
    {
        const double value = term.number(event);
        return {.value = value, .isText = std::isnan(value) && term.value(event).index() != 0};
    }
};

class SampleTaker final : public NoteTaker {
public:
    SampleTaker(const Binding& binding, StartTextTable& table)
        : m_binding(binding), m_startTexts(binding, table)
    {
    }

    void take(const NoteBatch& batch) override
    {
        batch.forEach([&](const Event& event, Note& note) {
            const BoundTrigger* trigger = m_binding[event.type].startFor(event);
            if (!trigger)
                return note.write(Sample::FilteredOut, Sample());
            Sample sample = Sample::of(*trigger->subject, event);
            sample.texts = m_startTexts.of(*trigger, event, {});
            sample.texts == StartTextCache::kTooMany ? batch.keepWhole(event, note)
                                                     : note.write(Sample::Taken, sample);
        });
    }

private:
    const Binding& m_binding;
    StartTextCache m_startTexts;
};

class CounterAnalysis final : public NoteAnalysis {
public:
    CounterAnalysis(const Rule& rule, Strictness strictness, const Recording& recording)
        : m_binding(rule, strictness, recording)
    {
    }

    void attach(const Document& document) override { m_binding.attach(document); }
    Subscription subscription() const override { return m_binding.subscription(); }

    std::unique_ptr<NoteTaker> makeNoteTaker() override
    {
        return std::make_unique<SampleTaker>(m_binding, m_startTexts);
    }

    void follow(std::span<const Note> notes) override
    {
        for (const Note& note : notes) {
            m_sawEvents |= note.type != kGapType;
            if (note.kind == Sample::Taken) [[likely]] {
                add(note.time, note.as<Sample>(), [&] { return seriesOf(note.as<Sample>().texts); });
            } else if (note.kind == kWholeEvent && note.type != kGapType) {
                const Event& event = eventOf(note);
                const BoundTrigger& trigger = *m_binding[event.type].startFor(event);
                add(note.time, Sample::of(*trigger.subject, event), [&] {
                    return seriesOf({trigger.track->text(event),
                                     trigger.label->text(event),
                                     {},
                                     m_binding.cpuOf(event.stream)});
                });
            }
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
            results.tables[kCountersTable] = counterRows(results.lanes);
        results.warnings = m_binding.complaints(document.trace());
        if (const std::string skipped = describeSkipped(); !skipped.empty())
            results.warnings.push_back(m_binding.complaint(skipped));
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

    std::string describeSkipped() const
    {
        const std::string& value = m_binding.rule.value;
        if (m_textCount > 0 && !m_tracks.empty())
            return fmt::format("{} of {} skipped, because {} is no number there, first at {} s",
                               withCommas(m_textCount), counted(m_sampleCount, "event"), value,
                               formatSeconds(m_firstText, 6));
        if (m_binding.strictness == Strictness::Silent || !m_tracks.empty())
            return {};
        if (m_textCount > 0)
            return value + " is no number";
        return m_sampleCount > 0 ? "no event has a value for " + value
               : m_binding.strictness == Strictness::Events && m_sawEvents &&
                       !m_binding.rule.starts[0].match.empty()
                   ? "it finds nothing; check its match and its filter"
                   : "";
    }

    void add(Timestamp time, const Sample& sample, const auto& findSeries)
    {
        const double value = sample.value;
        ++m_sampleCount;
        if (sample.isText && m_textCount++ == 0)
            m_firstText = time;
        // Dividing by 1,000 gives 68.786, where multiplying by 0.001 leaves a tail of digits.
        if (CounterSeries* series = std::isnan(value) ? nullptr : findSeries())
            series->append(time, m_divides ? value / m_divisor : value * m_binding.rule.scale);
    }

    CounterSeries* seriesOf(uint32_t texts)
    {
        m_byStartTexts.resize(std::max<size_t>(m_byStartTexts.size(), texts + 1));
        auto& known = m_byStartTexts[texts];
        return known ? *known : known.emplace(seriesOf(m_startTexts[texts]));
    }

    /// Null once there are too many.
    CounterSeries* seriesOf(const StartTexts& texts)
    {
        const Rule& rule = m_binding.rule;
        const auto& [name, lane, task, ownCpu] = texts;
        const uint32_t number = m_names.numberOf(name);
        if (m_names.isOverflow(number))
            return nullptr;
        const auto cpu = rule.site == Rule::Site::Cpu ? ownCpu : std::nullopt;
        CounterSeries*& series = m_series[{cpu, number}];
        if (!series) {
            series = m_tracks.emplace_back(Track{name, lane, cpu}).series.get();
            const std::string& title = name.empty() ? rule.title : name;
            series->name = cpu ? fmt::format("CPU {} {}", raw(*cpu), title) : title;
            series->unit = rule.unit;
        }
        return series;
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
    double m_divisor = 1 / m_binding.rule.scale;
    bool m_divides = m_divisor == std::floor(m_divisor);
    Names m_names{kMostTracks};
    std::vector<Track> m_tracks;
    /// By CPU and name.
    std::map<std::pair<std::optional<Cpu>, uint32_t>, CounterSeries*> m_series;
    StartTextTable m_startTexts;
    std::vector<std::optional<CounterSeries*>> m_byStartTexts;
    bool m_sawEvents = false;
    int64_t m_sampleCount = 0;
    int64_t m_textCount = 0;
    Timestamp m_firstText;
};

} // namespace

std::unique_ptr<Analysis> startCounters(const Rule& rule, Strictness strictness, const Recording& recording)
{
    return std::make_unique<CounterAnalysis>(rule, strictness, recording);
}

} // namespace tracefin::rules
