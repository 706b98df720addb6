#include "model/rules/draft.h"

#include "model/base/statistics.h"
#include "model/base/text.h"
#include "model/load/reread.h"
#include "model/rules/rule_plugin.h"
#include "model/rules/text_template.h"

#include <fmt/core.h>

namespace tracefin::rules {
namespace {

/// A word of a start's name, and what takes its place in the name of the end.
constexpr std::pair<std::string_view, std::string_view> kOpposites[] = {
    {"entry", "exit"},     {"enter", "exit"},         {"start", "end"},
    {"start", "stop"},     {"start", "done"},         {"start", "finish"},
    {"begin", "end"},      {"issue", "complete"},     {"insert", "issue"},
    {"submit", "done"},    {"raise", "entry"},        {"enable", "disable"},
    {"busy", "idle"},      {"acquire", "release"},    {"alloc", "free"},
    {"malloc", "free"},    {"waking", "switch"},      {"wakeup_new", "switch"},
    {"wakeup", "switch"},  {"start", "expire_entry"}, {"queue_work", "execute_start"},
    {"start", "complete"}, {"begin", "done"},         {"request", "done"},
    {"enter", "leave"}};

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

EventKind kindOfType(const EventType& type)
{
    EventKind kind{.title = type.name(), .trigger = {{type.name()}}, .type = &type};
    std::ranges::transform(type.fields(), std::back_inserter(kind.fields), &Field::name);
    return kind;
}

EventKind kindOfMessages(const std::string& source, const std::string& opening,
                         std::vector<std::string> fields)
{
    return {source + ": " + opening,
            {.events = {source}, .match = Matcher::startingWith(opening)},
            std::move(fields)};
}

std::pair<std::vector<std::string>, std::vector<std::string>> same(const std::vector<std::string>& key)
{
    return {key, key};
}

std::pair<std::vector<std::string>, std::vector<std::string>> keysOfTypes(const EventType& start,
                                                                          const EventType& end)
{
    const auto bothHave = [&](const std::string& name) { return start.find(name) && end.find(name); };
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

/// The text of a message after its source; all of an event's name.
std::string_view wordsOf(const EventKind& kind)
{
    return kind.type ? std::string_view(kind.title) : after(kind.title, ": ");
}

} // namespace

std::vector<EventKind> eventKinds(const Document& document)
{
    std::map<std::string, EventKind> byTitle;
    const auto add = [&](const EventKind& kind) { byTitle.try_emplace(kind.title, kind); };
    for (const auto& [type, count] : document.trace().typeCounts())
        add(kindOfType(document.trace().schema()[type]));
    if (const auto printed = document.shared<PrintedReader>()) {
        for (const auto& [kind, names] : printed->survey().kinds)
            add(kindOfMessages(kind.first, kind.second, {names.begin(), names.end()}));
    }
    std::vector<EventKind> kinds;
    kinds.reserve(byTitle.size());
    for (auto& [title, kind] : byTitle)
        kinds.push_back(std::move(kind));
    return kinds;
}

EventKind kindOf(const Document& document, const Event& event)
{
    const auto printed = document.shared<PrintedReader>();
    const auto message = printed ? printed->readAlone(event) : std::nullopt;
    if (!message)
        return kindOfType(document.trace().schema()[event.type]);
    std::vector<std::string> fields;
    std::ranges::transform(message->fields, std::back_inserter(fields), &PrintedField::name);
    return kindOfMessages(message->source, std::string(message->opening()), std::move(fields));
}

Rule plotRule(const EventKind& kind, const std::string& field, const std::string& split)
{
    Trigger trigger = kind.trigger;
    std::string subject = trigger.events.front();
    // A function and a name make a series, whatever else the message says. All markers have one function.
    trigger.match.clear();
    if (std::string_view words = wordsOf(kind); !kind.type && subject == kMarkerSource) {
        subject = takeUntil(words, ' ');
        trigger.match = Matcher::startingWith(subject);
    }
    const std::string title = subject.empty() || subject == field ? field : subject + " " + field;
    return titled({.starts = {trigger}, .value = field}, title, title, split);
}

Rule pairRule(const EventKind& start, const EventKind& end, const std::string& label,
              const std::string& split)
{
    Rule rule{.kind = Rule::Kind::Span, .starts = {start.trigger}, .ends = {end.trigger}};
    const auto shortTitle = [](const EventKind& kind) {
        return wordsOf(kind).empty() ? kind.trigger.events.front() : std::string(wordsOf(kind));
    };
    const std::string from = shortTitle(start);
    const std::string to = shortTitle(end);
    if (!label.empty() || !start.type)
        rule.label = label.empty() ? literalTemplate(from) : "{" + label + "}";
    if (const auto& key = start.trigger.key; key.size() == 1 && key[0].ends_with("pid"))
        rule.task = key[0];
    return titled(std::move(rule), from + "_to_" + to, from + " → " + to, split);
}

std::vector<std::string> numericFields(const Document& document, const Event& example)
{
    std::vector<std::string> names;
    const auto printed = document.shared<PrintedReader>();
    if (const auto message = printed ? printed->read(example) : std::nullopt) {
        for (const PrintedField& field : message->fields) {
            if (numberIn(field.value))
                names.push_back(field.name);
        }
        return names;
    }
    for (const Field& field : document.trace().schema()[example.type].fields()) {
        if (numberIn(field.value(example)))
            names.push_back(field.name);
    }
    return names;
}

std::string likelyEnd(const std::vector<EventKind>& kinds, const EventKind& start)
{
    for (const bool byWords : {false, true}) {
        const auto textOf = [&](const EventKind& kind) {
            return byWords ? wordsOf(kind) : std::string_view(kind.title);
        };
        for (const auto& [word, opposite] : kOpposites) {
            std::string text(textOf(start));
            const size_t at = text.find(word);
            const auto found =
                at == std::string::npos
                    ? kinds.end()
                    : std::ranges::find(kinds, text.replace(at, word.size(), opposite), textOf);
            if (found != kinds.end())
                return found->title;
        }
    }
    return start.title;
}

std::pair<std::vector<std::string>, std::vector<std::string>> likelyKeys(const EventKind& start,
                                                                         const EventKind& end)
{
    if (start.type && end.type)
        return keysOfTypes(*start.type, *end.type);
    // What a driver prints at both ends is most often a serial number. Words such as "start" come before it.
    const auto shared =
        std::find_first_of(start.fields.rbegin(), start.fields.rend(), end.fields.begin(), end.fields.end());
    const bool isKey = shared != start.fields.rend() && start.title != end.title &&
                       wordsOf(start).find(*shared + ' ') == std::string_view::npos;
    return isKey ? same({*shared}) : same({});
}

std::string describePairs(const Document& document, const Rule& rule, Progress& progress)
{
    Rule plain = rule;
    plain.hasFindings = false;
    const Recording& recording = document.trace().recording();
    const auto analysis = startSpans(plain, Strictness::Fields, recording);
    analysis->attach(document);
    Subscriber subscriber(*analysis, recording, 0);
    reread(document.trace(), {&subscriber, 1}, progress);
    if (subscriber.failure())
        throw Failure(*subscriber.failure());
    const Results results = analysis->finish(document);
    if (!results.warnings.empty())
        return std::string(after(results.warnings.front(), "rule " + rule.name + ": "));
    const auto summary = results.tables.find(rule.name + "_summary");
    if (summary == results.tables.end())
        return "No start finds an end. Try another key.";
    std::vector<Duration> durations;
    summary->second.samples({}, nullptr,
                            [&](const Sample& sample) { durations.push_back(sample.range.length()); });
    int64_t incomplete = 0;
    summary->second.rows({}, [&](TableRow&& row) { incomplete += std::get<int64_t>(row.cells.back()); });
    return fmt::format("{}, usually of {} and at most of {}. {}", counted(std::ssize(durations), "span"),
                       formatDuration(percentile(durations, 50)), formatDuration(percentile(durations, 100)),
                       incomplete == 0 ? "Every start finds an end."
                                       : counted(incomplete, "start") + " without an end.");
}

} // namespace tracefin::rules
