#include "flight/sched_decoder.h"

#include <traceevent/event-parse.h>
extern "C" {
#include <traceevent/kbuffer.h>
}

namespace tracefin::record {
namespace {

const Strings kWatched = {"sched:sched_switch", "sched:sched_waking", "sched:sched_wakeup",
                          "sched:sched_wakeup_new"};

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

Result<SchedDecoder> SchedDecoder::create(const Tracefs& top, const EventSelection& events, PageLayout page)
{
    SchedDecoder decoder(page);
    for (const auto& [event, filter] : events) {
        if (!contains(kWatched, event))
            continue;
        if (!filter.empty())
            return fail("--stop-on-latency needs every {}, so it cannot have a filter. Use --task.", event);
        const std::string format = TRY(top.read(eventFile(event, "format")));
        TRY(decoder.learn(event, format));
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
    if (tep_parse_format(parser.get(), &parsed, format.data(), format.size(), "sched") != 0)
        return fail("the format of {} cannot be parsed", event);

    bool complete = true;
    const auto field = [&](const char* name) {
        const tep_format_field* found = tep_find_field(parsed, name);
        complete &= found != nullptr;
        return found ? Field{static_cast<size_t>(found->offset), static_cast<size_t>(found->size)} : Field{};
    };
    if (event == "sched:sched_switch")
        m_switch = {parsed->id, field("prev_pid"), field("prev_state"), field("next_pid"),
                    field("next_comm")};
    else
        m_wakeups.push_back({parsed->id, field("pid")});
    if (!complete)
        return fail("{} lacks a field that --stop-on-latency needs", event);
    return {};
}

void SchedDecoder::decode(std::string_view page, DelayDetector& detector)
{
    if (m_page.followsLoss(page))
        detector.distrustUntil(Duration(static_cast<int64_t>(PageLayout::time(page))));
    kbuffer* walker = m_walker.get();
    if (kbuffer_load_subbuffer(walker, const_cast<char*>(page.data())) < 0)
        return;
    unsigned long long time = 0;
    for (void* event = kbuffer_read_event(walker, &time); event; event = kbuffer_next_event(walker, &time))
        decodeEvent({static_cast<const char*>(event), static_cast<size_t>(kbuffer_event_size(walker))},
                    Duration(static_cast<int64_t>(time)), detector);
}

void SchedDecoder::decodeEvent(std::string_view event, Duration time, DelayDetector& detector) const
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
            detector.add({time, pid(wakeup.pid), SchedChange::Woken});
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
