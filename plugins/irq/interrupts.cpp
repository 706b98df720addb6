#include "plugins/irq/interrupts.h"

#include <fmt/core.h>

namespace tracefin::irq {

std::string Source::label() const
{
    switch (kind) {
    case Kind::Softirq:
        return "softirq " + name;
    case Kind::Irq:
        return fmt::format("irq {} {}", number.value_or(0), name);
    case Kind::Nmi:
        return "NMI " + name;
    default:
        return "interrupt " + name;
    }
}

const Source* Interrupts::sourceAt(Cpu cpu, Timestamp time, bool softirq) const
{
    const auto found = cpus.find(cpu);
    const Source* innermost = nullptr;
    for (size_t depth = 0; found != cpus.end() && depth < found->second.byDepth.size(); ++depth) {
        // With times rounded to microseconds, a handler's last act falls on its very end.
        const auto span = found->second.byDepth[depth].before(time + 1ns);
        if (span && span->end() >= time && (sources[sourceOf(*span)].kind == Kind::Softirq) == softirq)
            innermost = &sources[sourceOf(*span)];
    }
    return innermost;
}

} // namespace tracefin::irq
