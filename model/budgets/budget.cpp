#include "model/budgets/budget.h"

#include "model/base/failure.h"
#include "model/base/text.h"
#include "model/rules/section.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <span>

namespace tracefin::budgets {
namespace {

using rules::Section;
using Kind = Budget::Kind;

constexpr unsigned kFileVersion = 1;
constexpr std::array kKindNames{"task", "periodic", "function", "span", "sql"};
constexpr std::array kStatisticNames{"max", "p99", "median", "total"};
constexpr std::array kDoubtNames{"warnings", "unfinished", "aperiodic", "empty"};

std::optional<double> numberFrom(std::string_view text)
{
    double number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc() && end == text.end() && std::isfinite(number) ? std::optional(number)
                                                                              : std::nullopt;
}

/// Empty if the value is not in quotes.
std::string quotedValue(Section& section, const std::string& key)
{
    return std::string(trimmed(attempt(key, [&] { return section.text(key, ""); }).value_or("")));
}

template <typename Choice>
std::set<Choice> choicesIn(Section& section, std::string_view key, std::span<const char* const> names)
{
    std::set<Choice> chosen;
    for (const std::string& word : section.texts(key)) {
        const auto found = std::ranges::find(names, word);
        if (found == names.end())
            section.fail(
                key, fmt::format(R"({} takes "{}", but not "{}")", key, fmt::join(names, "\", \""), word));
        chosen.insert(static_cast<Choice>(found - names.begin()));
    }
    return chosen;
}

Expression filterIn(Section& section, std::string_view key)
{
    const auto filter = Filter::parse(section.text(key, ""));
    if (!filter)
        section.fail(key, fmt::format("{}: {}", key, filter.error().message));
    return filter->expression();
}

void readSubject(Section& section, Budget& budget)
{
    for (size_t index = 0; index < kKindNames.size(); ++index) {
        const char* key = kKindNames[index];
        if (!section.has(key))
            continue;
        if (!budget.subject.empty())
            section.fail(key, fmt::format("a budget has one subject, but this has {} and {}",
                                          nameOf(budget.kind), key));
        budget.kind = static_cast<Kind>(index);
        budget.subject = trimmed(section.text(key, ""));
        if (budget.subject.empty())
            section.fail(key, fmt::format("{} is empty", key));
    }
    if (budget.kind == Kind::Span) {
        budget.where = filterIn(section, "where");
        budget.column = section.text("column", "");
    } else if (budget.kind == Kind::Periodic) {
        filterIn(section, "cycle");
        budget.cycle = section.text("cycle", "");
    }
}

void readLimit(Section& section, Statistic statistic, Budget& budget)
{
    const std::string key = nameOf(statistic);
    const std::string text = quotedValue(section, key);
    // A bare number could mean any unit.
    const auto time = text.ends_with('s') ? parseDuration(text) : std::nullopt;
    if (budget.kind == Kind::Sql && statistic != Statistic::Max)
        section.fail(key, "a query gives one number, so its limit is max");
    if (time && *time >= 0ns) {
        budget.limits[statistic] = nanos(*time);
        budget.isOfTime = true;
    } else if (budget.kind != Kind::Sql) {
        section.fail(key, key + R"( must be a time with its unit, in quotes, as in "500us" or "2ms")");
    } else if (const auto number = text.empty() ? section.real(key, 0) : numberFrom(text)) {
        budget.limits[statistic] = *number;
    } else {
        section.fail(key, key + R"( must be a number, or a time such as "500us")");
    }
}

void readGrowth(Section& section, Budget& budget)
{
    budget.compared = choicesIn<Statistic>(section, "growth_of", kStatisticNames);
    if (!section.has("growth"))
        return;
    const std::string text = quotedValue(section, "growth");
    budget.growth = text.ends_with('%') ? numberFrom(trimmed(text.substr(0, text.size() - 1))) : std::nullopt;
    if (!budget.growth || *budget.growth < -100)
        section.fail("growth", R"(growth must be a percentage in quotes, as in "20%")");
    if (budget.kind == Kind::Sql && !budget.compared.empty())
        section.fail("growth_of", "a query gives one number, so it takes no growth_of");
    if (!budget.compared.empty())
        return;
    for (const auto& [statistic, limit] : budget.limits)
        budget.compared.insert(statistic);
    if (budget.compared.empty())
        budget.compared = {Statistic::Max};
}

Budget budgetIn(Section& section)
{
    Budget budget{.line = section.line()};
    readSubject(section, budget);
    budget.name = section.text("name", nameOf(budget.kind) + ' ' + budget.subject);
    budget.isOfTime = budget.kind != Kind::Sql;
    for (const Statistic statistic : {Statistic::Max, Statistic::P99, Statistic::Median, Statistic::Total}) {
        if (section.has(nameOf(statistic)))
            readLimit(section, statistic, budget);
    }
    readGrowth(section, budget);
    budget.accepted = choicesIn<Doubt>(section, "accept", kDoubtNames);
    return budget;
}

/// Null if it is whole.
const char* lackOf(const Budget& budget)
{
    if (budget.subject.empty())
        return "a budget needs one of task, periodic, function, span and sql";
    if (!budget.growth && !budget.compared.empty())
        return "growth_of needs growth";
    return budget.limits.empty() && !budget.growth
               ? "a budget needs a limit: max, p99, median, total or growth"
               : nullptr;
}

} // namespace

std::string nameOf(Statistic statistic)
{
    return kStatisticNames[slot(statistic)];
}

std::string nameOf(Doubt doubt)
{
    return kDoubtNames[slot(doubt)];
}

std::string nameOf(Budget::Kind kind)
{
    return kKindNames[slot(kind)];
}

std::vector<Budget> parseBudgets(std::string_view text, const std::string& file)
{
    std::vector<Budget> budgets;
    Section::read(text, file, [&](Section& top) {
        if (!top.has("version"))
            top.fail("version", fmt::format("a file of budgets starts with version = {}", kFileVersion));
        if (top.number("version", 0, 1, INT32_MAX) > kFileVersion)
            top.fail("version", fmt::format("this Tracefin reads budgets up to version {}; use a newer one",
                                            kFileVersion));
        top.forEachTable("budget", [&](Section& section) { budgets.push_back(budgetIn(section)); });
    });
    // These come last, because a misspelt key is the likelier mistake, and has the better message.
    if (budgets.empty())
        throw Failure(file + ":1: it has no [[budget]], so there is nothing to check");
    for (const Budget& budget : budgets) {
        if (const char* lack = lackOf(budget))
            throw Failure(fmt::format("{}:{}: {}", file, budget.line, lack));
    }
    return budgets;
}

} // namespace tracefin::budgets
