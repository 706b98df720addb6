#include "model/formats/perfdata/user_registers.h"

namespace tracefin::perfdata {
namespace {

struct RegisterLayout {
    /// For each number of DWARF's, perf's. Empty where they are the same.
    std::vector<unsigned> numbers;
    /// By DWARF's number.
    size_t stackPointer = 0;
    /// By perf's number.
    unsigned pc = 0;
    uint64_t addressMask = UINT64_MAX;
};

const RegisterLayout* layoutOf(std::string_view machine, bool is32Bit)
{
    static const RegisterLayout kAmd64{{0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8}, 7, 8};
    static const RegisterLayout kI386{{0, 2, 3, 1, 7, 6, 4, 5, 8}, 4, 8, UINT32_MAX};
    static const RegisterLayout kArm64{{}, 31, 32, (uint64_t{1} << 48) - 1};
    static const RegisterLayout kArmOnArm64{{}, 13, 32, UINT32_MAX - 1};
    static const RegisterLayout kArm{{}, 13, 15, UINT32_MAX - 1};
    static const RegisterLayout kRiscV{{}, 2, 0};
    if (machine == "x86_64" || (machine.starts_with('i') && machine.ends_with("86")))
        return is32Bit ? &kI386 : &kAmd64;
    if (machine.starts_with("aarch64") || machine == "arm64")
        return is32Bit ? &kArmOnArm64 : &kArm64;
    return machine.starts_with("arm") ? &kArm : machine.starts_with("riscv") ? &kRiscV : nullptr;
}

} // namespace

bool canUnwind(std::string_view machine)
{
    return layoutOf(machine, false) != nullptr;
}

std::optional<symbols::MachineState> userStateOf(const Sample& sample, std::string_view machine,
                                                 bool bigEndian)
{
    const RegisterLayout* const layout = sample.stack.empty() ? nullptr : layoutOf(machine, sample.is32Bit);
    if (!layout || sample.registers.empty())
        return std::nullopt;
    // A sample has only the registers of the mask, in their order.
    const auto valueOf = [&, mask = sample.attribute->registerMask](size_t number) -> uint64_t {
        const auto index = static_cast<size_t>(std::popcount(mask & ((uint64_t{1} << number) - 1)));
        const uint64_t value =
            (mask >> number & 1) != 0 ? load<uint64_t>(&sample.registers[8 * index], bigEndian) : 0;
        return sample.is32Bit ? value & UINT32_MAX : value;
    };
    symbols::MachineState state{.pc = valueOf(layout->pc),
                                .stackPointer = layout->stackPointer,
                                .wordSize = sample.is32Bit ? 4U : 8U,
                                .bigEndian = bigEndian,
                                .addressMask = layout->addressMask,
                                .stack = sample.stack};
    const size_t count = layout->numbers.empty() ? state.registers.size() : layout->numbers.size();
    for (size_t number = 0; number < count; ++number)
        state.registers[number] = valueOf(layout->numbers.empty() ? number : layout->numbers[number]);
    state.stackStart = state.registers[state.stackPointer];
    return state;
}

} // namespace tracefin::perfdata
