#include "model/base/name_pattern.h"

#include "model/base/text.h"

#include <re2/re2.h>

namespace tracefin {

NamePattern::NamePattern(std::string text, Syntax syntax) : m_text(std::move(text))
{
    if (m_text.find_first_of(".?*+-^$|()[]{}") == std::string::npos || m_text.starts_with("operator "))
        return;
    m_isGlob = syntax == Syntax::Glob;
    if (m_isGlob)
        return;
    // What does not compile is a name after all, such as "Vec::operator[]".
    if (auto regex = std::make_shared<const RE2>(m_text, RE2::Quiet); regex->ok())
        m_regex = std::move(regex);
}

std::string NamePattern::exactly(const std::string& name)
{
    return NamePattern(name).isPlain() ? name : "^\\Q" + name + "\\E$";
}

bool NamePattern::matches(std::string_view name) const
{
    return name == m_text || (m_isGlob && matchesGlob(m_text, name)) ||
           (m_regex && RE2::PartialMatch({name.data(), name.size()}, *m_regex));
}

} // namespace tracefin
