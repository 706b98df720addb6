#include "model/rules/draft.h"

#include "model/base/text.h"
#include "model/rules/text_template.h"

#include <fmt/core.h>

namespace tracefin::rules {
namespace {

/// A word of a start's name, and what takes its place in the name of the end.
constexpr std::pair<std::string_view, std::string_view> kOpposites[] = {
    {"entry", "exit"},    {"enter", "exit"},         {"start", "end"},
    {"start", "stop"},    {"start", "done"},         {"start", "finish"},
    {"begin", "end"},     {"issue", "complete"},     {"insert", "issue"},
    {"submit", "done"},   {"raise", "entry"},        {"enable", "disable"},
    {"busy", "idle"},     {"acquire", "release"},    {"alloc", "free"},
    {"malloc", "free"},   {"waking", "switch"},      {"wakeup_new", "switch"},
    {"wakeup", "switch"}, {"start", "expire_entry"}, {"queue_work", "execute_start"}};

std::string nameOf(std::string text)
{
    std::ranges::replace_if(text, std::not_fn(isWordCharacter), '_');
    return isDigit(text.front()) ? "_" + text : text;
}

/// Gives the rule its title and its name.
Rule titled(Rule rule, const std::string& name, const std::string& title, const std::string& split)
{
    const std::string by = split.starts_with("common_") ? split.substr(7) : split;
    rule.name = nameOf(by.empty() ? name : name + "_by_" + by);
    rule.title = title;
    if (split == "common_cpu")
        rule.site = Rule::Site::Cpu;
    else if (split == "common_pid")
        rule.track = "{common_comm}-{common_pid}: " + literalTemplate(title);
    else if (!split.empty())
        rule.track = fmt::format("{0} {{{0}}}: {1}", split, literalTemplate(title));
    if (!by.empty() && rule.site != Rule::Site::Cpu)
        rule.title += " by " + by;
    return rule;
}

} // namespace

Rule plotRule(const EventType& type, const std::string& field, const std::string& split)
{
    return titled({.starts = {{{type.name()}}}, .value = field}, type.name() + "_" + field,
                  type.name() + " " + field, split);
}

Rule pairRule(const Trigger& start, const Trigger& end, const std::string& label, const std::string& split)
{
    Rule rule{.kind = Rule::Kind::Span, .starts = {start}, .ends = {end}};
    if (!label.empty())
        rule.label = "{" + label + "}";
    if (start.key.size() == 1 && start.key[0].ends_with("pid"))
        rule.task = start.key[0];
    const std::string& from = start.events.front();
    const std::string& to = end.events.front();
    return titled(std::move(rule), from + "_to_" + to, from + " → " + to, split);
}

std::vector<std::string> numericFields(const EventType& type, const Event& example)
{
    std::vector<std::string> names;
    for (const Field& field : type.fields()) {
        if (numberIn(field.value(example)))
            names.push_back(field.name);
    }
    return names;
}

std::string likelyEnd(const Trace& trace, const EventType& start)
{
    for (const auto& [word, opposite] : kOpposites) {
        std::string name = start.name();
        if (const size_t at = name.find(word);
            at != std::string::npos && trace.has(name.replace(at, word.size(), opposite)))
            return name;
    }
    return start.name();
}

std::pair<std::vector<std::string>, std::vector<std::string>> likelyKeys(const EventType& start,
                                                                         const EventType& end)
{
    const auto bothHave = [&](const std::string& name) { return start.find(name) && end.find(name); };
    const auto same = [](const std::vector<std::string>& key) { return std::pair(key, key); };
    if (start.find("pid") && end.find("next_pid"))
        return {{"pid"}, {"next_pid"}};
    if (start.find("next_pid") && end.find("prev_pid"))
        return {{"common_cpu", "next_pid"}, {"common_cpu", "prev_pid"}};
    if (bothHave("dev") && bothHave("sector"))
        return same({"dev", "sector"});
    for (const char* name : {"irq", "vec", "vector"}) {
        if (bothHave(name))
            return same({"common_cpu", name});
    }
    // Most events about an object name it by its address. The address of code names no object.
    for (const Field& field : start.fields()) {
        const bool isCode =
            field.name.starts_with("func") || field.name.ends_with("ip") || field.name.starts_with("call");
        if (bothHave(field.name) &&
            ((field.isAddress && !isCode) || field.name == "name" || field.name == "pid"))
            return same({field.name});
    }
    return same({start.id() == end.id() ? "common_cpu" : "common_pid"});
}

} // namespace tracefin::rules
