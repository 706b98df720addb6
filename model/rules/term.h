#pragma once

// What a name or a formula in a rule stands for. In order: one of the rule's `fields`, a group of its
// `match`, a field that filters know too, and a field of a printed message.

#include "model/filter/operand.h"
#include "model/kernel/printed_reader.h"
#include "model/rules/formula.h"

namespace re2 {
class RE2;
}

namespace tracefin::rules {

/// A trigger's regular expression.
class Matcher {
public:
    static Result<Matcher> compile(const std::string& pattern);
    /// A pattern that matches just the texts that start so.
    static std::string startingWith(std::string_view text);

    bool matches(std::string_view text) const;
    std::vector<std::string> groupNames() const;
    /// Absent if the group took no part in the match.
    Value group(std::string_view text, const std::string& name) const;

private:
    std::shared_ptr<const re2::RE2> m_pattern;
};

/// The names that a trigger can use on one type of event.
struct Vocabulary {
    const FieldContext& context;
    const EventType& type;
    /// Null unless the type holds printed messages.
    const PrintedReader* printed = nullptr;
    /// The rule has picked the messages by their function, which `event` then stands for.
    bool picksSources = false;
    std::optional<Matcher> matcher;
    /// Formulas by name.
    std::map<std::string, std::string> fields;

    /// What `match` is tried on: a printed message, or else the event's text.
    std::function<std::string(const Event&)> textReader() const;
    /// Empty unless the name is of a field that only rules have, or of a printed one.
    Reader derived(const std::string& name) const;
    std::vector<std::string> names() const;
};

/// Reads a field, or computes a formula, for the events of one type.
class Term {
public:
    /// Throws MissingField.
    Term(const Vocabulary& vocabulary, const std::string& text);

    /// Equal for equal values of this term, and cheaper than they are.
    uint64_t identity(const Event& event) const
    {
        return m_operand ? m_operand->identity(event) : identityByValue(event);
    }
    /// The same between terms, so that a printed name pairs with a tracepoint's.
    uint64_t key(const Event& event) const
    {
        return m_isPlainNumber ? m_operand->identity(event) : identityByValue(event);
    }
    Value value(const Event& event) const { return m_operand ? m_operand->value(event) : m_reader(event); }
    /// NaN if it is no number.
    double number(const Event& event) const;
    bool isAddress() const { return m_operand && m_operand->field() && m_operand->field()->isAddress; }

private:
    uint64_t identityByValue(const Event& event) const;

    std::optional<Operand> m_operand;
    Reader m_reader;
    bool m_isPlainNumber = false;
};

} // namespace tracefin::rules
