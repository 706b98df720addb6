#pragma once

#include "flight/delay_detector.h"
#include "kernel/event_selection.h"
#include "kernel/tracefs.h"
#include "output/page.h"

#include <memory>

struct kbuffer;

namespace tracefin::record {

// Picks the switches, wake-ups and timers out of ring-buffer pages; or else the samples of a tracer.
class SchedDecoder {
public:
    // `tracer` is timerlat, osnoise or empty.
    static Result<SchedDecoder> create(const Tracefs& top, const EventSelection& events, PageLayout page,
                                       const std::string& tracer);
    explicit SchedDecoder(PageLayout page);

    void decode(uint32_t cpu, std::string_view page, DelayDetector& detector);

private:
    struct Field {
        size_t offset = 0;
        size_t size = 0;
    };
    struct Wakeup {
        int id = 0;
        Field pid;
    };
    struct Timer {
        int id = 0;
        SchedChange::Kind kind{};
        Field address;
        Field time;
    };
    struct Sample {
        int id = 0;
        std::string tracer;
        Field pid;
        Field length;
        Field context;
    };
    struct Switch {
        int id = 0;
        Field previousPid;
        Field previousState;
        Field nextPid;
        Field nextComm;
    };

    Result<> learn(const std::string& event, const std::string& format);
    void decodeEvent(std::string_view event, Duration time, uint32_t cpu, DelayDetector& detector) const;
    static int64_t number(std::string_view event, Field field);

    PageLayout m_page;
    std::unique_ptr<kbuffer, void (*)(kbuffer*)> m_walker;
    Switch m_switch;
    std::vector<Wakeup> m_wakeups;
    std::vector<Timer> m_timers;
    std::optional<Sample> m_sample;
};

} // namespace tracefin::record
