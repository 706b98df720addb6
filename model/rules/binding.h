#pragma once

#include "model/document/document.h"
#include "model/rules/condition.h"
#include "model/rules/rule_plugin.h"
#include "model/rules/text_template.h"

#include <tsl/robin_map.h>

namespace tracefin::rules {

/// A trigger as it applies to one event type.
struct BoundTrigger {
    /// Empty if it takes every event.
    Condition condition;
    std::vector<Term> key;
    /// These are for starts only. The subject is a counter's value, or a span's task.
    std::optional<Term> subject;
    std::optional<TextTemplate> track;
    /// A span's label, or a counter's lane.
    std::optional<TextTemplate> label;

    uint64_t keyOf(const Event& event) const
    {
        uint64_t digest = key.size() << 56;
        for (const Term& each : key)
            digest = mixed(digest, each.key(event));
        return digest;
    }
};

/// A rule as it applies to one event type.
struct BoundType {
    std::vector<BoundTrigger> starts;
    std::vector<BoundTrigger> ends;

    /// Null if the event is none.
    const BoundTrigger* startFor(const Event& event) const { return firstFit(starts, event); }
    const BoundTrigger* endFor(const Event& event) const { return firstFit(ends, event); }

private:
    static const BoundTrigger* firstFit(const std::vector<BoundTrigger>& triggers, const Event& event)
    {
        for (const BoundTrigger& each : triggers) {
            if (!each.condition || each.condition(event))
                return &each;
        }
        return nullptr;
    }
};

/// A rule as it applies to one recording, so that nothing is looked up by name for each event.
class Binding {
public:
    Binding(Rule source, Strictness strictness, const Recording& recording);

    const Rule rule;
    const Strictness strictness;
    const Recording& recording;

    /// Before anything else. Names of tasks and of printed fields come from the document.
    void attach(const Document& document);

    /// Thread-safe. A type is bound at its first event: sys_enter_* alone names hundreds, whose formats take
    /// time to parse.
    const BoundType& operator[](TypeId type) const
    {
        const BoundType* bound = m_byType[slot(type)].load(std::memory_order_acquire);
        return bound ? *bound : bind(recording.schema[type]);
    }
    bool concerns(TypeId type) const { return std::ranges::binary_search(m_wanted, type); }
    Subscription subscription() const { return {m_wanted}; }
    std::optional<Cpu> cpuOf(StreamId stream) const { return recording.streams[slot(stream)].cpu; }

    /// Fields that the trace's events lack, and events that it lacks, as far as the strictness asks.
    std::vector<std::string> complaints(const Trace& trace) const;
    /// "FILE:LINE: reason"
    std::string complaint(const std::string& reason, unsigned line = 0) const;

private:
    /// The first of the trigger's patterns that picks events of this type, or null.
    const std::string* patternFor(const Trigger& trigger, const EventType& type) const;
    const BoundType& bind(const EventType& type) const;
    Vocabulary vocabularyOf(const Trigger& trigger, const EventType& type, const std::string& pattern) const;
    BoundTrigger bind(const Trigger& trigger, const Vocabulary& vocabulary, const std::string& pattern,
                      bool isStart) const;
    void recordMissing(const std::string& field, const Trigger& trigger, const Vocabulary& vocabulary) const;

    FieldContext m_context{recording};
    std::shared_ptr<const PrintedReader> m_printed;
    std::vector<TypeId> m_wanted;
    mutable std::vector<std::atomic<const BoundType*>> m_byType;
    mutable std::mutex m_mutex;
    mutable std::map<TypeId, BoundType> m_bound;
    mutable std::map<TypeId, std::string> m_missingFields;
};

/// Numbers the texts that a template gives.
class Names {
public:
    /// Texts beyond the first `most` share one number.
    explicit Names(size_t most) : m_most(most) {}

    uint32_t numberOf(const TextTemplate& form, const Event& event)
    {
        const uint64_t identity = form.identity(event);
        const auto found = m_byIdentity.find(identity);
        return found != m_byIdentity.end() ? found->second : add(identity, form, event);
    }
    uint32_t numberOf(const std::string& text);
    bool isOverflow(uint32_t number) const { return number == m_most; }
    bool hasOverflowed() const { return m_texts.size() > m_most; }
    const std::vector<std::string>& texts() const { return m_texts; }

private:
    uint32_t add(uint64_t identity, const TextTemplate& form, const Event& event);

    size_t m_most;
    tsl::robin_map<uint64_t, uint32_t> m_byIdentity;
    std::unordered_map<std::string, uint32_t> m_byText;
    std::vector<std::string> m_texts;
};

constexpr size_t kMostTracks = 4096;

/// An empty lane for one of a rule's tracks. Only the first few are shown unasked.
Lane laneFor(const Rule& rule, const std::string& track, std::optional<Cpu> cpu, size_t rank);
/// Puts "CPU 2" before "CPU 10".
bool precedesNaturally(const std::string& left, const std::string& right);

} // namespace tracefin::rules
