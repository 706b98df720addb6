#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace tracefin {

/// Names functions as uftrace does: a plain name matches itself, and anything else is an unanchored regular
/// expression or a glob.
class NamePattern {
public:
    enum class Syntax : uint8_t { Regex, Glob };

    explicit NamePattern(std::string text, Syntax syntax = Syntax::Regex);

    /// The text of a regular expression that matches this name and no other.
    static std::string exactly(const std::string& name);

    bool isPlain() const { return !m_regex && !m_isGlob; }
    bool matches(std::string_view name) const;

private:
    std::string m_text;
    std::shared_ptr<const re2::RE2> m_regex;
    bool m_isGlob = false;
};

} // namespace tracefin
