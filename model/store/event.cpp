#include "model/store/event.h"

namespace tracefin {

std::string flagLetters(const Event& event)
{
    // Each column shows two flags: neither, the first, the second, or both.
    const auto column = [&](Event::Flag first, Event::Flag second, std::string_view letters) {
        return letters[(event.flags & first ? 1U : 0U) + (event.flags & second ? 2U : 0U)];
    };
    constexpr std::string_view kDepths = ".123456789abcdef";
    return {
        column(Event::IrqsOff, Event::BottomHalvesOff, ".dbD"),
        column(Event::NeedResched, Event::PreemptResched, event.flags & Event::LazyResched ? "lbLB" : ".npN"),
        event.flags & Event::Nmi ? column(Event::Nmi, Event::HardIrq, ".z.Z")
                                 : column(Event::HardIrq, Event::SoftIrq, ".hsH"),
        kDepths[event.preemptCount & 0xfU], kDepths[event.preemptCount / 16U]};
}

uint8_t* Chunk::reset(size_t size)
{
    if (bytes.size() < size + kPadding) {
        // The next chunk may be a little larger again.
        const size_t spare = bytes.empty() ? 0 : size / 4;
        bytes = std::vector<uint8_t>(size + spare + kPadding);
    }
    events.clear();
    losses.clear();
    damagedBytes = 0;
    return bytes.data();
}

} // namespace tracefin
