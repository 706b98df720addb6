#include "plugins/shared/interrupts.h"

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

void forEachHandling(const Interrupts& interrupts, const Scope& scope,
                     const std::function<void(const Handling&)>& visit)
{
    for (const auto& entry : interrupts.cpus) {
        const Cpu cpu = entry.first;
        Handling earlierParts;
        for (const SpanList& spans : entry.second.byDepth) {
            spans.forEach(scope.has(cpu) ? scope.range : TimeRange{kMinTime, kMinTime},
                          [&](const Span& span) {
                              Handling handling{Interrupts::sourceOf(span), cpu, span.range(), span.duration,
                                                span.duration - Duration(span.detail)};
                              if (earlierParts.source == handling.source) {
                                  handling.total += std::exchange(earlierParts.total, {});
                                  handling.self += std::exchange(earlierParts.self, {});
                              }
                              if (Interrupts::isSuspended(span))
                                  earlierParts = handling;
                              else if (span.start >= scope.range.start)
                                  visit(handling);
                          });
        }
    }
}

} // namespace tracefin::irq
