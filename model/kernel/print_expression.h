#pragma once

#include "model/store/field.h"

namespace tracefin {

/// One argument of a print format, as a tree that is safe on any payload, from any thread.
/// Arithmetic is unsigned and unextended, as in trace-cmd, so that both print the same.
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
        Mask,
        Operator,
        Choice,
        Flags,
        Symbolic,
        Hex,
        Array,
        Bitmask,
        CpuList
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
    /// A constant's value, a cast's mask, or an operator's two characters.
    uint64_t m_number = 0;
    /// A constant's text, or a separator.
    std::string m_text;
    const Field* m_field = nullptr;
    std::vector<PrintExpression> m_operands;
    std::vector<Name> m_names;
};

/// "01-02-ff"
void appendHex(std::string& out, Bytes bytes, std::string_view separator);

} // namespace tracefin
