#pragma once

#include "model/formats/perfetto/wire.h"

#include <map>
#include <string>
#include <vector>

namespace tracefin::perfetto {

/// How Perfetto stores one of the kernel's events. The names are the kernel's, as in a trace.dat.
struct FtraceType {
    enum class Kind : uint8_t {
        Signed,
        Unsigned,
        Address,
        /// The id of an interned kernel symbol.
        Function,
        Repeated,
        Bytes,
    };
    struct Member {
        std::string name;
        Kind kind = Kind::Signed;
    };

    std::string system;
    std::string name;
    /// By field number. Those without a name are not known.
    std::vector<Member> members;
};

/// By their number in an FtraceEvent.
using FtraceTypes = std::map<uint32_t, FtraceType>;

const FtraceTypes& builtInTypes();
/// Adds a type that the trace itself describes.
void addDescribedType(Text descriptor, FtraceTypes& types);

} // namespace tracefin::perfetto
