#pragma once

#include <cstdint>

namespace tracefin {

/// How many times larger some bytes are than what they take in the user's file. Compression within
/// compression multiplies, so every layer is judged together with those around it.
class Expansion {
public:
    /// The expansion of `unpacked` bytes that came of `packed` of these. Throws Failure if no trace is like
    /// that.
    Expansion within(uint64_t packed, uint64_t unpacked) const;

private:
    double m_ratio = 1;
};

} // namespace tracefin
