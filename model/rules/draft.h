#pragma once

// Makes rules from a few choices, as the window's dialogs offer them.

#include "model/document/document.h"
#include "model/rules/rule.h"

namespace tracefin::rules {

/// What a rule can start or end at: the events of one type, or the like messages of one function.
struct EventKind {
    /// "softirq_entry", or "motor_kick: dma start seq"
    std::string title;
    Trigger trigger;
    std::vector<std::string> fields;
    /// Null for messages.
    const EventType* type = nullptr;
};

/// Those of the trace, by their titles.
std::vector<EventKind> eventKinds(const Document& document);
EventKind kindOf(const Document& document, const Event& event);

/// `split` is a field, common_cpu, common_pid, or empty.
Rule plotRule(const EventKind& kind, const std::string& field, const std::string& split);
Rule pairRule(const EventKind& start, const EventKind& end, const std::string& label,
              const std::string& split);

std::vector<std::string> numericFields(const Document& document, const Event& example);
/// The kind whose title suggests that it ends `start`; else `start` itself, which gives periods.
std::string likelyEnd(const std::vector<EventKind>& kinds, const EventKind& start);
/// The start's key, and the end's.
std::pair<std::vector<std::string>, std::vector<std::string>> likelyKeys(const EventKind& start,
                                                                         const EventKind& end);

/// What a span rule would find, in a sentence: "200 spans, usually of 1.5 ms. 2 starts find no end."
/// It reads the rule's events, and leaves the document as it is.
std::string describePairs(const Document& document, const Rule& rule, Progress& progress);

} // namespace tracefin::rules
