#pragma once

#include "model/formats/text/pattern.h"

namespace tracefin::text {

/// Events whose text does not give their fields away: it spells other keys than their names, turns numbers
/// into words, or holds names that could pass for keys.
struct KnownEvent {
    Text system;
    /// With blanks between them.
    Text names;
    /// The kernel's own first; then those of trace-cmd's plugins, of -R, and of other kernel versions.
    std::vector<Pattern> patterns;
    /// A line that lacks this field is damaged, whatever kernel wrote it.
    Text vitalField;
    /// What the text calls the field `name`, which goes by both names.
    Text keyOfName;
};

/// Null for other events.
const KnownEvent* knownEvent(Text name);

/// What tracers print without an event's name. Each has one name.
const std::vector<KnownEvent>& unnamedEvents();

} // namespace tracefin::text
