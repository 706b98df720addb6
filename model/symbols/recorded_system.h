#pragma once

// What a recording says about the code that ran, and about the machine that ran it.

#include "model/base/ids.h"

#include <optional>
#include <string>
#include <vector>

namespace tracefin::symbols {

struct RecordedObject {
    enum class Kind : uint8_t {
        File,
        /// Code in anonymous memory, which its process may have described in perf-PID.map.
        Generated,
        Kernel,
        Module,
        /// Code that the kernel generated, such as a BPF program. Its path is its name.
        KernelFunction,
    };

    Kind kind = Kind::File;
    std::string path;
    /// In hexadecimal; empty if it was not recorded.
    std::string buildId;
    /// 0 if it was not recorded.
    uint64_t inode = 0;
    /// Of generated code.
    Pid process{};

    bool isInKernel() const { return kind >= Kind::Kernel; }
    auto operator<=>(const RecordedObject&) const = default;
};

struct Mapping {
    uint64_t start = 0;
    uint64_t end = 0;
    /// Of `start`, within the object.
    uint64_t offset = 0;
    /// An index into RecordedSystem::objects.
    uint32_t object = 0;

    uint64_t offsetOf(uint64_t address) const { return address - start + offset; }
};

struct RecordedSystem {
    /// As uname prints them. Each may be empty.
    std::string host;
    std::string release;
    std::string machine;

    std::vector<RecordedObject> objects;
    std::string kernelBuildId;
    /// A symbol such as "_text" and its address, which tell where this boot put the kernel. 0 if not known.
    std::string anchorName;
    uint64_t anchorAddress = 0;
    /// Where the kernel's mapping ends.
    uint64_t kernelEnd = 0;
    std::vector<Mapping> modules;
};

} // namespace tracefin::symbols
