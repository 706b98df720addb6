#pragma once

#include "model/rules/draft.h"

namespace tracefin {

class RuleDialog;

/// The kind of event that a rule is made for. It keeps its type alive, even if another trace opens meanwhile.
struct RuleSubject {
    std::shared_ptr<const Document> document;
    rules::EventKind kind;
};

/// Fills the dialog for a counter of one of the fields `numbers`.
void offerPlot(RuleDialog* dialog, const RuleSubject& subject, const std::vector<std::string>& numbers,
               const std::string& clicked);
/// Fills the dialog for spans that start at the subject.
void offerPair(RuleDialog* dialog, const RuleSubject& subject);

} // namespace tracefin
