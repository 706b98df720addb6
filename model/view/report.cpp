#include "model/view/report.h"

#include "model/base/markup.h"
#include "model/base/text.h"
#include "model/query/answer.h"
#include "model/query/explanation_text.h"
#include "model/query/summary.h"

#include <fmt/format.h>

namespace tracefin {
namespace {

using Cells = std::vector<std::string>;

/// All of it is plain text, which each form escapes in its own way.
struct ReportSection {
    std::string heading;
    std::vector<std::string> paragraphs;
    /// The first row has the titles.
    std::vector<Cells> table;
    /// To show as they are, in a fixed font.
    std::vector<std::string> lines;
};

ReportSection cardOf(const Explanation& explanation, const Document& document)
{
    const Answer answer = answerOf(explanation, document);
    std::string remarks = answer.certainty.empty() ? ""
                          : explanation.isProved   ? "The events prove this cause. "
                                                   : "This cause is inferred, not proved. ";
    if (!answer.rarity.empty())
        remarks += fmt::format("The task took {}, {}.", formatDuration(explanation.episodeOrPlace().length()),
                               answer.rarity);
    ReportSection card{fmt::format("{}: {}", answer.cause, formatDuration(answer.length)),
                       {answer.story, std::string(trimmed(remarks))},
                       {{"Part", "Who", "Priority"}}};
    for (const Answer::Party& party : answer.parties)
        card.table.push_back({party.role, party.name, party.priority});
    return card;
}

void addAccount(const Explanation& explanation, const ThreadTable& threads,
                std::vector<ReportSection>& sections)
{
    constexpr size_t kMostSteps = 12;
    const TimeRange episode = explanation.episodeOrPlace();
    ReportSection path{"Critical path",
                       {fmt::format("Where the {} went, from {} s until the work was done.",
                                    formatDuration(episode.length()), formatSeconds(episode.start, 6))},
                       {{"Time", "Task", "State", "What it waited for, or did"}}};
    for (const PathStep& step : mainSteps(explanation.path, kMostSteps))
        path.table.push_back({formatDuration(step.range.length()),
                              step.thread ? threads[*step.thread].label(step.range.end) : "", step.state,
                              stepInWords(step, step.thread, threads)});
    if (explanation.path.size() > 1)
        sections.push_back(std::move(path));
    ReportSection& evidence = sections.emplace_back(ReportSection{"Evidence"});
    for (const Evidence& each : explanation.evidence)
        evidence.lines.push_back(fmt::format("{} [{:03}] {}", formatSeconds(each.time, 6),
                                             raw(each.cpu.value_or(Cpu{})), each.text));
    sections.push_back({.heading = "Stack", .lines = explanation.stack});
    sections.push_back({"What to try", {explanation.advice}});
}

ReportSection findingsIn(const Report& report)
{
    constexpr size_t kMostListed = 20;
    ReportSection section{"Findings in " + report.workspace.traces()[report.trace].name(),
                          {report.findings.empty() ? report.nothingFound : ""},
                          {{"Longest", "Cause", "What happened"}}};
    for (const Finding& finding :
         std::span(report.findings).first(std::min(report.findings.size(), kMostListed)))
        section.table.push_back(
            {formatDuration(headlineLength(finding)), kindInWords(finding), finding.summary});
    return section;
}

ReportSection originOf(const Report& report)
{
    const OpenTrace& trace = report.workspace.traces()[report.trace];
    ReportSection section{"Trace", trace.document->warnings(), {{"File", trace.name()}}};
    for (const Fact& fact : summaryOf(trace.document->trace()))
        section.table.push_back({fact.name, fact.value});
    if (const std::string& filter = report.workspace.arrangement.filter; !filter.empty())
        section.table.push_back({"Filter", filter});
    if (const auto& range = report.workspace.selectedRange)
        section.table.push_back(
            {"Selected range", fmt::format("from {} to {}", formatSeconds(range->start - trace.offset),
                                           formatSeconds(range->end - trace.offset))});
    return section;
}

/// The first is the card.
std::vector<ReportSection> sectionsOf(const Report& report)
{
    const OpenTrace& trace = report.workspace.traces()[report.trace];
    std::vector sections{report.explanation ? cardOf(*report.explanation, *trace.document)
                                            : findingsIn(report)};
    if (report.explanation)
        addAccount(*report.explanation, trace.document->threads(), sections);
    ReportSection& notes =
        sections.emplace_back(ReportSection{.heading = "Notes", .table = {{"At", "For", "Note"}}});
    for (const Bookmark& note : report.workspace.bookmarks)
        notes.table.push_back({formatSeconds(note.time - trace.offset, 6) + " s",
                               note.length > 0ns ? formatDuration(note.length) : "", note.note});
    sections.push_back(originOf(report));
    for (ReportSection& section : sections) {
        std::erase(section.paragraphs, "");
        if (section.table.size() < 2)
            section.table.clear();
    }
    std::erase_if(sections, [](const ReportSection& each) {
        return each.paragraphs.empty() && each.table.empty() && each.lines.empty();
    });
    return sections;
}

std::string markdownText(std::string_view text)
{
    const std::string plain = printable(text);
    std::string escaped;
    for (size_t at = 0; at < plain.size(); ++at) {
        // Within a word an underscore is no markup, and the kernel's names are full of them.
        const bool isInWord = at > 0 && at + 1 < plain.size() &&
                              std::isalnum(static_cast<uint8_t>(plain[at - 1])) &&
                              std::isalnum(static_cast<uint8_t>(plain[at + 1]));
        if (std::string_view("\\`*[]<>|&#~$").find(plain[at]) != std::string_view::npos ||
            (plain[at] == '_' && !isInWord))
            escaped += '\\';
        escaped += plain[at];
    }
    return escaped;
}

std::string htmlText(std::string_view text)
{
    return inMarkup(printable(text));
}

/// A browser would break a task's name at its hyphen.
std::string htmlProse(std::string_view text)
{
    std::string html;
    while (!text.empty()) {
        const std::string word = htmlText(takeUntil(text, ' '));
        html += (word.find('-') == std::string::npos ? word : "<span>" + word + "</span>") +
                (text.empty() ? "" : " ");
    }
    return html;
}

constexpr std::string_view kReportStyle = R"(
:root { color-scheme: light dark; --line: #8884; --faint: #8881 }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 1120px; margin: 2em auto; padding: 0 1.2em }
header { border-left: 4px solid #d9480f; background: var(--faint); padding: .8em 1.4em; border-radius: 0 8px 8px 0 }
h1 { font-size: 1.7em; margin: 0 } h2 { font-size: 1.1em; margin: 1.6em 0 .3em } p { margin: .4em 0 }
table { border-collapse: collapse; margin: .5em 0; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: .2em 1.6em .2em 0; border-bottom: 1px solid var(--line) }
span, td:not(:last-child) { white-space: nowrap }
pre { background: var(--faint); padding: .7em 1em; border-radius: 6px; overflow-x: auto; font-size: 13px }
img { display: block; width: 100%; margin-top: 1.4em; border: 1px solid var(--line); border-radius: 6px }
)";

} // namespace

std::string Report::asMarkdown() const
{
    std::string text;
    for (const ReportSection& section : sectionsOf(*this)) {
        text += (text.empty() ? "## " : "\n### ") + markdownText(section.heading) + '\n';
        for (const std::string& paragraph : section.paragraphs)
            text += '\n' + markdownText(paragraph) + '\n';
        for (const Cells& row : section.table) {
            const bool isFirst = &row == section.table.data();
            text += isFirst ? "\n|" : "|";
            for (const std::string& cell : row)
                text += ' ' + markdownText(cell) + " |";
            text += isFirst ? fmt::format("\n|{}|\n", fmt::join(Cells(row.size(), "---"), "|")) : "\n";
        }
        // Indented rather than fenced, so that no text of the trace can end the block.
        for (const std::string& line : section.lines)
            text += (&line == section.lines.data() ? "\n    " : "    ") + printable(line) + '\n';
    }
    return text;
}

std::string Report::asHtml(std::string_view picture) const
{
    const std::vector<ReportSection> sections = sectionsOf(*this);
    std::string html = fmt::format("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                                   "<meta name=\"viewport\" content=\"width=device-width\">\n"
                                   "<meta name=\"generator\" content=\"Tracefin report 1\">\n"
                                   "<title>{}</title>\n<style>{}</style>\n",
                                   htmlText(sections.front().heading), kReportStyle);
    for (const ReportSection& section : sections) {
        const bool isCard = &section == sections.data();
        html += (isCard ? "<header>\n<h1>" : "<h2>") + htmlText(section.heading) +
                (isCard ? "</h1>\n" : "</h2>\n");
        for (const std::string& paragraph : section.paragraphs)
            html += "<p>" + htmlProse(paragraph) + "</p>\n";
        for (const Cells& row : section.table) {
            const bool isFirst = &row == section.table.data();
            html += isFirst ? "<table>\n<tr>" : "<tr>";
            for (const std::string& cell : row)
                html += fmt::format("<{0}>{1}</{0}>", isFirst ? "th" : "td", htmlText(cell));
            html += &row == &section.table.back() ? "</tr>\n</table>\n" : "</tr>\n";
        }
        for (const std::string& line : section.lines)
            html += (&line == section.lines.data() ? "<pre>" : "") + htmlText(line) +
                    (&line == &section.lines.back() ? "</pre>\n" : "\n");
        if (isCard)
            html += fmt::format("</header>\n<img alt=\"The timeline\" src=\"data:image/png;base64,{}\">\n",
                                picture);
    }
    return html + "</html>\n";
}

} // namespace tracefin
