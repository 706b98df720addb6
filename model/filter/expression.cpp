//   filter     = { or }
//   or         = and { "||" and }
//   and        = unary { "&&" unary }
//   unary      = ("!" | "-") unary | "(" or ")" | shorthand | comparison | [system "/"] event ":" or
//   shorthand  = ("task" | "pid" | "cpu" | "event" | "text") ":" literal
//   comparison = field operator literal

#include "model/filter/expression.h"

#include "model/base/text.h"
#include "model/store/recording.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <array>

namespace tracefin {
namespace {

using Kind = Expression::Kind;
using Operator = Expression::Operator;

constexpr int kDeepest = 100;
constexpr size_t kLongest = 256 << 10;
/// A few letters can stand for many of each of these.
constexpr size_t kMostCpusNamed = 2 * size_t{kMostCpus};
constexpr int kMostRegexSteps = 10'000;

struct Spelling {
    std::string_view text;
    Operator op;
};
// Longer ones first. "!~" is a negated "=~".
constexpr std::array<Spelling, 11> kOperators{{
    {"==", Operator::Equal},
    {"!=", Operator::NotEqual},
    {"<=", Operator::LessOrEqual},
    {">=", Operator::GreaterOrEqual},
    {"=~", Operator::Regex},
    {"!~", Operator::Regex},
    {"<", Operator::Less},
    {">", Operator::Greater},
    {"&", Operator::HasBits},
    {"~", Operator::Glob},
    {"=", Operator::Equal},
}};

Expression negated(Expression operand)
{
    return {.kind = Kind::Not, .operands = {std::move(operand)}};
}

class Parser {
public:
    explicit Parser(std::string_view text) : m_text(text) {}

    Filter filter()
    {
        if (m_text.size() > kLongest)
            fail(fmt::format("The filter is longer than {} bytes.", withCommas(kLongest)), 0);
        Filter result;
        while (!rest().empty()) {
            const size_t start = m_at;
            Expression expression = disjunction();
            result.terms.push_back(
                {std::string(trimmed(m_text.substr(start, m_at - start))), std::move(expression)});
        }
        return result;
    }

private:
    /// Skips blanks first.
    std::string_view rest()
    {
        m_at = std::min(m_text.find_first_not_of(" \t\r\n", m_at), m_text.size());
        return m_text.substr(m_at);
    }

    bool accept(std::string_view token)
    {
        const bool found = rest().starts_with(token);
        m_at += found ? token.size() : 0;
        return found;
    }

    [[noreturn]] void fail(std::string message, size_t position, std::string suggestion = {}) const
    {
        throw FilterError{std::move(message), position, std::max<size_t>(m_at - position, 1),
                          std::move(suggestion)};
    }

    Expression joined(Kind kind, std::string_view separator, Expression (Parser::*operand)())
    {
        Expression result{.kind = kind};
        do
            result.operands.push_back((this->*operand)());
        while (accept(separator));
        return result.operands.size() == 1 ? std::move(result.operands[0]) : std::move(result);
    }
    Expression disjunction() { return joined(Kind::Any, "||", &Parser::conjunction); }
    Expression conjunction() { return joined(Kind::All, "&&", &Parser::unary); }

    Expression unary()
    {
        if (++m_depth > kDeepest)
            fail(fmt::format("The filter is nested too deeply: more than {} levels.", kDeepest), m_at);
        Expression result;
        if (accept("!") || accept("-")) {
            result = negated(unary());
        } else if (accept("(")) {
            const size_t opening = m_at - 1;
            // The wrapper keeps "(task:a)" from combining with other tasks by *or*.
            result.operands.push_back(disjunction());
            if (!accept(")"))
                fail("This bracket is not closed.", opening);
        } else {
            result = named();
        }
        --m_depth;
        return result;
    }

    Expression named()
    {
        const std::string_view text = rest();
        const size_t start = m_at;
        const std::string name(text.begin(), std::ranges::find_if_not(text, [](char c) {
                                   return isWordCharacter(c) || c == '/' || c == '*' || c == '.';
                               }));
        m_at += name.size();
        if (name.empty())
            fail(text.empty() ? "The filter ends too early."
                              : fmt::format("A field's name should be here, not \"{}\".",
                                            printable(text.substr(0, 1))),
                 start);
        if (!accept(":"))
            return comparison(name, start);
        if (name == "task" || name == "pid")
            return withLiteral({.kind = Kind::Task});
        if (name == "event" || name == "text")
            return withLiteral({.kind = name == "event" ? Kind::Event : Kind::Text});
        if (name == "cpu")
            return cpuList();
        const size_t colon = m_at;
        if (const auto keyword = nearestWord(name, {"task", "cpu", "event", "text"});
            keyword && name.size() <= 5 && rest().find_first_of("=<>~&") == std::string_view::npos) {
            m_at = colon;
            fail(fmt::format("There is no \"{}:\". Did you mean \"{}:\"?", name, *keyword), start,
                 *keyword + ':');
        }
        Expression event{.kind = Kind::Event, .literal = name, .position = start};
        return rest().empty() ? event : Expression{.operands = {std::move(event), disjunction()}};
    }

    Expression cpuList()
    {
        Expression result = withLiteral({.kind = Kind::Cpus});
        const auto cpus = parseCpuList(result.literal);
        if (!cpus)
            fail(fmt::format("CPUs are given as in 0,2-3. Each is below {}, and a list names at most {}.",
                             withCommas(kMostCpus), withCommas(kMostCpusNamed)),
                 result.position);
        if ((m_cpusNamed += cpus->size()) > kMostCpusNamed)
            fail(fmt::format("The filter names more than {} CPUs.", withCommas(kMostCpusNamed)),
                 result.position);
        result.cpus = *cpus;
        return result;
    }

    Expression comparison(const std::string& field, size_t start)
    {
        const auto* spelling =
            rest().starts_with("&&")
                ? kOperators.end()
                : std::ranges::find_if(kOperators, [&](const Spelling& each) { return accept(each.text); });
        if (spelling == kOperators.end()) {
            m_at = start + field.size();
            fail(
                fmt::format("\"{0}\" needs a comparison, as in {0} == 1. For a task, write task:{0}.", field),
                start);
        }
        Expression result = withLiteral({.kind = Kind::Compare, .field = field, .op = spelling->op});
        if (result.op == Operator::Regex) {
            const RE2 pattern(result.literal, RE2::Quiet);
            if (!pattern.ok())
                fail("This is no regular expression: " + pattern.error() + ".", result.position);
            if ((m_regexSteps += pattern.ProgramSize()) > kMostRegexSteps)
                fail(fmt::format("The filter's regular expressions are too large: more than {} instructions.",
                                 withCommas(kMostRegexSteps)),
                     result.position);
        }
        if (result.op == Operator::HasBits && !parseInteger(result.literal))
            fail("& needs a number.", result.position);
        result.position = start;
        return spelling->text == "!~" ? negated(std::move(result)) : result;
    }

    Expression withLiteral(Expression result)
    {
        const std::string_view text = rest();
        result.position = m_at;
        result.isQuoted = text.starts_with('"') || text.starts_with('\'');
        if (!result.isQuoted) {
            result.literal =
                text.substr(0, std::min({text.find_first_of(" \t\r\n()"), text.find("&&"), text.find("||")}));
            m_at += result.literal.size();
            if (result.literal.empty() || result.literal.find_first_of("=<>") == 0)
                fail("A value is missing here.", result.position);
            return result;
        }
        for (size_t at = 1; at < text.size(); ++at) {
            if (text[at] == text[0]) {
                m_at += at + 1;
                return result;
            }
            // Other backslashes stay, for regular expressions.
            if (text[at] == '\\' && at + 1 < text.size() && (text[at + 1] == text[0] || text[at + 1] == '\\'))
                ++at;
            result.literal += text[at];
        }
        m_at = m_text.size();
        fail("This quote is not closed.", result.position);
    }

    std::string_view m_text;
    size_t m_at = 0;
    int m_depth = 0;
    size_t m_cpusNamed = 0;
    int m_regexSteps = 0;
};

/// Terms of one family combine with *or*. KernelShark's "event: condition" is of the family of events.
Kind familyOf(const Filter::Term& term)
{
    const Expression& expression = term.expression;
    if (expression.kind == Kind::Task || expression.kind == Kind::Cpus || expression.kind == Kind::Event)
        return expression.kind;
    const bool isEventWithCondition = expression.kind == Kind::All && expression.operands.size() == 2 &&
                                      expression.operands[0].kind == Kind::Event &&
                                      !term.text.starts_with("event:");
    return isEventWithCondition ? Kind::Event : Kind::All;
}

} // namespace

FilterResult<Filter> Filter::parse(std::string_view text)
{
    try {
        return Parser(text).filter();
    } catch (const FilterError& error) {
        return tl::unexpected(error);
    }
}

std::string Filter::text() const
{
    std::string all;
    for (const Term& term : terms)
        all += (all.empty() ? "" : " ") + term.text;
    return all;
}

Expression Filter::expression() const
{
    Expression all;
    for (const Kind family : {Kind::Cpus, Kind::Event, Kind::Task, Kind::All}) {
        Expression group{.kind = family == Kind::All ? Kind::All : Kind::Any};
        for (const Term& term : terms) {
            if (familyOf(term) == family)
                group.operands.push_back(term.expression);
        }
        if (!group.operands.empty())
            all.operands.push_back(std::move(group));
    }
    return all;
}

std::string shorthand(std::string_view keyword, std::string_view argument)
{
    const std::string start = std::string(keyword) + ':';
    if (!argument.empty() && argument.find_first_of(" \t\r\n()\"'&|=<>") == std::string_view::npos)
        return start + std::string(argument);
    std::string quoted;
    for (const char c : argument)
        quoted += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
    return start + '"' + quoted + '"';
}

std::optional<std::set<Cpu>> parseCpuList(std::string_view text)
{
    std::set<Cpu> cpus;
    size_t named = 0;
    while (!text.empty()) {
        const std::string_view item = takeUntil(text, ',');
        const size_t dash = item.find('-');
        const auto first = parseInteger(trimmed(item.substr(0, dash)));
        const auto last =
            dash == std::string_view::npos ? first : parseInteger(trimmed(item.substr(dash + 1)));
        if (!first || !last || *first < 0 || *first > *last || *last >= kMostCpus)
            return std::nullopt;
        if ((named += static_cast<size_t>(*last - *first) + 1) > kMostCpusNamed)
            return std::nullopt;
        for (int64_t cpu = *first; cpu <= *last; ++cpu)
            cpus.insert(static_cast<Cpu>(cpu));
    }
    return cpus.empty() ? std::nullopt : std::optional(cpus);
}

} // namespace tracefin
