#pragma once

// An explanation boiled down to a card: how long, why, how unusual, and who had which part in it. The window
// and the reports show the same one.

#include "model/document/document.h"

namespace tracefin {

struct Answer {
    struct Party {
        enum class Part : uint8_t { Victim, Holder, Culprit };

        Part part = Part::Victim;
        /// "Late", "Waits for" or "Blame".
        std::string role;
        /// Unset for a device, an interrupt or a function.
        std::optional<ThreadId> thread;
        std::string name;
        std::string priority;
    };

    Duration length{};
    /// "Priority inversion"
    std::string cause;
    /// "proved" or "inferred, not proved"; empty where no cause is named.
    std::string certainty;
    /// "1,470 times its usual 31 µs"; empty if that is not known.
    std::string rarity;
    /// The victim, those that it waited for in their order, and the culprit.
    std::vector<Party> parties;
    /// The summary, without the cause that it may start with.
    std::string story;
    /// For the victim's wait on the timeline: "blocked on a lock of db-commit-12".
    std::string wait;
};

Answer answerOf(const Explanation& explanation, const Document& document);
/// The wait; or the sum, if there were many short ones.
Duration headlineLength(const Explanation& explanation);
Duration headlineLength(const Finding& finding);
/// Its detail, after its task unless that is the victim or is named already.
std::string stepInWords(const PathStep& step, std::optional<ThreadId> victim, const ThreadTable& threads);
/// The cause; or, for a finding that no task's delay explains, its kind.
std::string kindInWords(const Finding& finding);

} // namespace tracefin
