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

const std::string* patternFor(const Trigger& trigger, const EventType& type)
{
    const auto found =
        std::ranges::find_if(trigger.events, [&](const std::string& each) { return type.matches(each); });
    return found == trigger.events.end() ? nullptr : &*found;
}

} // namespace

Binding::Binding(Rule source, const Recording& recording) : rule(std::move(source)), recording(recording)
{
    for (const EventType* type : recording.schema.types()) {
        const auto names = [&](const Trigger& trigger) { return patternFor(trigger, *type) != nullptr; };
        if (std::ranges::any_of(rule.starts, names) || std::ranges::any_of(rule.ends, names))
            m_wanted.push_back(type->id());
    }
    std::ranges::sort(m_wanted);
    m_byType = decltype(m_byType)(m_wanted.empty() ? 0 : slot(m_wanted.back()) + 1);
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
            try {
                if (const std::string* pattern = patternFor(trigger, type))
                    (isStart ? uses.starts : uses.ends).push_back(bind(trigger, type, *pattern, isStart));
            } catch (const MissingField& missing) {
                recordMissing(missing.name, trigger, type);
            }
        }
    }
    m_byType[slot(type.id())].store(&uses, std::memory_order_release);
    return uses;
}

void Binding::recordMissing(const std::string& field, const Trigger& trigger, const EventType& type) const
{
    m_missingFields[type.id()] = complaint(fmt::format("{} has no field \"{}\"{}", type.name(), field,
                                                       suggestion(field, Operand::namesFor(type))),
                                           trigger.line);
}

BoundTrigger Binding::bind(const Trigger& trigger, const EventType& type, const std::string& pattern,
                           bool isStart) const
{
    const bool isCounter = rule.kind == Rule::Kind::Counter;
    BoundTrigger bound;
    std::string missing;
    if (!trigger.filter.empty())
        bound.condition = bindCondition(parseCondition(trigger.filter).value(), m_context, type, missing);
    if (!missing.empty())
        recordMissing(missing, trigger, type);
    for (const std::string& field : trigger.key)
        bound.key.emplace_back(m_context, type, field);
    if (isStart) {
        bound.subject.emplace(m_context, type, isCounter ? rule.value : rule.task);
        bound.track.emplace(rule.track, m_context, type, pattern);
        bound.label.emplace(isCounter ? rule.lane : rule.label, m_context, type, pattern);
    }
    return bound;
}

std::string Binding::complaint(const std::string& reason, unsigned line) const
{
    return fmt::format("{}:{}: rule {}: {}", rule.file, line ? line : rule.line, rule.name, reason);
}

std::vector<std::string> Binding::complaints(const Trace& trace, bool ofEvents) const
{
    std::vector<std::string> all;
    if (!m_missingFields.empty())
        all.push_back(m_missingFields.begin()->second);
    const auto occurs = [&](const Trigger& trigger) {
        return std::ranges::any_of(trace.typeCounts(), [&](const auto& entry) {
            return std::ranges::any_of(trigger.events, [&](const std::string& each) {
                return trace.schema()[entry.first].matches(each);
            });
        });
    };
    for (const auto* triggers : {&rule.starts, &rule.ends}) {
        if (!ofEvents || triggers->empty() || std::ranges::any_of(*triggers, occurs))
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
