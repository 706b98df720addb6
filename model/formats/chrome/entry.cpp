#include "model/formats/chrome/entry.h"

#include "model/base/byte_search.h"
#include "model/base/text.h"
#include "model/formats/chrome/mend.h"

namespace tracefin::chrome {
namespace {

/// Steps through an entry. The closing brace, or the padding after it, stops every search.
class Scanner {
public:
    explicit Scanner(std::string_view text) : m_at(text.data() + 1), m_last(&text.back()) {}

    bool isAtEnd() const { return m_at == m_last; }
    char next() const { return *m_at; }

    bool take(char wanted)
    {
        if (m_at >= m_last || *m_at != wanted)
            return false;
        m_at += m_at[1] == ' ' ? 2 : 1;
        return true;
    }

    bool takeString(std::string_view& into)
    {
        if (*m_at != '"')
            return false;
        const char* end = m_at + 1;
        for (uint32_t stops = 0; stops == 0 && end < m_last;
             end += std::min<int>(std::countr_zero(stops), Sixteen::kSize)) {
            const Sixteen bytes(end);
            stops = bytes.equalTo('"', '\\') | bytes.unprintable();
        }
        if (end >= m_last || *end != '"')
            return false;
        into = {m_at + 1, end};
        m_at = end + 1;
        return true;
    }

    bool takeScalar(std::string_view& into)
    {
        if (!isDigit(*m_at))
            return takeString(into);
        const char* const start = m_at;
        for (uint32_t stops = 0; stops == 0; m_at += std::min<int>(std::countr_zero(stops), Sixteen::kSize)) {
            const Sixteen bytes(m_at);
            stops = bytes.equalTo(',', '}', ' ', '"', ':') | bytes.unprintable();
        }
        into = {start, m_at};
        return true;
    }

    /// One whose members are scalars, and which is sound JSON.
    bool takeFlatObject(std::string_view& into)
    {
        const char* const start = m_at;
        if (!take('{'))
            return false;
        for (std::string_view value; *m_at != '}';) {
            if (!takeString(value) || !take(':'))
                return false;
            const bool isString = *m_at == '"';
            if (!takeScalar(value) || (!isString && !isJsonNumber(value)) ||
                (*m_at != '}' && (!take(',') || *m_at == '}')))
                return false;
        }
        into = {start, ++m_at};
        return m_at <= m_last;
    }

private:
    const char* m_at;
    const char* m_last;
};

} // namespace

bool readPlainEntry(std::string_view text, Entry& entry)
{
    Scanner scanner(text);
    do {
        std::string_view key;
        std::string_view ignored;
        if (!scanner.takeString(key) || !scanner.take(':'))
            return false;
        std::string_view* member = entry.common(key);
        const bool isTaken =
            member          ? scanner.takeScalar(*member)
            : key == "args" ? scanner.takeFlatObject(entry.args)
                            : (key == "tts" || key == "tdur" || key == "s") && scanner.takeScalar(ignored);
        if (!isTaken)
            return false;
    } while (scanner.take(','));
    return scanner.isAtEnd();
}

} // namespace tracefin::chrome
