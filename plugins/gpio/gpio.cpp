// Collects the levels of GPIO lines, and the handlers and wake-ups that their edges may lead to.

#include "model/rules/devices.h"
#include "plugins/gpio/lines.h"
#include "plugins/shared/bus_analysis.h"

namespace tracefin {
namespace gpio {
namespace {

enum class Role : uint8_t { Level, Entry, Exit, Wakeup };

struct Layout {
    const EventType& type;
    Role role;
    /// Of the line, the interrupt or the task.
    const Field& number = type.field(role == Role::Level ? "gpio" : role == Role::Wakeup ? "pid" : "irq");
    const Field& value = type.field("value");
    const Field& isRead = type.field("get");
    const Field& name = type.field("name");
};

std::string ruleFor(const Document& document, const char* table, int64_t line)
{
    for (const rules::DeviceMap& map : rules::deviceMaps(document, rules::kGpioSection, table)) {
        if (const auto found = map.registers.find(static_cast<uint64_t>(line)); found != map.registers.end())
            return found->second;
    }
    return {};
}

class GpioAnalysis final : public bus::EventFollower<Layout> {
public:
    using EventFollower::EventFollower;

    void attach(const Document& document) override
    {
        const Trace& trace = document.trace();
        want("gpio_value", Role::Level);
        if (!trace.has("gpio_value") || !trace.has("irq_handler_entry") || !trace.has("irq_handler_exit"))
            return;
        want("irq_handler_entry", Role::Entry);
        want("irq_handler_exit", Role::Exit);
        want(trace.has("sched_waking") ? "sched_waking" : "sched_wakeup", Role::Wakeup);
    }

    Results finish(const Document& document) override
    {
        const auto lines = std::make_shared<std::vector<Line>>();
        for (auto& [number, pulses] : m_pulses) {
            end(pulses.back(), document.trace().range().end);
            const std::string name = ruleFor(document, "names", number);
            Line& line = lines->emplace_back(
                Line{number, name.empty() ? "GPIO " + std::to_string(number) : name, std::move(pulses)});
            linkInterrupts(line, m_interrupts, ruleFor(document, "interrupts", number), document);
        }
        return lines->empty() ? Results() : present(lines, document.threads());
    }

private:
    struct Running {
        Interrupt* interrupt;
        size_t index;
    };

    void end(Pulse& pulse, Timestamp time) const
    {
        pulse.range.end = time;
        pulse.crossesLoss = pulse.time() < lostUntil();
    }

    void follow(const Event& event, const Layout& layout) override
    {
        const int64_t number = layout.number.integer(event, -1);
        const auto cpu = cpuOf(event);
        // A GPIO controller's handler calls those of its lines.
        std::vector<Running>& running = m_running[cpu];
        // A handler's exit may be among lost events.
        std::erase_if(running, [&](const Running& each) {
            return each.interrupt->handlings[each.index].time() < lostUntil();
        });
        Handling* innermost =
            running.empty() ? nullptr : &running.back().interrupt->handlings[running.back().index];
        if (number < 0)
            return;
        if (layout.role == Role::Entry) {
            Interrupt& interrupt = m_interrupts[number];
            if (interrupt.handlings.empty())
                interrupt = {number, std::string(layout.name.text(event))};
            std::erase_if(running, [&](const Running& each) { return each.interrupt == &interrupt; });
            running.push_back({&interrupt, interrupt.handlings.size()});
            interrupt.handlings.push_back({{event.time, event.time}});
        } else if (layout.role == Role::Exit && innermost) {
            innermost->range.end = event.time;
            running.pop_back();
        } else if (layout.role == Role::Wakeup && innermost && !innermost->woken) {
            innermost->woken = {static_cast<Pid>(number), event.time};
        } else if (const int64_t value = layout.value.integer(event, -1);
                   layout.role == Role::Level && value >= 0) {
            // A failed read logs its error as the value.
            std::vector<Pulse>& pulses = m_pulses[number];
            if (!pulses.empty() && pulses.back().isHigh == (value > 0))
                return;
            if (!pulses.empty())
                end(pulses.back(), event.time);
            const bool isRead = layout.isRead.integer(event) != 0;
            pulses.push_back({.range = {event.time, event.time},
                              .pid = event.pid,
                              .cpu = cpu,
                              .isHigh = value > 0,
                              .isRead = isRead,
                              .readIn = isRead && innermost ? std::optional(running.back().interrupt->number)
                                                            : std::nullopt});
        }
    }

    std::map<int64_t, std::vector<Pulse>> m_pulses;
    std::map<int64_t, Interrupt> m_interrupts;
    std::map<std::optional<Cpu>, std::vector<Running>> m_running;
};

} // namespace
} // namespace gpio

Plugin gpioPlugin()
{
    return {
        .name = "gpio",
        .description = "GPIO lines, their pulses, and the interrupts of their edges",
        .needs = {"sched", kSpiProtocolsPlugin},
        .tables = gpio::tableInfos(),
        .start = [](const Recording& recording) { return std::make_unique<gpio::GpioAnalysis>(recording); }};
}

} // namespace tracefin
