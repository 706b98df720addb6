#pragma once

#include "model/plugin/plugin.h"

namespace tracefin {

/// The files that the user has named. Never take them from a trace or a view: a plugin is code.
struct ExtensionFiles {
    std::vector<std::string> rules;
    std::vector<std::string> plugins;
};

/// Hears of what had to be left out. It is called from any thread, for as long as the plugins live.
using ProblemSink = std::function<void(const std::string&)>;

/// `builtIn`, the shipped rules, what is in the user's folders, and then `named`.
/// Throws Failure if a named file cannot be read, or a named rule is wrong.
std::vector<Plugin> withExtensions(std::vector<Plugin> builtIn, const ExtensionFiles& named,
                                   const ProblemSink& report);

/// $XDG_CONFIG_HOME/tracefin/rules; empty if the user has no home.
std::string userRuleFolder();

} // namespace tracefin
