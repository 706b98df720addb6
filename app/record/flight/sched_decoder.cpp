#include "flight/sched_decoder.h"

#include <traceevent/event-parse.h>
extern "C" {
#include <traceevent/kbuffer.h>
}

namespace tracefin::record {
namespace {

const Strings kWatched = {"sched:sched_switch", "sched:sched_waking", "sched:sched_wakeup",
                          "sched:sched_wakeup_new"};

const Strings kTimers = {"timer:hrtimer_start", "timer:hrtimer_expire_entry", "timer:hrtimer_expire_exit"};
constexpr auto kTimerlatSample = "ftrace:timerlat";
constexpr auto kOsnoiseSample = "osnoise:sample_threshold";

SchedChange::Kind kindOfSwitchOut(int64_t state)
{
    // The mark of a preemption lies above these bits. Before Linux 4.14, an idle kernel thread was
    // uninterruptible with one more bit, so only that state alone counts.
    constexpr int64_t kSleepStates = 0xff;
    constexpr int64_t kUninterruptible = 2;
    if ((state & kSleepStates) == 0)
        return SchedChange::Preempted;
    return state == kUninterruptible ? SchedChange::Blocks : SchedChange::Sleeps;
}

template <typename T>
int64_t load(std::string_view bytes)
{
    T value = 0;
    bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
}

} // namespace

Result<SchedDecoder> SchedDecoder::create(const Tracefs& top, const EventSelection& events, PageLayout page,
                                          const std::string& tracer)
{
    SchedDecoder decoder(page);
    const auto learn = [&](const std::string& event) -> Result<> {
        return decoder.learn(event, TRY(top.read(eventFile(event, "format"))));
    };
    if (!tracer.empty()) {
        TRY(learn(tracer == "timerlat" ? kTimerlatSample : kOsnoiseSample));
        return decoder;
    }
    // With some of their events filtered out, timers would seem late that are not.
    if (std::ranges::all_of(kTimers, [&](const std::string& event) {
            return events.contains(event) && events.at(event).empty();
        })) {
        for (const std::string& event : kTimers)
            TRY(learn(event));
    }
    for (const auto& [event, filter] : events) {
        if (!contains(kWatched, event))
            continue;
        if (!filter.empty())
            return fail("--stop-on-latency needs every {}, so it cannot have a filter. Use --task.", event);
        TRY(learn(event));
    }
    return decoder;
}

SchedDecoder::SchedDecoder(PageLayout page)
    : m_page(page),
      m_walker(
          kbuffer_alloc(page.longSize == 8 ? KBUFFER_LSIZE_8 : KBUFFER_LSIZE_4, KBUFFER_ENDIAN_SAME_AS_HOST),
          kbuffer_free)
{
}

Result<> SchedDecoder::learn(const std::string& event, const std::string& format)
{
    const std::unique_ptr<tep_handle, void (*)(tep_handle*)> parser(tep_alloc(), tep_free);
    tep_set_long_size(parser.get(), static_cast<int>(m_page.longSize));
    tep_event* parsed = nullptr;
    // Only the fields are needed, and the library does not know all that a print format may hold.
    const std::string fields = format.substr(0, format.find("print fmt:")) + "print fmt: \"\"\n";
    if (tep_parse_format(parser.get(), &parsed, fields.data(), fields.size(), "events") != 0)
        return fail("the format of {} cannot be parsed", event);

    bool complete = true;
    const auto field = [&](const char* name) {
        const tep_format_field* found = tep_find_any_field(parsed, name);
        complete &= found != nullptr;
        return found ? Field{static_cast<size_t>(found->offset), static_cast<size_t>(found->size)} : Field{};
    };
    if (event == "sched:sched_switch")
        m_switch = {parsed->id, field("prev_pid"), field("prev_state"), field("next_pid"),
                    field("next_comm")};
    else if (event == kTimers[0])
        m_timers.push_back({parsed->id, SchedChange::TimerSet, field("hrtimer"), field("expires")});
    else if (event == kTimers[1])
        m_timers.push_back({parsed->id, SchedChange::TimerFires, field("hrtimer"), field("now")});
    else if (event == kTimers[2])
        m_timers.push_back({parsed->id, SchedChange::TimerDone});
    else if (event == kTimerlatSample)
        m_sample = {parsed->id, "timerlat", field("common_pid"), field("timer_latency"), field("context")};
    else if (event == kOsnoiseSample)
        m_sample = {parsed->id, "osnoise", field("common_pid"), field("duration")};
    else
        m_wakeups.push_back({parsed->id, field("pid")});
    if (!complete)
        return fail("{} lacks a field that --stop-on-latency needs", event);
    return {};
}

void SchedDecoder::decode(uint32_t cpu, std::string_view page, DelayDetector& detector)
{
    if (m_page.followsLoss(page))
        detector.distrustUntil(Duration(static_cast<int64_t>(PageLayout::time(page))));
    kbuffer* walker = m_walker.get();
    if (kbuffer_load_subbuffer(walker, const_cast<char*>(page.data())) < 0)
        return;
    unsigned long long time = 0;
    for (void* event = kbuffer_read_event(walker, &time); event; event = kbuffer_next_event(walker, &time))
        decodeEvent({static_cast<const char*>(event), static_cast<size_t>(kbuffer_event_size(walker))},
                    Duration(static_cast<int64_t>(time)), cpu, detector);
}

void SchedDecoder::decodeEvent(std::string_view event, Duration time, uint32_t cpu,
                               DelayDetector& detector) const
{
    const auto pid = [event](Field field) { return static_cast<int>(number(event, field)); };
    const int64_t id = number(event, {0, sizeof(uint16_t)});
    if (id == m_switch.id && event.size() > m_switch.nextComm.offset) {
        detector.add(
            {time, pid(m_switch.previousPid), kindOfSwitchOut(number(event, m_switch.previousState))});
        SchedChange run{time, pid(m_switch.nextPid), SchedChange::Runs};
        event.copy(run.comm.data(), run.comm.size(), m_switch.nextComm.offset);
        detector.add(run);
    }
    for (const Wakeup& wakeup : m_wakeups)
        if (id == wakeup.id)
            detector.add({.time = time, .pid = pid(wakeup.pid), .kind = SchedChange::Woken, .cpu = cpu});
    for (const Timer& timer : m_timers)
        if (id == timer.id)
            detector.add({.time = time,
                          .kind = timer.kind,
                          .cpu = cpu,
                          .timer = number(event, timer.address),
                          .value = Duration(number(event, timer.time))});
    // timerlat measures first in the interrupt, which is context 0, and then in its thread.
    if (m_sample && id == m_sample->id &&
        (m_sample->context.size == 0 || number(event, m_sample->context) != 0)) {
        SchedChange sample{.time = time,
                           .pid = pid(m_sample->pid),
                           .kind = SchedChange::Measured,
                           .cpu = cpu,
                           .value = Duration(number(event, m_sample->length))};
        m_sample->tracer.copy(sample.comm.data(), sample.comm.size() - 1);
        detector.add(sample);
    }
}

int64_t SchedDecoder::number(std::string_view event, Field field)
{
    if (field.offset + field.size > event.size())
        return 0;
    event.remove_prefix(field.offset);
    switch (field.size) {
    case 2:
        return load<uint16_t>(event);
    case 4:
        return load<int32_t>(event);
    case 8:
        return load<int64_t>(event);
    default:
        return 0;
    }
}

} // namespace tracefin::record
