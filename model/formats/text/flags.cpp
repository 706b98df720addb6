// The flag columns, the reverse of flagLetters.

#include "model/formats/text/line_head.h"
#include "model/store/event.h"

namespace tracefin::text {
namespace {

constexpr auto flagsByLetter(std::initializer_list<std::pair<char, int>> meanings)
{
    std::array<uint8_t, 256> table{};
    for (const auto& [letter, flags] : meanings)
        table[static_cast<uint8_t>(letter)] = static_cast<uint8_t>(flags);
    return table;
}

} // namespace

bool parseFlags(Text letters, LineHead& head)
{
    using enum Event::Flag;
    static constexpr auto kMasking =
        flagsByLetter({{'d', IrqsOff}, {'b', BottomHalvesOff}, {'D', IrqsOff | BottomHalvesOff}});
    static constexpr auto kResched = flagsByLetter({{'n', NeedResched},
                                                    {'p', PreemptResched},
                                                    {'N', NeedResched | PreemptResched},
                                                    {'l', LazyResched},
                                                    {'b', LazyResched | NeedResched},
                                                    {'L', LazyResched | PreemptResched},
                                                    {'B', LazyResched | NeedResched | PreemptResched}});
    static constexpr auto kContext = flagsByLetter(
        {{'h', HardIrq}, {'s', SoftIrq}, {'H', HardIrq | SoftIrq}, {'z', Nmi}, {'Z', Nmi | HardIrq}});

    // Since version 3.3, trace-cmd report -R prints the bits themselves.
    if (take(letters, "-0x")) {
        const auto bits = takeHex(letters);
        head.flags = static_cast<uint8_t>(bits.value_or(0));
        return bits && letters.empty();
    }
    if (letters.size() < 4 || letters.size() > 8 ||
        !std::ranges::all_of(letters, [](char c) { return c == '.' || isWordCharacter(c); }))
        return false;
    // PREEMPT_RT adds a column for lazy preemption before the context, and another after the depth.
    const size_t context = letters.size() >= 6 ? 3 : 2;
    const auto letter = [&](size_t column) { return static_cast<uint8_t>(letters[column]); };
    const int migration = letters.size() == 4 ? 0 : std::max(hexValue(letters.back()), 0);
    head.flags = kMasking[letter(0)] | kResched[letter(1)] | kContext[letter(context)];
    head.preemptCount = static_cast<uint8_t>(migration << 4 | std::max(hexValue(letters[context + 1]), 0));
    return true;
}

} // namespace tracefin::text
