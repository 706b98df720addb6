#include "model/budgets/report.h"

#include "model/base/markup.h"
#include "model/base/text.h"
#include "model/query/explanation_text.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace tracefin::budgets {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kReportVersion = 1;

const char* wordFor(Status status)
{
    return std::array{"holds", "unjudged", "broken"}[slot(status)];
}

bool isWhole(Amount amount)
{
    return amount == std::floor(amount) && std::abs(amount) <= INT64_MAX;
}

std::string amountInWords(Amount amount, const Budget& budget)
{
    if (budget.isOfTime && std::abs(amount) < nanos(kMaxTime))
        return formatDuration(Duration(static_cast<int64_t>(amount)));
    return isWhole(amount) ? withCommas(static_cast<int64_t>(amount))
                           : fmt::format("{:g}", static_cast<double>(amount));
}

std::string checkInWords(const Check& check, const Budget& budget)
{
    const std::string name = budget.kind == Budget::Kind::Sql ? "result" : nameOf(check.statistic);
    if (check.status == Status::Unjudged)
        return fmt::format("{}{} cannot be judged: {}", check.isOfGrowth ? "growth of " : "", name,
                           check.reason);
    const char* verdict = check.status == Status::Broken ? "over" : "within";
    const std::string value = amountInWords(*check.value, budget);
    if (!check.isOfGrowth)
        return fmt::format("{} {} is {} {}", name, value, verdict, amountInWords(*check.limit, budget));
    const std::string change =
        *check.baseline == 0
            ? ""
            : fmt::format(" ({:+.1f}%)", static_cast<double>(100 * (*check.value - *check.baseline) /
                                                             std::abs(*check.baseline)));
    return fmt::format("{} went from {} to {}{}, which is {} {:+g}%", name,
                       amountInWords(*check.baseline, budget), value, change, verdict, *budget.growth);
}

std::string worstInWords(const Verdict& verdict, const ThreadTable& threads)
{
    const Instance& worst = *verdict.worst;
    const Place& place = worst.place;
    return fmt::format("Worst: {}{} at {} s{}", worst.name.empty() ? "" : worst.name + ", ",
                       formatDuration(worst.length), formatSeconds(place.range.start, 6),
                       place.thread ? ", in " + threads[*place.thread].label(place.range.end) : "");
}

/// All that is said of one budget, below its name.
std::string detailsOf(const Verdict& verdict, const Report& report)
{
    std::string text;
    for (const Check& check : verdict.checks)
        text += printable(checkInWords(check, verdict.budget)) + '\n';
    for (const std::string& note : verdict.notes)
        text += note + '\n';
    if (verdict.status() != Status::Broken || !verdict.worst)
        return text;
    const ThreadTable& threads = report.document->threads();
    return text + printable(worstInWords(verdict, threads)) + '\n' +
           (verdict.explanation ? explanationAsText(*verdict.explanation, threads)
                                : "The trace does not show what kept it.\n");
}

int64_t countOf(const Report& report, Status status)
{
    return std::ranges::count(report.verdicts, status, &Verdict::status);
}

Json amountAsJson(std::optional<Amount> amount)
{
    return !amount            ? Json()
           : isWhole(*amount) ? Json(static_cast<int64_t>(*amount))
                              : Json(static_cast<double>(*amount));
}

Json worstAsJson(const Instance& worst, const ThreadTable& threads)
{
    const Place& place = worst.place;
    const Thread* thread = place.thread ? &threads[*place.thread] : nullptr;
    return {
        {"ts_ns", nanos(place.range.start)},
        {"duration_ns", nanos(worst.length)},
        {"pid", thread ? Json(raw(thread->pid)) : Json()},
        {"comm", thread ? Json(thread->nameAt(std::max(place.range.start, place.range.end - 1ns))) : Json()},
        {"name", worst.name.empty() ? Json() : Json(worst.name)}};
}

Json verdictAsJson(const Verdict& verdict, const Report& report)
{
    const Budget& budget = verdict.budget;
    Json checks = Json::array();
    for (const Check& check : verdict.checks) {
        checks.push_back({{"statistic", nameOf(check.statistic)},
                          {"status", wordFor(check.status)},
                          {"value", amountAsJson(check.value)},
                          {"limit", amountAsJson(check.limit)},
                          {"baseline", amountAsJson(check.baseline)},
                          {"growth_percent", check.isOfGrowth ? Json(*budget.growth) : Json()},
                          {"summary", checkInWords(check, budget)}});
    }
    return {{"name", budget.name},
            {"line", budget.line},
            {"kind", nameOf(budget.kind)},
            {"subject", budget.subject},
            {"status", wordFor(verdict.status())},
            {"count", verdict.count},
            {"checks", checks},
            {"notes", verdict.notes},
            {"worst", verdict.worst ? worstAsJson(*verdict.worst, report.document->threads()) : Json()},
            {"explanation", verdict.explanation ? Json::parse(explanationAsJson(*verdict.explanation,
                                                                                report.document->threads()))
                                                : Json()}};
}

/// `text` has no controls but line ends.
std::string testCase(const Report& report, const std::string& name, unsigned line, Status status,
                     const std::string& message, const std::string& details)
{
    const char* element = std::array{"system-out", "error", "failure"}[slot(status)];
    return fmt::format("    <testcase classname=\"{}\" name=\"{}\" file=\"{}\" line=\"{}\">\n      "
                       "<{}{}>{}</{}>\n    </testcase>\n",
                       inMarkup(printable(report.trace)), inMarkup(printable(name)),
                       inMarkup(printable(report.budgetFile)), line, element,
                       status == Status::Holds ? "" : " message=\"" + inMarkup(printable(message)) + '"',
                       inMarkup(details), element);
}

} // namespace

std::string reportAsText(const Report& report)
{
    std::string text;
    for (const Verdict& verdict : report.verdicts) {
        text += fmt::format("{:<9} {} ({}:{}{})\n",
                            std::array{"ok", "UNJUDGED", "BROKEN"}[slot(verdict.status())],
                            printable(verdict.budget.name), printable(report.budgetFile), verdict.budget.line,
                            verdict.count > 0 ? ", " + counted(verdict.count, verdict.noun) : "");
        const std::string details = detailsOf(verdict, report);
        for (std::string_view rest = details; !rest.empty();) {
            const std::string_view line = takeUntil(rest, '\n');
            text += fmt::format("{}{}\n", line.empty() ? "" : "          ", line);
        }
    }
    return text + fmt::format("\n{}: {} broken, {} unjudged, {} ok.\n",
                              counted(std::ssize(report.verdicts), "budget"), countOf(report, Status::Broken),
                              countOf(report, Status::Unjudged), countOf(report, Status::Holds));
}

std::string reportAsJson(const Report& report)
{
    Json budgets = Json::array();
    for (const Verdict& verdict : report.verdicts)
        budgets.push_back(verdictAsJson(verdict, report));
    const Json json{{"version", kReportVersion},
                    {"file", report.trace},
                    {"status", wordFor(worstStatus(report.verdicts))},
                    {"budgets", budgets}};
    return printableJson(json.dump(-1, ' ', false, Json::error_handler_t::replace)) + '\n';
}

std::string reportAsJunit(const Report& report)
{
    const int64_t mistakes = report.mistake.empty() ? 0 : 1;
    std::string cases =
        mistakes > 0 ? testCase(report, "the budgets can be read", 1, Status::Unjudged, report.mistake, "")
                     : "";
    std::set<std::string> names;
    for (const Verdict& verdict : report.verdicts) {
        const Budget& budget = verdict.budget;
        // Some CI systems show only one case of each name.
        const std::string name = names.insert(budget.name).second
                                     ? budget.name
                                     : fmt::format("{} (line {})", budget.name, budget.line);
        const Check& worst = *std::ranges::max_element(verdict.checks, {}, &Check::status);
        cases += testCase(report, name, budget.line, verdict.status(), checkInWords(worst, budget),
                          detailsOf(verdict, report));
    }
    return fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite "
                       "name=\"tracefin check\" {0}>\n{1}  </testsuite>\n</testsuites>\n",
                       fmt::format(R"(tests="{}" failures="{}" errors="{}")",
                                   std::ssize(report.verdicts) + mistakes, countOf(report, Status::Broken),
                                   countOf(report, Status::Unjudged) + mistakes),
                       cases);
}

} // namespace tracefin::budgets
