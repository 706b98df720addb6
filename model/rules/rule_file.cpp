// Reads and writes rule files. All that can be checked without a trace is checked here.

#include "model/base/failure.h"
#include "model/base/text.h"
#include "model/rules/condition.h"
#include "model/rules/devices.h"
#include "model/rules/rule.h"
#include "model/rules/section.h"
#include "model/rules/text_template.h"

#include <fmt/format.h>

#include <sstream>

namespace tracefin::rules {
namespace {

const std::vector<std::string> kKinds{"counter", "span", "instant"};
const std::vector<std::string> kSites{"own", "cpu", "task"};
const std::vector<std::string> kRepeats{"restart", "ignore", "nest", "queue"};

std::string templateIn(Section& section, std::string_view key, const std::string& otherwise)
{
    const std::string text = section.text(key, otherwise);
    if (const auto pieces = parseTemplate(text); !pieces)
        section.fail(key, pieces.error());
    return text;
}

/// A field may have any name, so only text with an operator in it has to be a sound formula.
void checkFormula(const Section& section, std::string_view key, const std::string& text)
{
    if (const auto formula = parseFormula(text);
        !formula && text.find_first_of("()[]*+&|^<>") != std::string::npos)
        section.fail(key, formula.error());
}

std::string matchIn(Section& section, const std::string& otherwise)
{
    const std::string pattern = section.text("match", otherwise);
    if (const auto matcher = Matcher::compile(pattern); !matcher)
        section.fail("match", matcher.error());
    return pattern;
}

Trigger triggerIn(Section& section, const std::vector<std::string>& key, const std::string& match)
{
    Trigger trigger{section.texts("event"), section.text("filter", ""), key, section.line(),
                    matchIn(section, match)};
    if (trigger.events.empty())
        section.fail("event", "it needs an event, as in event = \"sched_switch\"");
    if (const auto condition = parseCondition(trigger.filter); !condition)
        section.fail("filter", condition.error());
    return trigger;
}

/// Event names, a table, or a list of tables.
std::vector<Trigger> triggersIn(Section& rule, std::string_view name, const std::vector<std::string>& key)
{
    std::vector<Trigger> triggers;
    const std::string match = matchIn(rule, "");
    if (!rule.holdsTables(name)) {
        triggers.push_back({rule.texts(name), "", key, rule.line(name), match});
        if (triggers[0].events.empty())
            rule.fail(name, fmt::format("a span needs an event for its {}", name));
        return triggers;
    }
    rule.forEachTable(name, [&](Section& section) {
        triggers.push_back(triggerIn(section, section.has("key") ? section.texts("key") : key, match));
    });
    return triggers;
}

void readPairing(Section& section, Rule& rule)
{
    const auto key = section.texts("key");
    rule.starts = triggersIn(section, "start", key);
    rule.ends = triggersIn(section, "end", key);
    for (const Trigger& end : rule.ends) {
        if (std::ranges::none_of(rule.starts,
                                 [&](const Trigger& start) { return start.key.size() == end.key.size(); }))
            section.fail("end", "its key must have as many fields as that of a start");
    }
    rule.repeat = static_cast<Rule::Repeat>(section.choice("repeat", kRepeats));
    rule.isListed = section.flag("listed", true);
    rule.isMuted = section.flag("muted", false);
    rule.isSummarised = section.flag("summary", true);
    rule.hasFindings = section.flag("findings", !rule.isMuted);
}

Rule ruleIn(Section& section, Rule::Kind kind)
{
    Rule rule{.kind = kind, .name = section.text("name", ""), .file = section.file(), .line = section.line()};
    if (rule.name.empty() || isDigit(rule.name[0]) || !std::ranges::all_of(rule.name, isWordCharacter))
        section.fail("name", "it needs a name of letters, digits and _, as in name = \"fan_speed\"");
    rule.title = section.text("title", rule.name);
    rule.group = section.text("group", "");
    rule.track = templateIn(section, "track", "");
    rule.site = static_cast<Rule::Site>(section.choice("on", kSites));
    rule.isShown = section.flag("shown", true);
    section.forEachTable("fields", [&](Section& fields) {
        for (const std::string& name : fields.keys())
            checkFormula(fields, name, rule.fields[name] = fields.text(name, ""));
    });
    if (kind == Rule::Kind::Span)
        readPairing(section, rule);
    else
        rule.starts = {triggerIn(section, {}, "")};
    if (kind != Rule::Kind::Counter) {
        rule.label = templateIn(section, "label", rule.label);
        rule.task = section.text("task", rule.task);
        return rule;
    }
    rule.value = section.text("value", "");
    if (rule.value.empty())
        section.fail("value", "a counter needs the field to plot, as in value = \"temp\"");
    checkFormula(section, "value", rule.value);
    if (rule.site == Rule::Site::Task)
        section.fail("on", "a counter cannot go on a task; split it with track = \"{common_pid}\"");
    rule.scale = section.real("scale", 1);
    rule.unit = section.text("unit", "");
    rule.lane = templateIn(section, "lane", "");
    return rule;
}

std::string quoted(const std::string& text)
{
    std::string json; // Which is TOML too.
    appendJsonString(json, text);
    return json;
}

std::string listText(const std::vector<std::string>& texts)
{
    std::vector<std::string> all;
    std::ranges::transform(texts, std::back_inserter(all), quoted);
    return all.size() == 1 ? all[0] : fmt::format("[{}]", fmt::join(all, ", "));
}

std::string triggerText(const Trigger& trigger, std::string_view separator)
{
    std::string text = "event = " + listText(trigger.events);
    if (!trigger.key.empty())
        text += fmt::format("{}key = {}", separator, listText(trigger.key));
    if (!trigger.match.empty())
        text += fmt::format("{}match = {}", separator, quoted(trigger.match));
    if (!trigger.filter.empty())
        text += fmt::format("{}filter = {}", separator, quoted(trigger.filter));
    return text;
}

std::string triggersText(const std::vector<Trigger>& triggers)
{
    std::vector<std::string> all;
    std::ranges::transform(triggers, std::back_inserter(all),
                           [](const Trigger& each) { return "{ " + triggerText(each, ", ") + " }"; });
    return all.size() == 1 ? all[0] : fmt::format("[{}]", fmt::join(all, ", "));
}

} // namespace

RuleFile parseRules(std::string_view text, const std::string& file)
{
    RuleFile all;
    Section::read(text, file, [&](Section& top) {
        if (!top.has("version"))
            top.fail("version", fmt::format("a rule file starts with version = {}", kFileVersion));
        if (top.number("version", 0, 1, INT32_MAX) > kFileVersion)
            top.fail("version", fmt::format("this Tracefin reads rules up to version {}; use a newer one",
                                            kFileVersion));
        for (const auto kind : {Rule::Kind::Counter, Rule::Kind::Span, Rule::Kind::Instant}) {
            top.forEachTable(kKinds[slot(kind)], [&](Section& section) {
                constexpr size_t kMostRules = 256;
                if (all.rules.size() == kMostRules)
                    section.fail("name", fmt::format("a file may have at most {} rules", kMostRules));
                Rule rule = ruleIn(section, kind);
                if (std::ranges::count(all.rules, rule.name, &Rule::name) > 0)
                    section.fail("name", "another rule of this file is named " + rule.name);
                all.rules.push_back(std::move(rule));
            });
        }
        all.protocols = deviceMapsIn(top);
    });
    return all;
}

std::string ruleText(const Rule& rule)
{
    const Rule usual;
    std::string text = fmt::format("version = {}\n\n[[{}]]\n", kFileVersion, kKinds[slot(rule.kind)]);
    const auto add = [&](std::string_view key, const std::string& value, const std::string& otherwise) {
        if (value != otherwise)
            text += fmt::format("{} = {}\n", key, quoted(value));
    };
    add("name", rule.name, "");
    add("title", rule.title, rule.name);
    add("group", rule.group, "");
    text += rule.kind == Rule::Kind::Span
                ? fmt::format("start = {}\nend = {}\n", triggersText(rule.starts), triggersText(rule.ends))
                : triggerText(rule.starts.at(0), "\n") + "\n";
    add("value", rule.value, "");
    add("unit", rule.unit, "");
    add("track", rule.track, "");
    add("lane", rule.lane, "");
    add("label", rule.label, usual.label);
    add("task", rule.task, usual.task);
    add("on", kSites[slot(rule.site)], kSites[0]);
    add("repeat", kRepeats[slot(rule.repeat)], kRepeats[0]);
    for (const auto& [name, formula] : rule.fields)
        add("fields." + quoted(name), formula, "");
    if (!rule.isSummarised)
        text += "summary = false\n";
    if (rule.hasFindings == rule.isMuted)
        text += fmt::format("findings = {}\n", rule.hasFindings);
    if (rule.scale != usual.scale)
        text += fmt::format("scale = {}\n", rule.scale);
    return text + (rule.isShown ? "" : "shown = false\n") + (rule.isListed ? "" : "listed = false\n") +
           (rule.isMuted ? "muted = true\n" : "");
}

} // namespace tracefin::rules
