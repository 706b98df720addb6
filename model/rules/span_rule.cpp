// Pairs starts with ends by their keys. An event that is both ends one span and then starts the next.

#include "model/plugin/document.h"
#include "model/rules/found_spans.h"
#include "model/rules/rule_plugin.h"

namespace tracefin::rules {
namespace {

class SpanAnalysis final : public Analysis {
public:
    SpanAnalysis(const Rule& rule, Strictness strictness, const Recording& recording)
        : m_found(std::make_shared<FoundSpans>(rule, recording)),
          m_strictness(strictness),
          m_staysOnCpu(std::ranges::all_of(
              rule.ends, [](const Trigger& end) { return std::ranges::count(end.key, "common_cpu") > 0; }))
    {
    }

    Subscription subscription() const override { return m_binding.subscription(); }

    void consume(std::span<const Event* const> events) override
    {
        for (const Event* event : events) {
            if (event->type == kGapType) {
                Timestamp& until = m_lostUntil.try_emplace(lossScopeOf(*event), kDawn).first->second;
                until = std::max(until, gapOf(*event).range.end);
                continue;
            }
            if (const BoundTrigger* trigger = m_binding.endFor(*event))
                end(*event, trigger->keyOf(*event));
            if (const BoundTrigger* trigger = m_binding.startFor(*event))
                start(*event, *trigger);
        }
    }

    Results finish(const Document& document) override
    {
        for (const auto& [key, open] : m_open)
            giveUp(open);
        for (const auto& [key, waiting] : m_waiting)
            std::ranges::for_each(waiting, [&](const Open& open) { giveUp(open); });
        for (FoundSpans::Track& track : m_found->tracks)
            track.spans.seal(m_found->arena);
        Results results = spanLanes(m_found, document);
        if (!m_found->tracks.empty())
            results.tables = spanTables(m_found, document.threads());
        if (m_strictness == Strictness::Silent)
            return results;
        results.warnings = m_binding.complaints(document.trace(), m_strictness == Strictness::Events);
        if (m_strictness == Strictness::Events && results.warnings.empty() && m_found->tracks.empty())
            results.warnings.push_back(m_binding.complaint("it finds nothing; check its filters and keys"));
        return results;
    }

private:
    struct Open {
        Timestamp time;
        uint32_t track;
        uint32_t label;
        uint32_t origin;
    };

    static uint64_t digestOf(const Origin& origin)
    {
        return mixed(0, slot(origin.cpu.value_or(Cpu{-1})) << 32 | static_cast<uint32_t>(origin.pid));
    }

    /// What another CPU loses cannot be the end of a span that stays on its own.
    std::optional<Cpu> lossScopeOf(const Event& event) const
    {
        return m_staysOnCpu ? m_binding.cpuOf(event) : std::nullopt;
    }

    void start(const Event& event, const BoundTrigger& trigger)
    {
        const Origin origin{static_cast<Pid>(trigger.subject->identity(event)), m_binding.cpuOf(event)};
        const auto [known, isNewOrigin] =
            m_origins.try_emplace(digestOf(origin), static_cast<uint32_t>(m_origins.size()));
        if (isNewOrigin)
            m_found->origins.push_back(origin);
        const Open open{event.time, m_found->trackNames.numberOf(*trigger.track, event),
                        m_found->labels.numberOf(*trigger.label, event), known->second};
        if (m_binding.rule.kind == Rule::Kind::Instant)
            return add(open, event.time, false);
        const uint64_t key = trigger.keyOf(event);
        if (const auto [place, isNew] = m_open.try_emplace(key, open); !isNew)
            startAgain(key, place.value(), open, crossesLoss(place->second, event));
    }

    void startAgain(uint64_t key, Open& current, const Open& next, bool mayHaveEnded)
    {
        const Rule::Repeat repeat = m_binding.rule.repeat;
        if (repeat == Rule::Repeat::Restart || mayHaveEnded)
            giveUp(std::exchange(current, next));
        else if (repeat == Rule::Repeat::Nest)
            m_waiting[key].push_front(std::exchange(current, next));
        else if (repeat == Rule::Repeat::Queue)
            m_waiting[key].push_back(next);
    }

    void end(const Event& event, uint64_t key)
    {
        const auto open = m_open.find(key);
        if (open == m_open.end())
            return;
        add(open->second, event.time, crossesLoss(open->second, event));
        const auto waiting = m_waiting.empty() ? m_waiting.end() : m_waiting.find(key);
        if (waiting == m_waiting.end()) {
            m_open.erase(key);
            return;
        }
        open.value() = waiting->second.front();
        waiting->second.pop_front();
        if (waiting->second.empty())
            m_waiting.erase(waiting);
    }

    bool crossesLoss(const Open& open, const Event& now) const
    {
        const auto loss = m_lostUntil.find(lossScopeOf(now));
        return loss != m_lostUntil.end() && open.time < loss->second;
    }

    void add(const Open& open, Timestamp end, bool crossesLoss)
    {
        Origin owner;
        if (m_binding.rule.site == Rule::Site::Cpu)
            owner.cpu = m_found->origins[open.origin].cpu;
        else if (m_binding.rule.site == Rule::Site::Task)
            owner.pid = m_found->origins[open.origin].pid;
        SpanStack*& spans = m_tracks[mixed(digestOf(owner), open.track)];
        if (!spans)
            spans = &m_found->tracks.emplace_back(FoundSpans::Track{open.track, owner, SpanStack()}).spans;
        spans->add(m_found->arena,
                   {open.time, end - open.time, FoundSpans::labelOf(open.label, crossesLoss), open.origin});
    }

    void giveUp(const Open& open)
    {
        m_found->unended[{open.track, open.label}].push_back({.start = open.time, .detail = open.origin});
    }

    std::shared_ptr<FoundSpans> m_found;
    const Binding& m_binding = m_found->binding;
    Strictness m_strictness;
    bool m_staysOnCpu;
    /// By key: the span that the next end closes, and those that are next in line.
    tsl::robin_map<uint64_t, Open> m_open;
    std::unordered_map<uint64_t, std::deque<Open>> m_waiting;
    tsl::robin_map<uint64_t, uint32_t> m_origins;
    tsl::robin_map<uint64_t, SpanStack*> m_tracks;
    std::map<std::optional<Cpu>, Timestamp> m_lostUntil;
};

} // namespace

std::unique_ptr<Analysis> startSpans(const Rule& rule, Strictness strictness, const Recording& recording)
{
    return std::make_unique<SpanAnalysis>(rule, strictness, recording);
}

} // namespace tracefin::rules
