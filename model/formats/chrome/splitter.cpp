#include "model/formats/chrome/splitter.h"

#include "model/base/byte_search.h"
#include "model/base/bytes.h"
#include "model/base/text.h"

#include <utf8.h>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

namespace tracefin::chrome {
namespace {

constexpr size_t kMostEntrySize = 256 << 20;
constexpr size_t kWindowSize = 64 << 10;

bool isBlank(int c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

struct Extent {
    enum Kind : uint8_t { Whole, Broken, Unfinished } kind;
    const char* end;
};

/// Where the string goes on to that has a line break before `at`: its closing quote, or `end` if that cannot
/// be told yet. Null if the next quote opens another string, so that one is missing.
const char* closingQuote(const char* at, const char* end)
{
    while (at < end && *at != '"')
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    const char* const next = at < end ? std::find_if_not(at + 1, end, isBlank) : end;
    return next == end ? end : std::string_view(",:]}").find(*next) != std::string_view::npos ? at : nullptr;
}

/// Of the object at `at`. A line that starts as the object does means that a brace is missing. It goes
/// sixteen bytes at a time, and merely counts the quotes of those that have nothing else of interest.
Extent extentOfObject(const char* at, const char* end)
{
    const auto opening = load<uint32_t>(at);
    size_t depth = 0;
    bool inString = false;
    while (at < end) {
        const Sixteen bytes(at);
        const uint32_t marks = bytes.equalTo('{', '}', '\\', '\n');
        const uint32_t quotesBefore = bytes.equalTo('"') & ((marks & -marks) - 1);
        inString ^= __builtin_parity(quotesBefore) != 0;
        if (marks == 0) {
            at += Sixteen::kSize;
            continue;
        }
        at += std::countr_zero(marks);
        if (at >= end)
            break;
        const char mark = *at++;
        if (mark == '\n') {
            const bool startsAgain = end - at >= 4 && load<uint32_t>(at) == opening;
            const char* const next = inString ? closingQuote(at, end) : startsAgain ? nullptr : at;
            if (!next)
                return {Extent::Broken, at};
            at = next;
        }
        if (inString)
            at += mark == '\\' ? 1 : 0;
        else if (mark == '{')
            ++depth;
        else if (mark == '}' && --depth == 0)
            return {Extent::Whole, at};
    }
    return {Extent::Unfinished, end};
}

} // namespace

Splitter::Splitter(const File& file, Progress& progress, size_t pieceSize)
    : m_file(file), m_progress(progress), m_pieceSize(pieceSize), m_size(file.size())
{
    while (peek() != kEnd && peek() != '[' && peek() != '{')
        take();
    m_isInObject = take() == '{';
    m_foundEvents = !m_isInObject;
    m_place = m_isInObject ? Place::InObject : Place::InList;
}

int Splitter::peek()
{
    if (m_offset - m_windowStart >= m_window.size()) [[unlikely]] {
        m_progress.report(m_offset, m_size);
        m_windowStart = m_offset;
        m_window = m_file.read(m_offset, kWindowSize);
        if (m_window.empty())
            return kEnd;
    }
    return static_cast<uint8_t>(m_window[m_offset - m_windowStart]);
}

int Splitter::take()
{
    const int c = peek();
    m_offset += c == kEnd ? 0 : 1;
    return c;
}

int Splitter::peekPastBlanks()
{
    while (isBlank(peek()))
        take();
    return peek();
}

void Splitter::appendEscape(std::string& out)
{
    const int c = take();
    if (c != 'u') {
        out += c == 'n' ? '\n' : c == 't' ? '\t' : c == 'r' ? '\r' : static_cast<char>(c);
        return;
    }
    std::array<char, 4> digits{};
    std::ranges::generate(digits, [&] { return static_cast<char>(take()); });
    uint32_t code = '?';
    std::from_chars(digits.begin(), digits.end(), code, 16);
    utf8::unchecked::append(code, std::back_inserter(out));
}

bool Splitter::takeString(const std::function<void(std::string_view)>& consume)
{
    std::string text;
    int c = take();
    for (; c != kEnd && c != '"'; c = take()) {
        if (c == '\\')
            appendEscape(text);
        else
            text += static_cast<char>(c);
        if (text.size() >= kWindowSize) {
            consume(text);
            text.clear();
        }
    }
    consume(text);
    return c == '"';
}

bool Splitter::skipValue()
{
    for (size_t depth = 0; peek() != kEnd;) {
        if (depth == 0 && (peek() == ',' || peek() == '}'))
            return true;
        const int c = take();
        if (c == '{' || c == '[')
            ++depth;
        else if ((c == '}' || c == ']') && depth > 0)
            --depth;
        else if (c == '"' && (!takeString([](std::string_view) {}) ||
                              std::string_view(",:]}").find(static_cast<char>(peekPastBlanks())) ==
                                  std::string_view::npos))
            return false;
    }
    return false;
}

void Splitter::readMember()
{
    while (peekPastBlanks() == ',')
        take();
    const uint64_t start = m_offset;
    const int first = take();
    if (first == '}' || first == kEnd) {
        m_lacksBracket |= first == kEnd;
        m_place = Place::Done;
        return;
    }
    std::string key;
    const bool hasKey = first == '"' && takeString([&](std::string_view text) { key = text; }) &&
                        peekPastBlanks() == ':' && take();
    if (hasKey && key == "ph" && !m_foundEvents) {
        // This object is itself an event: the file is a run of them, without a list around it.
        m_offset = m_file.read(0, kWindowSize).find('{');
        m_isInObject = m_hasBracket = false;
        m_foundEvents = true;
        m_place = Place::InList;
    } else if (hasKey && key == "traceEvents" && peekPastBlanks() == '[') {
        take();
        m_foundEvents = m_expectsEntry = true;
        m_place = Place::InList;
    } else if (hasKey && key == "systemTraceEvents" && peekPastBlanks() == '"') {
        take();
        m_systemTrace = File::temporary();
        m_isCut |= !takeString([&](std::string_view text) { m_systemTrace->append(text); });
    } else if (!hasKey || !skipValue()) {
        m_brokenMember = start;
        m_place = Place::Done;
    }
}

size_t Splitter::split(Piece& piece, size_t size, bool isLast)
{
    const char* const begin = piece.bytes.data();
    const char* const end = begin + size;
    const char* at = begin;
    while (at < end && m_place == Place::InList) {
        if (*at != '{') {
            const char c = *at++;
            if (c == ']')
                m_place = m_isInObject ? Place::InObject : Place::Done;
            else if (c == ',')
                m_strayCommas += std::exchange(m_expectsEntry, true) ? 1 : 0;
            else
                m_strayBytes += isBlank(c) ? 0 : 1;
            continue;
        }
        Extent extent = extentOfObject(at, end);
        if (extent.kind == Extent::Unfinished) {
            if (!isLast && (at > begin || size < kMostEntrySize))
                break;
            m_isCut |= isLast;
            m_brokenEntries += isLast ? 0 : 1;
        } else if (extent.kind == Extent::Broken) {
            ++m_brokenEntries;
        } else {
            piece.entries.push_back(
                {static_cast<uint32_t>(at - begin), static_cast<uint32_t>(extent.end - at)});
        }
        m_expectsEntry = false;
        at = extent.end;
    }
    return static_cast<size_t>(at - begin);
}

bool Splitter::next(Piece& piece)
{
    piece.entries.clear();
    for (size_t wanted = m_pieceSize; m_place != Place::Done && piece.entries.empty();) {
        if (m_place == Place::InObject) {
            readMember();
            continue;
        }
        m_progress.report(m_offset, m_size);
        piece.bytes.resize(wanted + Piece::kPadding);
        const size_t size = m_file.read(m_offset, piece.bytes.data(), wanted);
        const size_t done = split(piece, size, size < wanted);
        m_offset += done;
        wanted = done == 0 ? 2 * wanted : m_pieceSize;
        if (size == 0) {
            m_lacksBracket = m_hasBracket;
            m_place = Place::Done;
        }
    }
    return !piece.entries.empty();
}

std::vector<std::string> Splitter::warnings() const
{
    std::vector<std::string> all;
    if (m_isCut)
        all.emplace_back("The file is cut short within an entry. The entries before it were read.");
    else if (m_lacksBracket)
        all.emplace_back(
            "The JSON has no closing bracket, so the file may be cut short. All its entries were read.");
    if (m_strayCommas > 0)
        all.push_back(fmt::format("Skipped {} between events.", counted(m_strayCommas, "stray comma")));
    if (m_strayBytes > 0)
        all.push_back(fmt::format("Skipped {} between events.", counted(m_strayBytes, "stray byte")));
    if (m_brokenEntries > 0)
        all.push_back(
            fmt::format("Left out {} with a missing quote or brace.", counted(m_brokenEntries, "event")));
    if (m_brokenMember)
        all.push_back(fmt::format(
            "The JSON outside the list of events is broken, from byte {} on. The rest was not read.",
            withCommas(static_cast<int64_t>(*m_brokenMember))));
    return all;
}

} // namespace tracefin::chrome
