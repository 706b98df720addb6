#pragma once

// Rules turn events into tracks and tables without code. docs/rules.md describes their files.

#include "model/plugin/spi_protocol.h"

#include <string_view>

namespace tracefin::rules {

constexpr int kFileVersion = 1;

/// Some events that a rule reacts to.
struct Trigger {
    /// Globs.
    std::vector<std::string> events;
    std::string filter;
    /// The fields whose values a start and its end have in common.
    std::vector<std::string> key;
    unsigned line = 0;
    /// A regular expression that the event's text must match. Its named groups are fields.
    std::string match;
};

struct Rule {
    enum class Kind : uint8_t { Counter, Span, Instant };
    /// Where its lanes go.
    enum class Site : uint8_t { Own, Cpu, Task };
    /// What a start does while another of the same key is open.
    enum class Repeat : uint8_t { Restart, Ignore, Nest, Queue };

    Kind kind = Kind::Counter;
    std::string name;
    std::string title;
    std::string group;
    /// Of each, the first that fits an event counts.
    std::vector<Trigger> starts;
    std::vector<Trigger> ends;
    /// A template. Each text that it gives is a track.
    std::string track;
    Site site = Site::Own;
    bool isShown = true;
    /// Formulas, by the names that they go by as fields.
    std::map<std::string, std::string> fields;

    std::string value;
    double scale = 1;
    std::string unit;
    /// A template. Counters whose lanes have one name are drawn together.
    std::string lane;

    /// A template.
    std::string label = "{event}";
    /// The field of the start that says whose span it is.
    std::string task = "common_pid";
    Repeat repeat = Repeat::Restart;
    /// Whether the window has a tab of all its spans, besides their summary.
    bool isListed = true;
    bool isMuted = false;
    /// Whether it has a tab of that summary.
    bool isSummarised = true;
    /// Whether a span that is far longer than its like is a finding.
    bool hasFindings = true;

    /// For messages.
    std::string file;
    unsigned line = 0;
};

struct RuleFile {
    std::vector<Rule> rules;
    SpiProtocols protocols;
};

/// Throws Failure: "FILE:LINE: reason".
RuleFile parseRules(std::string_view text, const std::string& file);
/// A file with just this rule.
std::string ruleText(const Rule& rule);
/// The files of resources/rules, by name.
std::map<std::string, std::string_view> shippedRules();

} // namespace tracefin::rules
