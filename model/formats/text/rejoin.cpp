// A terminal breaks a line at its last column, and a mail program at the last blank that fits. The parts of
// an event that has a pattern are joined if that makes it whole. Others are joined only in a file that is
// seen to be wrapped, and where the first part is as long as wrapping would have left it.

#include "model/formats/text/rejoin.h"

#include "model/formats/text/perf_frames.h"

#include <fmt/core.h>

namespace tracefin::text {
namespace {

struct Row {
    std::string text;
    /// The columns where the text starts and ends.
    size_t start = 0;
    size_t end = 0;
};

/// The first row of an event and the rows after it that are nothing by themselves; or any other row alone.
struct Paragraph {
    std::vector<Row> rows;
    bool isEvent = false;
    bool eventFollows = false;
    bool isUnfinished = false;
};

bool mayContinue(Text text)
{
    return !text.empty() && !text.starts_with("=>") && !text.starts_with('#') && !text.starts_with("CPU:") &&
           !text.starts_with("** ") && !text.starts_with("[...") && !text.starts_with("...") &&
           !(contains(text, " (") && CallChain().addWithAddress(text));
}

void forEachParagraph(const File& file, const Dialect& dialect, Progress& progress,
                      const std::function<void(const Paragraph&)>& visit)
{
    constexpr size_t kMostRows = 64;
    Paragraph paragraph;
    LineReader reader(file, progress);
    while (const Line* line = reader.next()) {
        const bool isEvent = dialect.startsEvent(line->text);
        if (isEvent || !paragraph.isEvent || !mayContinue(line->text) || paragraph.rows.size() == kMostRows) {
            paragraph.eventFollows = isEvent;
            if (!paragraph.rows.empty())
                visit(paragraph);
            paragraph = {.isEvent = isEvent};
        }
        const size_t start = line->textOffset.value_or(line->start) - line->start;
        paragraph.rows.push_back({std::string(line->text), start, start + line->text.size()});
        paragraph.isUnfinished = line->isUnfinished;
    }
    if (!paragraph.rows.empty())
        visit(paragraph);
}

/// Whether the line is all of an event that has a pattern. A marker never is: any text fits.
bool isWholeEvent(Text line)
{
    LineHead head;
    if (!parseFtraceHead(line, head) && !parsePerfScriptHead(line, head = {}))
        return false;
    Text front = head.rest.substr(0, head.rest.find(": "));
    const KnownEvent* known = knownEvent(takeLastWhile(front, isWordCharacter));
    const Text info = trimmed(after(head.rest, ": "));
    Fields fields;
    return known && known->system != "ftrace" &&
           std::ranges::any_of(known->patterns,
                               [&](const Pattern& each) { return each.match(info, fields); });
}

class Joiner {
public:
    void measure(const Paragraph& paragraph)
    {
        if (!paragraph.isEvent)
            return;
        for (size_t index = 0; index < paragraph.rows.size(); ++index) {
            // What follows the last event may be prose of any width.
            if (index == 0 || paragraph.eventFollows)
                m_width = std::max(m_width, paragraph.rows[index].end);
        }
    }

    void judge(const Paragraph& paragraph)
    {
        const auto& rows = paragraph.rows;
        if (rows.size() == 1)
            return;
        ++m_broken;
        m_atLastColumn += rows[0].end + 1 >= m_width ? 1 : 0;
        m_asIfWrapped += isFull(rows[0], rows[1]) && paragraph.eventFollows ? 1 : 0;
        m_mended += !isWholeEvent(rows[0].text) && joinByPattern(paragraph).second > 1 ? 1 : 0;
    }

    /// The first line, and how many rows went into it.
    std::pair<std::string, size_t> join(const Paragraph& paragraph) const
    {
        const auto& rows = paragraph.rows;
        if (auto whole = joinByPattern(paragraph); whole.second > 0)
            return whole;
        constexpr int64_t kConvincing = 3;
        const bool isWrapped = m_mended > 0 || (m_asIfWrapped >= kConvincing && 2 * m_asIfWrapped > m_broken);
        std::pair<std::string, size_t> line{rows[0].text, 1};
        for (size_t& count = line.second;
             isWrapped && count < rows.size() && isFull(rows[count - 1], rows[count]); ++count)
            line.first += (breaksWord(rows[count - 1], rows[count]) ? "" : " ") + rows[count].text;
        return line;
    }

private:
    /// The next row's first word would not have fitted.
    bool isFull(const Row& row, const Row& next) const
    {
        return row.end + 1 + std::min(next.text.find(' '), next.text.size()) >= m_width;
    }

    bool breaksWord(const Row& row, const Row& next) const
    {
        // Rows of one kind of event may be equally long by chance, so the words have a say too.
        const Text last = Text(row.text).substr(row.text.rfind(' ') + 1);
        const Text first = Text(next.text).substr(0, next.text.find(' '));
        const bool areTwoWords = contains(first, "=") && (last.ends_with(':') || contains(last, "="));
        return !areTwoWords && 4 * m_atLastColumn > 3 * m_broken && row.end == m_width && next.start == 0;
    }

    /// Of the ways to join rows into a whole event, the likeliest. No rows if there is none.
    std::pair<std::string, size_t> joinByPattern(const Paragraph& paragraph) const
    {
        constexpr size_t kMostParts = 6;
        const auto& rows = paragraph.rows;
        const bool isWhole = rows.size() > 1 && isWholeEvent(rows[0].text);
        // A row that seems whole may have been broken within its last number.
        const bool endsInNumber =
            isWhole && paragraph.eventFollows && std::ranges::all_of(rows[1].text, isDigit);
        if (isWhole && !(endsInNumber && isFull(rows[0], rows[1])))
            return {};
        for (size_t count = 2; count <= std::min(rows.size(), kMostParts); ++count) {
            // A set bit tries the less likely joint.
            for (unsigned doubts = 0; doubts < 1U << (count - 1); ++doubts) {
                std::string line = rows[0].text;
                for (size_t index = 1; index < count; ++index) {
                    const bool isDoubted = (doubts >> (index - 1) & 1) != 0;
                    line +=
                        (breaksWord(rows[index - 1], rows[index]) != isDoubted ? "" : " ") + rows[index].text;
                }
                const bool goesOn =
                    count < rows.size() && paragraph.eventFollows && isFull(rows[count - 1], rows[count]);
                if (!goesOn && isWholeEvent(line))
                    return {line, count};
            }
        }
        return {};
    }

    size_t m_width = 0;
    // Of the events that have rows after them.
    int64_t m_broken = 0;
    int64_t m_atLastColumn = 0;
    int64_t m_asIfWrapped = 0;
    int64_t m_mended = 0;
};

} // namespace

std::shared_ptr<File> rejoined(const File& file, const Dialect& dialect, std::vector<std::string>& warnings,
                               Progress& progress)
{
    Joiner joiner;
    bool hasBroken = false;
    forEachParagraph(file, dialect, progress, [&](const Paragraph& paragraph) {
        joiner.measure(paragraph);
        hasBroken |= paragraph.rows.size() > 1;
    });
    if (!hasBroken)
        return nullptr;
    forEachParagraph(file, dialect, progress, [&](const Paragraph& paragraph) { joiner.judge(paragraph); });

    constexpr size_t kWrittenAtOnce = 1 << 20;
    auto out = File::temporary();
    std::string text;
    int64_t joined = 0;
    forEachParagraph(file, dialect, progress, [&](const Paragraph& paragraph) {
        const auto [line, count] = joiner.join(paragraph);
        joined += count > 1 ? 1 : 0;
        text += line;
        const bool endsFile = paragraph.isUnfinished && count == paragraph.rows.size();
        text.append(endsFile ? 0 : count, '\n');
        for (const Row& row : std::span(paragraph.rows).subspan(count))
            (text += row.text) += '\n';
        if (text.size() >= kWrittenAtOnce)
            out->append(std::exchange(text, {}));
    });
    if (joined == 0)
        return nullptr;
    out->append(text);
    warnings.push_back(
        fmt::format("Rejoined {} that a terminal or a mail program had wrapped.", counted(joined, "line")));
    return out;
}

} // namespace tracefin::text
