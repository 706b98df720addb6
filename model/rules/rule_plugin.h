#pragma once

#include "model/plugin/plugin.h"
#include "model/rules/rule.h"

namespace tracefin::rules {

/// What a rule says if it does not fit a trace.
enum class Strictness : uint8_t {
    /// Nothing: a shipped rule may meet any kernel.
    Silent,
    /// That an event lacks a field. A saved rule meets many traces without its events.
    Fields,
    /// Also that the trace lacks an event.
    Events,
};

/// Its name is "rule:NAME". Throws Failure if a table of the rule's is named like one of another plugin.
Plugin pluginOf(const Rule& rule, Strictness strictness, const std::vector<Plugin>& others);

/// The two kinds of analysis behind it.
std::unique_ptr<Analysis> startCounters(const Rule& rule, Strictness strictness, const Recording& recording);
std::unique_ptr<Analysis> startSpans(const Rule& rule, Strictness strictness, const Recording& recording);

} // namespace tracefin::rules
