#pragma once

#include "model/document/document.h"

namespace tracefin {

/// One field as a person would want it: addresses in hex with their symbol, task states as letters.
std::string fieldText(const Document& document, const Event& event, const Field& field);

/// The window's Info column: the event's own text on one line, with states, errors and flags by name.
std::string infoText(const Document& document, const Event& event);
/// For where that does not fit. Empty if the event has no shorter form.
std::string briefInfoText(const Document& document, const Event& event);

/// The facts end with the event's own fields, in their order.
Details detailsOf(const Document& document, const Event& event);

} // namespace tracefin
