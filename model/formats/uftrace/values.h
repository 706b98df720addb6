#pragma once

#include "model/base/bytes.h"
#include "model/formats/uftrace/callees.h"

namespace tracefin::uftrace {

/// Reads the arguments or the result that follow a record.
class ValueReader {
public:
    explicit ValueReader(const Info& info);

    /// How many bytes the values take, which may be more than there are.
    size_t measure(const ValueSpecs& specs, Bytes bytes) const;
    /// As `uftrace replay` shows them. They must all be within `bytes`, and 8 more bytes must be readable.
    void print(const ValueSpecs& specs, Bytes bytes, const Callee& callee, const AddressSpace& space,
               std::string& out) const;

private:
    size_t sizeOf(const ValueSpec& spec, Bytes bytes) const;
    void printReal(Bytes bytes, std::string& out) const;
    void printInteger(const ValueSpec& spec, const uint8_t* bytes, std::string& out) const;
    void printEnum(const ValueSpec& spec, const uint8_t* bytes, const Module* module, std::string& out) const;

    bool m_bigEndian;
    uint32_t m_longSize;
    Enums m_wellKnownEnums;
};

} // namespace tracefin::uftrace
