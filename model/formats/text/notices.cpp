#include "model/formats/text/clutter.h"
#include "model/formats/text/dialect.h"

namespace tracefin::text {
namespace {

std::optional<Cpu> cpuOf(const ParsedField& field)
{
    return field.number >= 0 && field.number < kMostCpus ? std::optional(static_cast<Cpu>(field.number))
                                                         : std::nullopt;
}

bool readLoss(Text line, Piece& piece)
{
    static const std::vector<Pattern> kNotices{
        "CPU:{cpu} [LOST {count} EVENTS]",     "CPU:{cpu} [LOST EVENTS]",
        "CPU:{cpu} [{count} EVENTS DROPPED]",  "CPU:{cpu} [EVENTS DROPPED]",
        "##### CPU {cpu} buffer started ####", "LOST {count} events!"};
    Text instance;
    if (const size_t end = line.find(": CPU:"); end != Text::npos) {
        instance = line.substr(0, end);
        line.remove_prefix(end + 2);
    }
    Fields fields;
    if (std::ranges::none_of(kNotices, [&](const Pattern& notice) { return notice.match(line, fields); }))
        return false;
    const ParsedField* cpu = findField(fields, "cpu");
    const ParsedField* count = findField(fields, "count");
    if (cpu && !cpuOf(*cpu))
        return false;
    piece.lose(instance, cpu ? cpuOf(*cpu) : std::nullopt,
               count ? std::optional(count->number) : std::nullopt);
    return true;
}

/// Lines that printk or a logger has dropped, or that a person has left out.
bool readOmission(Text line, Piece& piece)
{
    static const std::vector<Pattern> kNotices{"{:s}Missed {count} kernel messages",
                                               "{:s}/dev/kmsg buffer overrun, some messages lost.",
                                               "{:s}imklog: {count} messages lost due to {:s}"};
    constexpr std::array<Text, 6> kEllipses{"...", "....", "…", "snip", "SNIP", "..snip.."};
    Fields fields;
    Text bare = line;
    takeWhile(bare, [](char c) { return contains("[(<- ", {&c, 1}); });
    takeLastWhile(bare, [](char c) { return contains("])>- ", {&c, 1}); });
    if (std::ranges::count(kEllipses, bare) == 0 &&
        std::ranges::none_of(kNotices, [&](const Pattern& notice) { return notice.match(line, fields); }))
        return false;
    piece.recordOmission(fields.empty() ? std::nullopt
                                        : std::optional(std::max<int64_t>(fields[0].number, 0)));
    return true;
}

void recordCpuCount(Text number, ParseStats& stats)
{
    skipBlanks(number);
    stats.cpuCount = std::max(stats.cpuCount, smallDecimalOf(takeDigits(number), kMostCpus + 1).value_or(0));
}

/// "3222/6248": how many events the buffers held, and how many were written to them.
void recordEntries(Text counts, ParseStats& stats)
{
    constexpr uint64_t kMostLost = uint64_t{1} << 40;
    const auto held = decimalOf(takeDigits(counts));
    const auto written = take(counts, "/") ? decimalOf(takeDigits(counts)) : std::nullopt;
    if (held && written > held)
        stats.overwritten += static_cast<int64_t>(std::min(*written - *held, kMostLost));
}

void readComment(Text comment, ParseStats& stats)
{
    constexpr size_t kMostFacts = 8;
    const auto addFact = [&](const char* name, Text value) {
        if (!value.empty() && stats.facts.size() < kMostFacts)
            stats.facts.push_back({name, std::string(value)});
    };
    skipBlanks(comment);
    recordCpuCount(after(comment, "#P:"), stats);
    if (take(comment, "tracer: ")) {
        stats.tracer = comment;
    } else if (take(comment, "entries-in-buffer/entries-written: ")) {
        recordEntries(comment, stats);
    } else if (take(comment, "latency: ")) {
        recordEntries(after(comment, ", #"), stats);
        addFact("Latency", comment.starts_with("0 us") ? Text() : takeUntil(comment, ','));
    } else if (take(comment, "| task: ")) {
        addFact("Task", comment.starts_with("-0 ") ? Text() : comment);
        // A wakeup tracer's task need not emit any event, so only this line names it.
        const Text task = comment.substr(0, comment.rfind(" (uid:"));
        const size_t dash = task.rfind('-');
        if (const auto pid = dash == Text::npos ? std::nullopt : smallDecimalOf(task.substr(dash + 1));
            pid > 0)
            stats.recordTask(Pid{*pid}, task.substr(0, dash), std::nullopt);
    } else if (take(comment, "=> started at: ")) {
        addFact("Started at", trimmed(comment));
    } else if (take(comment, "=> ended at: ")) {
        addFact("Ended at", trimmed(comment));
    } else if (contains(comment, " latency trace v")) {
        stats.kernel = after(comment, " on ");
    } else if (take(comment, "os release : ")) {
        stats.kernel = comment;
    } else if (take(comment, "nrcpus avail :")) {
        recordCpuCount(comment, stats);
    } else if (take(comment, "cmdline : ")) {
        addFact("Command", comment);
    }
}

/// What trace-cmd and atrace print before the events.
bool readPreamble(Text line, ParseStats& stats)
{
    static const std::vector<Pattern> kLines{"version = {}", "CPU {} is empty",
                                             "TRACE:", "capturing trace... done", "\\"};
    if (take(line, "cpus=") && decimalOf(line) && std::ranges::all_of(line, isDigit)) {
        recordCpuCount(line, stats);
        return stats.isReport = true;
    }
    Fields none;
    return std::ranges::any_of(kLines, [&](const Pattern& pattern) { return pattern.match(line, none); });
}

} // namespace

std::optional<int64_t> takeDroppedCount(Text& line)
{
    Text rest = line;
    const auto count = take(rest, "** ") ? takeInteger(rest) : std::nullopt;
    if (!count || *count < 0 || !take(rest, " printk messages dropped **"))
        return std::nullopt;
    line = withoutMargins(rest);
    return count;
}

bool exceedsCpuLimit(Text line)
{
    // As "[8192]", or as function_graph's "8192)".
    Text rest = contains(line, " [") ? after(line, " [") : line;
    const auto cpu = smallDecimalOf(takeDigits(rest));
    return cpu >= kMostCpus && (rest.starts_with(']') || rest.starts_with(')'));
}

bool readNotice(Piece& piece)
{
    Text line = piece.line().text;
    if (readLoss(line, piece) || readOmission(line, piece) || readPreamble(line, piece.stats))
        return true;
    if (!take(line, "#"))
        return false;
    readComment(line, piece.stats);
    return true;
}

} // namespace tracefin::text
