#pragma once

#include "model/document/document.h"

namespace tracefin {

/// One field as a person would want it: addresses in hex with their symbol, task states as letters.
std::string fieldText(const Document& document, const Event& event, const Field& field);

/// The facts end with the event's own fields, in their order.
Details detailsOf(const Document& document, const Event& event);

} // namespace tracefin
