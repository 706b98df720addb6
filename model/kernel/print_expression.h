#pragma once

#include "model/store/field.h"

struct tep_print_arg;

namespace tracefin {

/// One argument of a print format: libtraceevent's parse of it, copied into a tree that is safe on any
/// payload, from any thread. Arithmetic is unsigned and unextended, as in trace-cmd, so that both print the
/// same.
class PrintExpression {
public:
    /// A kernel variable stands for its address, since its value is not recorded.
    using AddressOf = std::function<uint64_t(std::string_view)>;

    /// Returns nothing if the argument uses something that cannot be evaluated from a payload.
    static std::optional<PrintExpression>
    compile(const tep_print_arg* argument, const std::vector<Field>& fields, const AddressOf& addressOf);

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
    class Compiler;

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
