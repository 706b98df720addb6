#pragma once

// Finds a sample's callers in the registers and the piece of stack that were recorded with it.
//
// libdw reads the call frame information. Its own unwinder needs a session for each process and serves one
// thread, whereas a rule that has been looked up once serves every process and every core.

#include "model/base/bytes.h"

#include <elfutils/libdw.h>

#include <array>
#include <optional>
#include <vector>

namespace tracefin::symbols {

/// A thread's state in one of its frames.
struct MachineState {
    static constexpr size_t kRegisters = 32;

    /// By their numbers in DWARF.
    std::array<uint64_t, kRegisters> registers{};
    uint64_t pc = 0;
    size_t stackPointer = 0;
    uint32_t wordSize = 8;
    bool bigEndian = false;
    /// Without the bits in which some processors sign a return address, or mark the instruction set.
    uint64_t addressMask = UINT64_MAX;
    uint64_t stackStart = 0;
    Bytes stack;

    /// Empty beyond the recorded piece.
    std::optional<uint64_t> wordAt(uint64_t address) const;
};

/// How to get from one instruction to its function's caller.
class UnwindRule {
public:
    /// Empty if the table does not cover the address.
    static std::optional<UnwindRule> at(Dwarf_CFI* table, uint64_t address);

    /// False at the outermost frame, and where the recorded stack ends.
    bool stepOut(MachineState& state) const;
    /// Then the caller was interrupted, and its address is no return address.
    bool isSignalFrame() const { return m_isSignalFrame; }

private:
    using Program = std::vector<Dwarf_Op>;

    Program m_frameAddress;
    /// The registers that the function has changed, and how to get each back.
    std::vector<std::pair<size_t, Program>> m_saved;
    /// Empty in the outermost frame.
    std::optional<size_t> m_returnRegister;
    bool m_isSignalFrame = false;
};

} // namespace tracefin::symbols
