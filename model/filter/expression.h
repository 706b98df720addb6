#pragma once

#include "model/base/ids.h"
#include "model/base/time.h"

#include <tl/expected.hpp>

#include <set>
#include <string>
#include <vector>

namespace tracefin {

/// Where a filter is wrong, and how.
struct FilterError {
    std::string message;
    size_t position = 0;
    size_t length = 0;
    /// What to put in its place, if something is near enough.
    std::string suggestion;
};

template <typename T>
using FilterResult = tl::expected<T, FilterError>;

/// A parsed filter. It knows nothing of any trace yet.
struct Expression {
    enum class Kind : uint8_t { All, Any, Not, Compare, Task, Cpus, Event, Text, Time };
    enum class Operator : uint8_t {
        Equal,
        NotEqual,
        Less,
        LessOrEqual,
        Greater,
        GreaterOrEqual,
        HasBits,
        Glob,
        Regex
    };

    /// All of no operands is true.
    Kind kind = Kind::All;
    std::vector<Expression> operands;

    /// The field of a comparison.
    std::string field;
    Operator op = Operator::Equal;
    /// What is compared with, or the argument of a shorthand.
    std::string literal;
    bool isQuoted = false;
    std::set<Cpu> cpus;
    TimeRange range;
    /// Of the field or the argument, in the filter's text.
    size_t position = 0;

    bool keepsEverything() const
    {
        return kind == Kind::All && std::ranges::all_of(operands, &Expression::keepsEverything);
    }
};

/// What the filter bar and --filter hold: terms side by side, each shown as a chip.
/// Repeats of `task:`, `cpu:` or `event:` combine with *or*; everything else combines with *and*.
struct Filter {
    struct Term {
        std::string text;
        Expression expression;
    };
    std::vector<Term> terms;

    static FilterResult<Filter> parse(std::string_view text);
    std::string text() const;
    Expression expression() const;
};

/// "task:cyclictest" or "task:\"Net Poll\"".
std::string shorthand(std::string_view keyword, std::string_view argument);
/// "0,2-3"
std::optional<std::set<Cpu>> parseCpuList(std::string_view text);

} // namespace tracefin
