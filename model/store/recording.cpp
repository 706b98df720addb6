#include "model/store/recording.h"

#include <fmt/core.h>

namespace tracefin {

void Recording::print(const Event& event, std::string& out) const
{
    const char* separator = "";
    for (const Field& field : schema[event.type].fields()) {
        if (!field.isIn(event))
            continue;
        const Value value = field.value(event);
        out += fmt::format("{}{}=", std::exchange(separator, " "), field.name);
        out += field.isAddress && numberIn(value)
                   ? fmt::format("{:#x}", static_cast<uint64_t>(field.integer(event)))
                   : toText(value);
    }
}

} // namespace tracefin
