#pragma once

#include "model/store/field.h"

namespace tracefin {

/// One argument of a print format, as a tree that is safe on any payload, from any thread.
/// Arithmetic is that of C, as in the kernel. A number is kept widened to 64 bits, with its sign if it has
/// one.
class PrintExpression {
public:
    class Parser;

    uint64_t number(const Event& event) const;
    /// As %s shows it.
    void appendText(const Event& event, std::string& out) const;
    /// What the expression points to.
    Bytes bytes(const Event& event) const;

private:
    enum class Kind : uint8_t {
        Constant,
        Field,
        Length,
        Element,
        Cast,
        Operator,
        Choice,
        Flags,
        Symbolic,
        Hex,
        Array,
        Bitmask,
        CpuList
    };
    struct Type {
        uint32_t size = 4;
        bool isSigned = true;

        uint64_t convert(uint64_t number) const;
        /// C works in nothing narrower than an int.
        Type promoted() const { return size < 4 ? Type() : *this; }
        /// What an operator converts both its operands to.
        Type commonWith(Type other) const;
    };
    struct Name {
        int64_t value;
        std::string text;
    };

    static constexpr uint64_t codeOf(std::string_view symbol)
    {
        return static_cast<uint8_t>(symbol[0]) +
               (symbol.size() > 1 ? 256U * static_cast<uint8_t>(symbol[1]) : 0);
    }

    uint64_t calculate(const Event& event) const;
    void appendFlags(uint64_t bits, std::string& out) const;
    void appendArray(const Event& event, std::string& out) const;
    void appendBitmask(const Event& event, std::string& out) const;
    void appendCpuList(const Event& event, std::string& out) const;

    Kind m_kind = Kind::Constant;
    Type m_type;
    /// A constant's value, or an operator's two characters.
    uint64_t m_number = 0;
    /// A constant's text, or a separator.
    std::string m_text;
    const Field* m_field = nullptr;
    std::vector<PrintExpression> m_operands;
    std::vector<Name> m_names;
};

/// "1-3,5". `isSet` is asked about one bit past the count.
void appendBitList(std::string& out, size_t count, const std::function<bool(size_t)>& isSet);
/// "01-02-ff"
void appendHex(std::string& out, Bytes bytes, std::string_view separator);

} // namespace tracefin
