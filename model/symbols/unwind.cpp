#include "model/symbols/unwind.h"

#include <dwarf.h>

#include <memory>

namespace tracefin::symbols {
namespace {

std::optional<uint64_t> combined(uint8_t operation, uint64_t left, uint64_t right)
{
    switch (operation) {
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_and:
        return left & right;
    case DW_OP_shl:
        return left << (right & 63);
    case DW_OP_ge:
        return static_cast<int64_t>(left) >= static_cast<int64_t>(right);
    default:
        return std::nullopt;
    }
}

/// Knows the operations that compilers, linkers and C libraries put into call frame information.
std::optional<uint64_t> evaluate(std::span<const Dwarf_Op> program, const MachineState& state,
                                 uint64_t frameAddress, bool givesLocation)
{
    std::array<uint64_t, 16> stack{};
    size_t size = 0;
    const auto inRegister = [&](uint64_t number, uint64_t offset) {
        return number < state.registers.size() ? std::optional(state.registers[number] + offset)
                                               : std::nullopt;
    };
    for (const Dwarf_Op& step : program) {
        const uint8_t atom = step.atom;
        std::optional<uint64_t> result;
        if (atom == DW_OP_regx)
            return inRegister(step.number, 0);
        if (atom == DW_OP_call_frame_cfa) {
            result = frameAddress;
        } else if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
            result = atom - DW_OP_lit0;
        } else if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
            result = step.number;
        } else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
            result = inRegister(uint64_t{atom} - DW_OP_breg0, step.number);
        } else if (atom == DW_OP_bregx) {
            result = inRegister(step.number, step.number2);
        } else if (size > 0 && atom == DW_OP_stack_value) {
            return stack[size - 1];
        } else if (size > 0 && atom == DW_OP_plus_uconst) {
            result = stack[--size] + step.number;
        } else if (size > 0 && atom == DW_OP_deref) {
            result = state.wordAt(stack[--size]);
        } else if (size > 1) {
            size -= 2;
            result = combined(atom, stack[size], stack[size + 1]);
        }
        if (!result || size == stack.size())
            return std::nullopt;
        stack[size++] = *result;
    }
    return size == 0 ? std::nullopt : givesLocation ? state.wordAt(stack[size - 1]) : stack[size - 1];
}

} // namespace

std::optional<uint64_t> MachineState::wordAt(uint64_t address) const
{
    const uint64_t offset = address - stackStart;
    if (offset >= stack.size() || stack.size() - offset < wordSize)
        return std::nullopt;
    return wordSize == 8 ? load<uint64_t>(&stack[offset], bigEndian)
                         : load<uint32_t>(&stack[offset], bigEndian);
}

std::optional<UnwindRule> UnwindRule::at(Dwarf_CFI* table, uint64_t address)
{
    Dwarf_Frame* frame = nullptr;
    if (!table || dwarf_cfi_addrframe(table, address, &frame) != 0)
        return std::nullopt;
    const std::unique_ptr<Dwarf_Frame, void (*)(void*)> owner(frame, std::free);
    UnwindRule rule;
    Dwarf_Op* steps = nullptr;
    size_t count = 0;
    const int returnRegister = dwarf_frame_info(frame, nullptr, nullptr, &rule.m_isSignalFrame);
    if (dwarf_frame_cfa(frame, &steps, &count) != 0)
        return std::nullopt;
    rule.m_frameAddress.assign(steps, steps + count);
    for (size_t number = 0; number < MachineState::kRegisters; ++number) {
        std::array<Dwarf_Op, 3> room{};
        if (dwarf_frame_register(frame, static_cast<int>(number), room.data(), &steps, &count) != 0)
            continue;
        if (count > 0)
            rule.m_saved.emplace_back(number, Program(steps, steps + count));
        const bool isUndefined = count == 0 && steps != nullptr;
        if (static_cast<int>(number) == returnRegister && !isUndefined)
            rule.m_returnRegister = number;
    }
    return rule;
}

bool UnwindRule::stepOut(MachineState& state) const
{
    const auto frameAddress = evaluate(m_frameAddress, state, 0, false);
    if (!frameAddress || !m_returnRegister)
        return false;
    auto registers = state.registers;
    registers[state.stackPointer] = *frameAddress;
    for (const auto& [number, program] : m_saved) {
        // In an epilogue, what has been restored already lies below the recorded stack.
        if (const auto value = evaluate(program, state, *frameAddress, true))
            registers[number] = *value;
        else if (number == *m_returnRegister)
            return false;
    }
    const uint64_t pc = registers[*m_returnRegister] & state.addressMask;
    const uint64_t before = state.registers[state.stackPointer];
    const uint64_t after = registers[state.stackPointer];
    state.registers = registers;
    const bool hasMoved = after > before || (after == before && pc != state.pc);
    state.pc = pc;
    return hasMoved && pc != 0;
}

} // namespace tracefin::symbols
