#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tracefin {

/// What the program's own file adds to a recorded function. Both are empty if that file is not at hand.
struct Signature {
    /// "/src/ingest.cpp:28"
    std::string definition;
    /// A name for each recorded argument, which may be empty.
    std::vector<std::string> parameters;
};

/// A Recording whose events number their functions may be this too. Thread-safe.
class ProgramRecording {
public:
    virtual ~ProgramRecording() = default;

    virtual bool isInSystemLibrary(uint64_t function) const = 0;
    /// It reads the program's debug data when first asked.
    virtual Signature signatureOf(uint64_t function) const = 0;
};

} // namespace tracefin
