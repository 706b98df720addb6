#pragma once

#include "flight/delay_detector.h"
#include "kernel/event_selection.h"
#include "kernel/tracefs.h"
#include "output/page.h"

#include <memory>

struct kbuffer;

namespace tracefin::record {

// Picks the switches and wake-ups out of ring-buffer pages.
class SchedDecoder {
public:
    static Result<SchedDecoder> create(const Tracefs& top, const EventSelection& events, PageLayout page);
    explicit SchedDecoder(PageLayout page);

    void decode(std::string_view page, DelayDetector& detector);

private:
    struct Field {
        size_t offset = 0;
        size_t size = 0;
    };
    struct Wakeup {
        int id = 0;
        Field pid;
    };
    struct Switch {
        int id = 0;
        Field previousPid;
        Field previousState;
        Field nextPid;
        Field nextComm;
    };

    Result<> learn(const std::string& event, const std::string& format);
    void decodeEvent(std::string_view event, Duration time, DelayDetector& detector) const;
    static int64_t number(std::string_view event, Field field);

    PageLayout m_page;
    std::unique_ptr<kbuffer, void (*)(kbuffer*)> m_walker;
    Switch m_switch;
    std::vector<Wakeup> m_wakeups;
};

} // namespace tracefin::record
