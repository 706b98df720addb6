// Pairs starts with ends by their keys. An event that is both ends one span and then starts the next.

#include "model/document/document.h"
#include "model/plugin/notes.h"
#include "model/rules/found_spans.h"
#include "model/rules/rule_plugin.h"
#include "model/rules/start_texts.h"

namespace tracefin::rules {
namespace {

/// The body of a note. An event with two different keys comes whole instead.
struct Edge {
    enum SpanKind : uint8_t { Neither = kWholeEvent + 1, Start, End, EndAndStart };

    uint64_t key = 0;
    uint32_t texts = 0;
};

class EdgeTaker final : public NoteTaker {
public:
    EdgeTaker(const Binding& binding, StartTextTable& table)
        : m_binding(binding), m_startTexts(binding, table)
    {
    }

    void take(const NoteBatch& batch) override
    {
        batch.forEach([&](const Event& event, Note& note) {
            const BoundType& type = m_binding[event.type];
            const BoundTrigger* end = type.endFor(event);
            const BoundTrigger* start = type.startFor(event);
            if (!start)
                return note.write(end ? Edge::End : Edge::Neither, Edge{end ? end->keyOf(event) : 0});
            const Edge edge{
                start->keyOf(event),
                m_startTexts.of(*start, event, static_cast<Pid>(start->subject->identity(event)))};
            if (edge.texts == StartTextCache::kTooMany || (end && end->keyOf(event) != edge.key))
                return batch.keepWhole(event, note);
            note.write(end ? Edge::EndAndStart : Edge::Start, edge);
        });
    }

private:
    const Binding& m_binding;
    StartTextCache m_startTexts;
};

/// StartTexts, with numbers for its texts.
struct SpanKind {
    uint32_t track = 0;
    uint32_t label = 0;
    uint32_t origin = 0;
    /// Points to null until a span has gone there.
    SpanStack** spans = nullptr;
};
struct Open {
    Timestamp time;
    SpanKind kind;
};

class SpanAnalysis final : public NoteAnalysis {
public:
    SpanAnalysis(const Rule& rule, Strictness strictness, const Recording& recording)
        : m_found(std::make_shared<FoundSpans>(rule, strictness, recording)),
          m_staysOnCpu(std::ranges::all_of(
              rule.ends, [](const Trigger& end) { return std::ranges::count(end.key, "common_cpu") > 0; }))
    {
    }

    void attach(const Document& document) override { m_found->binding.attach(document); }
    Subscription subscription() const override { return m_binding.subscription(); }

    std::unique_ptr<NoteTaker> makeNoteTaker() override
    {
        return std::make_unique<EdgeTaker>(m_binding, m_startTexts);
    }

    void follow(std::span<const Note> notes) override
    {
        for (const Note& note : notes) {
            const auto edge = note.as<Edge>();
            if (note.kind == Edge::End || note.kind == Edge::EndAndStart)
                end(note, edge.key);
            if (note.kind == Edge::Start || note.kind == Edge::EndAndStart)
                start(note, edge.key, kindOf(edge.texts));
            else if (note.kind == kWholeEvent) [[unlikely]]
                followWhole(note, eventOf(note));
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
        if (!m_found->tracks.empty() && m_binding.rule.kind == Rule::Kind::Span && m_binding.rule.hasFindings)
            results.findings = spanFindings(m_found, document);
        results.warnings = m_binding.complaints(document.trace());
        if (m_binding.strictness == Strictness::Events && results.warnings.empty() && m_found->tracks.empty())
            results.warnings.push_back(m_binding.complaint("it finds nothing; check its filters and keys"));
        return results;
    }

private:
    static uint64_t digestOf(const Origin& origin)
    {
        return mixed(0, slot(origin.cpu.value_or(Cpu{-1})) << 32 | static_cast<uint32_t>(origin.pid));
    }

    /// What another CPU loses cannot be the end of a span that stays on its own.
    std::optional<Cpu> lossScopeOf(const Note& note) const
    {
        return m_staysOnCpu ? m_binding.cpuOf(note.stream) : std::nullopt;
    }

    void followWhole(const Note& note, const Event& event)
    {
        if (event.type == kGapType) {
            Timestamp& until = m_lostUntil.try_emplace(lossScopeOf(note), kMinTime).first->second;
            until = std::max(until, gapOf(event).range.end);
            return;
        }
        if (const BoundTrigger* trigger = m_binding[event.type].endFor(event))
            end(note, trigger->keyOf(event));
        if (const BoundTrigger* trigger = m_binding[event.type].startFor(event)) {
            start(
                note, trigger->keyOf(event),
                kindOf(m_found->trackNames.numberOf(*trigger->track, event),
                       m_found->labels.numberOf(*trigger->label, event),
                       {static_cast<Pid>(trigger->subject->identity(event)), m_binding.cpuOf(event.stream)}));
        }
    }

    const SpanKind& kindOf(uint32_t texts)
    {
        if (texts >= m_kinds.size() || !m_kinds[texts].spans) [[unlikely]] {
            const auto& [track, label, pid, cpu] = m_startTexts[texts];
            m_kinds.resize(std::max<size_t>(m_kinds.size(), texts + 1));
            m_kinds[texts] =
                kindOf(m_found->trackNames.numberOf(track), m_found->labels.numberOf(label), {pid, cpu});
        }
        return m_kinds[texts];
    }

    SpanKind kindOf(uint32_t track, uint32_t label, Origin origin)
    {
        const auto [known, isNew] =
            m_origins.try_emplace(digestOf(origin), static_cast<uint32_t>(m_origins.size()));
        if (isNew)
            m_found->origins.push_back(origin);
        return {track, label, known->second, &m_tracks[mixed(digestOf(ownerOf(origin)), track)]};
    }

    Origin ownerOf(const Origin& origin) const
    {
        const Rule::Site site = m_binding.rule.site;
        return {site == Rule::Site::Task ? origin.pid : Pid{},
                site == Rule::Site::Cpu ? origin.cpu : std::nullopt};
    }

    void start(const Note& note, uint64_t key, const SpanKind& kind)
    {
        const Open open{note.time, kind};
        if (m_binding.rule.kind == Rule::Kind::Instant)
            return add(open, note.time, false);
        if (const auto [place, isNew] = m_open.try_emplace(key, open); !isNew)
            startAgain(key, place.value(), open, crossesLoss(place->second, note));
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

    void end(const Note& note, uint64_t key)
    {
        const auto open = m_open.find(key);
        if (open == m_open.end())
            return;
        add(open->second, note.time, crossesLoss(open->second, note));
        const auto waiting = m_waiting.empty() ? m_waiting.end() : m_waiting.find(key);
        if (waiting == m_waiting.end()) {
            m_open.erase(open);
            return;
        }
        open.value() = waiting->second.front();
        waiting->second.pop_front();
        if (waiting->second.empty())
            m_waiting.erase(waiting);
    }

    bool crossesLoss(const Open& open, const Note& now) const
    {
        if (m_lostUntil.empty())
            return false;
        const auto loss = m_lostUntil.find(lossScopeOf(now));
        return loss != m_lostUntil.end() && open.time < loss->second;
    }

    void add(const Open& open, Timestamp end, bool crossesLoss)
    {
        const SpanKind& kind = open.kind;
        SpanStack*& spans = *kind.spans;
        if (!spans)
            spans = &m_found->tracks
                         .emplace_back(FoundSpans::Track{kind.track, ownerOf(m_found->origins[kind.origin]),
                                                         SpanStack()})
                         .spans;
        spans->add(m_found->arena,
                   {open.time, end - open.time, FoundSpans::labelOf(kind.label, crossesLoss), kind.origin});
    }

    void giveUp(const Open& open)
    {
        m_found->unended[{open.kind.track, open.kind.label}].push_back(
            {.start = open.time, .detail = open.kind.origin});
    }

    std::shared_ptr<FoundSpans> m_found;
    const Binding& m_binding = m_found->binding;
    bool m_staysOnCpu;
    /// By key: the span that the next end closes, and those that are next in line.
    tsl::robin_map<uint64_t, Open> m_open;
    std::unordered_map<uint64_t, std::deque<Open>> m_waiting;
    tsl::robin_map<uint64_t, uint32_t> m_origins;
    std::unordered_map<uint64_t, SpanStack*> m_tracks;
    StartTextTable m_startTexts;
    /// By the number of their StartTexts.
    std::vector<SpanKind> m_kinds;
    std::map<std::optional<Cpu>, Timestamp> m_lostUntil;
};

} // namespace

std::unique_ptr<Analysis> startSpans(const Rule& rule, Strictness strictness, const Recording& recording)
{
    return std::make_unique<SpanAnalysis>(rule, strictness, recording);
}

} // namespace tracefin::rules
