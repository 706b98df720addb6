// No event says which interrupt belongs to a line, so that is worked out from where the line is read, from a
// rule, or from the timing of its edges.

#include "model/base/statistics.h"
#include "model/base/text.h"
#include "model/query/outliers.h"
#include "plugins/gpio/lines.h"
#include "plugins/shared/bus_statistics.h"
#include "plugins/shared/schedule.h"

#include <fmt/core.h>

namespace tracefin::gpio {
namespace {

/// The edges of one direction that were set, each with the first run of a handler before the next such edge.
struct Pairing {
    const Interrupt* interrupt = nullptr;
    std::vector<std::pair<size_t, const Handling*>> pairs;
    size_t edges = 0;
    Duration median{};
    Duration period{};

    Pairing(const Line& line, const Interrupt& candidate, bool isHigh) : interrupt(&candidate)
    {
        std::vector<Duration> delays;
        std::vector<Duration> periods;
        const auto& pulses = line.pulses;
        for (size_t index = 1; index < pulses.size(); ++index) {
            if (pulses[index].isHigh != isHigh || pulses[index].isRead)
                continue;
            ++edges;
            const Pulse& last = pulses[std::min(index + 1, pulses.size() - 1)];
            const TimeRange cycle{pulses[index].time(), last.range.end};
            periods.push_back(cycle.length());
            const auto runs = bus::startingIn(candidate.handlings, cycle);
            if (runs.empty() || pulses[index].crossesLoss ||
                (last.crossesLoss && runs[0].time() >= last.time()))
                continue;
            pairs.emplace_back(index, runs.data());
            delays.push_back(runs[0].time() - cycle.start);
        }
        median = percentile(delays, 50);
        period = percentile(periods, 50);
    }

    /// A handler that follows an edge belongs to it only if it is nearer to that one than to the next.
    bool isPrompt() const { return !pairs.empty() && median < period / 4; }
    /// Nearly every edge has a run soon after it, and the handler hardly runs otherwise.
    bool isConvincing(const Line& line) const
    {
        return edges >= kFewestForHabit && 10 * pairs.size() >= 9 * edges && isPrompt() && median < 1ms &&
               4 * interrupt->handlings.size() <= 5 * line.pulses.size();
    }
};

std::shared_ptr<const Response> responseTo(const Interrupt& interrupt, const Handling& handling,
                                           const char* link, const Document& document)
{
    Response response{link, fmt::format("irq {} {}", interrupt.number, interrupt.name), handling.time()};
    if (handling.woken)
        response.thread = document.threads().find(handling.woken->first, handling.woken->second);
    if (const auto schedule = document.shared<sched::Schedule>(); schedule && response.thread) {
        const auto wait = schedule->wakeupAt(*response.thread, handling.woken->second);
        if (wait && !wait->crossesLoss && !wait->isOpen)
            response.ran = wait->range.end;
    }
    return std::make_shared<const Response>(std::move(response));
}

void linkRead(Pulse& pulse, Timestamp lastEdge, const std::map<int64_t, Interrupt>& interrupts,
              const Document& document)
{
    const auto reader = document.threads().find(pulse.pid, pulse.time(), pulse.cpu);
    const std::string_view name = reader ? document.threads()[*reader].nameAt(pulse.time()) : "";
    // The kernel names an interrupt's thread "irq/61-drdy".
    const auto number = pulse.readIn               ? pulse.readIn
                        : name.starts_with("irq/") ? leadingInteger(name.substr(4))
                                                   : std::nullopt;
    const auto interrupt = number ? interrupts.find(*number) : interrupts.end();
    if (interrupt == interrupts.end())
        return;
    if (const auto runs = bus::startingIn(interrupt->second.handlings, {lastEdge, pulse.time() + 1ns});
        !runs.empty())
        pulse.response =
            responseTo(interrupt->second, runs.back(), pulse.readIn ? "handler" : "thread", document);
}

} // namespace

void linkInterrupts(Line& line, const std::map<int64_t, Interrupt>& interrupts, const std::string& named,
                    const Document& document)
{
    for (size_t index = 1; index < line.pulses.size() && !interrupts.empty(); ++index) {
        if (line.pulses[index].isRead)
            linkRead(line.pulses[index], line.pulses[index - 1].time() + 1ns, interrupts, document);
    }
    std::optional<Pairing> best[2];
    for (const auto& [number, interrupt] : interrupts) {
        if (!named.empty() && parseInteger(named) != number && !matchesGlob(named, interrupt.name))
            continue;
        for (const bool isHigh : {false, true}) {
            Pairing pairing(line, interrupt, isHigh);
            if ((named.empty() ? pairing.isConvincing(line) : !pairing.pairs.empty()) &&
                (!best[isHigh] || pairing.median < best[isHigh]->median))
                best[isHigh] = std::move(pairing);
        }
    }
    if (best[0] && best[1] && best[0]->interrupt == best[1]->interrupt &&
        2 * best[0]->interrupt->handlings.size() < 3 * std::max(best[0]->edges, best[1]->edges)) {
        // It runs once a cycle. Of a pulse that is shorter than the delay, the first edge has raised it.
        const bool keepsRising = best[0]->isPrompt() && best[1]->isPrompt()
                                     ? best[1]->median > best[0]->median
                                     : best[1]->median < best[0]->median;
        best[keepsRising ? 0 : 1].reset();
    }
    for (const auto& pairing : best) {
        for (size_t index = 0; pairing && index < pairing->pairs.size(); ++index) {
            const auto& [pulse, handling] = pairing->pairs[index];
            line.pulses[pulse].response =
                responseTo(*pairing->interrupt, *handling, named.empty() ? "timing" : "rule", document);
        }
    }
}

} // namespace tracefin::gpio
