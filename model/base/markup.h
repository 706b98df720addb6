#pragma once

#include <string>
#include <string_view>

namespace tracefin {

/// Text as HTML or XML, also within an attribute's double quotes.
inline std::string inMarkup(std::string_view text)
{
    std::string escaped;
    for (const char c : text)
        escaped += c == '<'   ? "&lt;"
                   : c == '>' ? "&gt;"
                   : c == '&' ? "&amp;"
                   : c == '"' ? "&quot;"
                              : std::string(1, c);
    return escaped;
}

} // namespace tracefin
