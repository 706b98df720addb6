#include "model/rules/binding.h"

#include "model/base/text.h"
#include "model/query/vocabulary.h"

#include <fmt/format.h>

namespace tracefin::rules {
namespace {

std::string suggestion(const std::string& word, const std::vector<std::string>& known)
{
    const auto nearest = nearestWord(word, known);
    return nearest ? "; did you mean " + *nearest + "?" : "";
}

Condition both(Condition first, Condition second)
{
    if (!first)
        return second;
    return [first = std::move(first), second = std::move(second)](const Event& event) {
        return first(event) && second(event);
    };
}

} // namespace

Binding::Binding(Rule source, Strictness strictness, const Recording& recording)
    : rule(std::move(source)), strictness(strictness), recording(recording)
{
}

void Binding::attach(const Document& document)
{
    m_context.taskName = std::bind_front(&Document::taskName, &document);
    // Shipped rules are about tracepoints, and must not cost a survey of all messages.
    m_printed = strictness == Strictness::Silent ? nullptr : document.shared<PrintedReader>();
    for (const EventType* type : recording.schema.types()) {
        const auto names = [&](const Trigger& trigger) { return patternFor(trigger, *type) != nullptr; };
        if (std::ranges::any_of(rule.starts, names) || std::ranges::any_of(rule.ends, names))
            m_wanted.push_back(type->id());
    }
    std::ranges::sort(m_wanted);
    m_byType = decltype(m_byType)(m_wanted.empty() ? 0 : slot(m_wanted.back()) + 1);
}

const std::string* Binding::patternFor(const Trigger& trigger, const EventType& type) const
{
    const auto found = std::ranges::find_if(trigger.events, [&](const std::string& each) {
        return type.matches(each) || (m_printed && m_printed->isOtherName(type.id(), each));
    });
    return found == trigger.events.end() ? nullptr : &*found;
}

Vocabulary Binding::vocabularyOf(const Trigger& trigger, const EventType& type,
                                 const std::string& pattern) const
{
    return {m_context,
            type,
            m_printed && m_printed->prints(type.id()) ? m_printed.get() : nullptr,
            !type.matches(pattern) && !m_printed->isFunction(type.id()),
            trigger.match.empty() ? std::nullopt : std::optional(Matcher::compile(trigger.match).value()),
            rule.fields};
}

const BoundType& Binding::bind(const EventType& type) const
{
    const std::scoped_lock lock(m_mutex);
    const auto [place, isNew] = m_bound.try_emplace(type.id());
    BoundType& uses = place->second;
    if (!isNew)
        return uses;
    for (const bool isStart : {true, false}) {
        for (const Trigger& trigger : isStart ? rule.starts : rule.ends) {
            const std::string* pattern = patternFor(trigger, type);
            if (!pattern)
                continue;
            const Vocabulary vocabulary = vocabularyOf(trigger, type, *pattern);
            try {
                (isStart ? uses.starts : uses.ends).push_back(bind(trigger, vocabulary, *pattern, isStart));
            } catch (const MissingField& missing) {
                recordMissing(missing.name, trigger, vocabulary);
            }
        }
    }
    m_byType[slot(type.id())].store(&uses, std::memory_order_release);
    return uses;
}

void Binding::recordMissing(const std::string& field, const Trigger& trigger,
                            const Vocabulary& vocabulary) const
{
    const std::string& event = vocabulary.picksSources ? trigger.events.front() : vocabulary.type.name();
    if (strictness != Strictness::Silent)
        m_missingFields[vocabulary.type.id()] = complaint(
            fmt::format("{} has no field \"{}\"{}", event, field, suggestion(field, vocabulary.names())),
            trigger.line);
}

BoundTrigger Binding::bind(const Trigger& trigger, const Vocabulary& vocabulary, const std::string& pattern,
                           bool isStart) const
{
    const bool isCounter = rule.kind == Rule::Kind::Counter;
    BoundTrigger bound;
    if (vocabulary.picksSources) {
        bound.condition = [printed = m_printed, &trigger](const Event& event) {
            const std::string source = printed->sourceOf(event);
            return std::ranges::any_of(trigger.events,
                                       [&](const std::string& each) { return matchesGlob(each, source); });
        };
    }
    if (vocabulary.matcher)
        bound.condition =
            both(bound.condition, [matcher = *vocabulary.matcher, text = vocabulary.textReader()](
                                      const Event& event) { return matcher.matches(text(event)); });
    std::string missing;
    if (!trigger.filter.empty())
        bound.condition =
            both(bound.condition, bindCondition(parseCondition(trigger.filter).value(), vocabulary, missing));
    if (!missing.empty())
        recordMissing(missing, trigger, vocabulary);
    for (const std::string& field : trigger.key) {
        const Term& term = bound.key.emplace_back(vocabulary, field);
        // One function prints many things, and those without the key are about something else.
        if (vocabulary.printed)
            bound.condition =
                both(bound.condition, [term](const Event& event) { return term.value(event).index() != 0; });
    }
    if (isStart) {
        bound.subject.emplace(vocabulary, isCounter ? rule.value : rule.task);
        bound.track.emplace(rule.track, vocabulary, pattern);
        bound.label.emplace(isCounter ? rule.lane : rule.label, vocabulary, pattern);
    }
    return bound;
}

std::string Binding::complaint(const std::string& reason, unsigned line) const
{
    return fmt::format("{}:{}: rule {}: {}", rule.file, line ? line : rule.line, rule.name, reason);
}

std::vector<std::string> Binding::complaints(const Trace& trace) const
{
    std::vector<std::string> all;
    if (!m_missingFields.empty())
        all.push_back(m_missingFields.begin()->second);
    const auto occurs = [&](const Trigger& trigger) {
        return std::ranges::any_of(trace.typeCounts(), [&](const auto& entry) {
            return patternFor(trigger, trace.schema()[entry.first]) != nullptr;
        });
    };
    for (const auto* triggers : {&rule.starts, &rule.ends}) {
        if (strictness != Strictness::Events || triggers->empty() || std::ranges::any_of(*triggers, occurs))
            continue;
        const std::string& event = triggers->front().events.front();
        all.push_back(complaint("the trace has no " + event + suggestion(event, eventNames(trace)),
                                triggers->front().line));
    }
    return all;
}

uint32_t Names::add(uint64_t identity, const TextTemplate& form, const Event& event)
{
    const uint32_t number = numberOf(form.text(event));
    return isOverflow(number) ? number : m_byIdentity[identity] = number;
}

uint32_t Names::numberOf(const std::string& text)
{
    if (const auto known = m_byText.find(text); known != m_byText.end())
        return known->second;
    if (m_texts.size() >= m_most) {
        m_texts.resize(m_most + 1, "(others)");
        return static_cast<uint32_t>(m_most);
    }
    m_texts.push_back(text);
    return m_byText[text] = static_cast<uint32_t>(m_texts.size() - 1);
}

Lane laneFor(const Rule& rule, const std::string& track, std::optional<Cpu> cpu, size_t rank)
{
    constexpr size_t kMostShown = 16;
    Lane lane{.id = "rule/" + rule.name + (track.empty() ? "" : "/" + track),
              .title = track.empty() ? rule.title : track,
              .group = rule.group.empty() ? rule.title : rule.group,
              .cpu = cpu,
              .shownAtFirst = rule.isShown && (cpu || rank < kMostShown)};
    if (cpu) {
        lane.parent = cpuLaneId(*cpu);
        lane.id = lane.parent + "/" + lane.id;
        lane.group = "CPUs";
    }
    return lane;
}

bool precedesNaturally(const std::string& left, const std::string& right)
{
    return strverscmp(left.c_str(), right.c_str()) < 0;
}

} // namespace tracefin::rules
