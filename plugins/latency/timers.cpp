#include "plugins/latency/timers.h"

#include "model/load/reread.h"

namespace tracefin::latency {
namespace {

/// Less than this is the ordinary cost of taking an interrupt.
constexpr Duration kLeastOverdue = 100us;

enum class TimerEvent : uint8_t { None, Start, Cancel, Expire, Return, Wake };

struct TimerLayout {
    TimerEvent role = TimerEvent::None;
    const Field* subject = nullptr;
    const Field* time = nullptr;
};

struct TimerNote {
    /// The timer's address, folded to fit; or the woken pid.
    uint32_t subject;
    Pid emitter;
    int64_t time;
};

class TimerNoteTaker final : public NoteTaker {
public:
    explicit TimerNoteTaker(const std::vector<TimerLayout>& layouts) : m_layouts(layouts) {}

    void take(const NoteBatch& batch) override
    {
        batch.forEach([this](const Event& event, Note& note) {
            const TimerLayout& layout = m_layouts[slot(event.type)];
            const auto subject = static_cast<uint64_t>(layout.subject->integer(event));
            const uint64_t folded =
                layout.role == TimerEvent::Wake ? subject : subject * 0x9e3779b97f4a7c15 >> 32;
            note.detail = event.flags;
            note.write(raw(layout.role),
                       TimerNote{static_cast<uint32_t>(folded), event.pid, layout.time->integer(event, -1)});
        });
    }

private:
    const std::vector<TimerLayout>& m_layouts;
};

class TimerAnalysis final : public NoteAnalysis {
public:
    TimerAnalysis(const Trace& trace, Timers& timers) : m_trace(trace), m_timers(timers)
    {
        const std::map<std::string_view, std::tuple<TimerEvent, const char*, const char*>> known{
            {"hrtimer_start", {TimerEvent::Start, "hrtimer", "expires"}},
            {"hrtimer_cancel", {TimerEvent::Cancel, "hrtimer", ""}},
            {"hrtimer_expire_entry", {TimerEvent::Expire, "hrtimer", "now"}},
            {"hrtimer_expire_exit", {TimerEvent::Return, "hrtimer", ""}},
            {trace.has("sched_waking") ? "sched_waking" : "sched_wakeup", {TimerEvent::Wake, "pid", ""}}};
        for (const auto& [id, count] : trace.typeCounts()) {
            const EventType& type = trace.schema()[id];
            if (const auto found = known.find(type.name()); found != known.end()) {
                const auto& [role, subject, time] = found->second;
                m_layouts.resize(slot(id) + 1);
                m_layouts.back() = {role, &type.field(subject), &type.field(time)};
                m_types.push_back(id);
            }
        }
    }

    Subscription subscription() const override { return {m_types}; }
    std::unique_ptr<NoteTaker> makeNoteTaker() override
    {
        return std::make_unique<TimerNoteTaker>(m_layouts);
    }
    Results finish(const Document& /*document*/) override { return {}; }

    void follow(std::span<const Note> notes) override
    {
        for (const Note& note : notes) {
            if (const auto cpu = m_trace.cpuOf(note.stream))
                follow(note, *cpu, m_expiring[*cpu]);
        }
    }

private:
    struct Started {
        Timestamp time;
        int64_t expires = 0;
        Pid starter{};
    };
    struct Expiring {
        uint32_t timer = 0;
        Timestamp due;
        Pid starter{};
        Pid interrupted{};
    };

    void follow(const Note& note, Cpu cpu, std::vector<Expiring>& expiring)
    {
        if (note.type == kGapType) {
            // A timer may be started again unseen, and would then look late.
            m_started.clear();
            m_blindUntil =
                std::max(m_blindUntil, std::min(gapOf(eventOf(note)).range.end, m_trace.range().end));
            return expiring.clear();
        }
        const auto [subject, emitter, time] = note.as<TimerNote>();
        const bool inInterrupt = (note.detail & (Event::HardIrq | Event::SoftIrq)) != 0;
        switch (static_cast<TimerEvent>(note.kind)) {
        case TimerEvent::Start:
            if (note.time >= m_blindUntil)
                m_started[subject] = {note.time, time, inInterrupt ? kIdlePid : emitter};
            return;
        case TimerEvent::Cancel:
            if (const auto started = m_started.find(subject); started != m_started.end() && !inInterrupt &&
                                                              emitter != kIdlePid &&
                                                              started->second.starter == emitter)
                m_timers.timeouts[emitter].push_back({started->second.time, note.time});
            return;
        case TimerEvent::Expire:
            // Only a soft timer can be interrupted by another, so older entries have lost their exits.
            if (expiring.size() > 1)
                expiring.erase(expiring.begin());
            return expiring.push_back(expire(note, cpu));
        case TimerEvent::Return:
            std::erase_if(expiring, [timer = subject](const Expiring& each) { return each.timer == timer; });
            return;
        default:
            if (!expiring.empty() && expiring.back().interrupted == emitter &&
                (inInterrupt || note.detail == 0)) {
                const Pid woken{static_cast<int32_t>(subject)};
                m_timers.wakeups[woken].push_back(
                    {note.time, expiring.back().due, cpu, expiring.back().starter == woken});
                // Without exits, nothing else would end it.
                if (!m_hasExits)
                    expiring.clear();
            }
        }
    }

    Expiring expire(const Note& note, Cpu cpu)
    {
        const auto [timer, emitter, now] = note.as<TimerNote>();
        Expiring expiring{timer, note.time, kIdlePid, emitter};
        const auto started = m_started.extract(timer);
        if (!started)
            return expiring;
        expiring.starter = started.mapped().starter;
        if (const int64_t expires = started.mapped().expires; expires >= 0 && now > expires) {
            // A timer that is set to a time in the past is late only from its start on.
            expiring.due -= std::min(Duration(now - expires), note.time - started.mapped().time);
        }
        m_timers.worstLateness = std::max(m_timers.worstLateness, note.time - expiring.due);
        const bool isSoft = (note.detail & (Event::HardIrq | Event::SoftIrq)) == Event::SoftIrq;
        if (!isSoft && note.time - expiring.due >= kLeastOverdue) {
            for (const auto key : {std::optional(cpu), std::optional<Cpu>()})
                addOverdue(m_timers.overdue[key], {expiring.due, note.time});
        }
        return expiring;
    }

    static void addOverdue(std::vector<TimeRange>& ranges, TimeRange range)
    {
        for (; !ranges.empty() && ranges.back().end >= range.start; ranges.pop_back())
            range.start = std::min(range.start, ranges.back().start);
        ranges.push_back(range);
    }

    const Trace& m_trace;
    Timers& m_timers;
    bool m_hasExits = m_trace.has("hrtimer_expire_exit");
    std::vector<TimerLayout> m_layouts;
    std::vector<TypeId> m_types;
    std::unordered_map<uint32_t, Started> m_started;
    std::unordered_map<Cpu, std::vector<Expiring>> m_expiring;
    Timestamp m_blindUntil = kMinTime;
};

} // namespace

Timers Timers::of(const Trace& trace, Progress& progress)
{
    Timers timers{.areRecorded = trace.has("hrtimer_start") && trace.has("hrtimer_expire_entry")};
    if (timers.areRecorded) {
        TimerAnalysis analysis(trace, timers);
        Subscriber subscriber(analysis, trace.recording(), 0);
        reread(trace, {&subscriber, 1}, progress);
    }
    return timers;
}

const TimerWakeup* Timers::wakeupOf(Pid pid, TimeRange sleep) const
{
    const auto own = wakeups.find(pid);
    if (own == wakeups.end())
        return nullptr;
    const auto found = std::ranges::lower_bound(own->second, sleep.end, {}, &TimerWakeup::time);
    return found != own->second.end() && found->time == sleep.end ? &*found : nullptr;
}

bool Timers::hasTimeout(Pid pid, TimeRange sleep) const
{
    const auto own = timeouts.find(pid);
    if (own == timeouts.end())
        return false;
    const auto found = std::ranges::lower_bound(own->second, sleep.end, {}, &TimeRange::end);
    return found != own->second.end() && found->start <= sleep.start;
}

std::span<const TimeRange> Timers::overdueIn(std::optional<Cpu> cpu, TimeRange range) const
{
    const auto own = overdue.find(cpu);
    if (own == overdue.end())
        return {};
    const auto first = std::ranges::upper_bound(own->second, range.start, {}, &TimeRange::end);
    return {first, std::ranges::lower_bound(first, own->second.end(), range.end, {}, &TimeRange::start)};
}

} // namespace tracefin::latency
