#include "kernel/undo_log.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace tracefin::record {
namespace {

// After it comes a line for each entry: the file, a blank, the value.
constexpr std::string_view kJournalHeader = "tracefin-undo 1";

// Leaves out remarks, the "[module]" after a function, and probes, which truncation does not remove.
std::string functionNames(const std::string& shown)
{
    Strings names;
    for (const std::string& line : split(shown, "\n"))
        if (!line.starts_with('#') && line.find(':') == std::string::npos)
            names.push_back(line.substr(0, line.find(' ')));
    return join(names, " ");
}

} // namespace

std::string writableForm(std::string_view file, const std::string& shown)
{
    if (file == "trace_clock") {
        const size_t start = shown.find('[') + 1;
        return shown.substr(start, shown.find(']') - start);
    }
    if (file.ends_with("buffer_size_kb")) // "7 (expanded: 1408)" until the buffer's first use
        return std::to_string(countAfter(shown, "expanded:").value_or(countAfter(shown, "").value_or(1)));
    if (file.ends_with("/filter")) // after a refusal, the file holds the kernel's complaint
        return shown.starts_with("none") || shown.find("parse_error") != std::string::npos
                   ? "0"
                   : join(split(shown, "\n"), " ");
    if (file.ends_with("/trigger")) // the only one that is ever added
        return "!stacktrace";
    if (file == "set_ftrace_filter" || file == "set_ftrace_notrace" || file == "set_graph_function")
        return functionNames(shown);
    return shown.starts_with("no pid") ? "" : join(split(shown), " ");
}

UndoLog::UndoLog(Tracefs tracefs, std::string journal)
    : m_tracefs(std::move(tracefs)), m_journal(std::move(journal))
{
    const Strings lines = split(readFile(m_journal).value_or(""), "\n");
    for (size_t i = 1; i < lines.size() && lines.front() == kJournalHeader; ++i)
        if (const size_t blank = lines[i].find(' '); blank != std::string::npos)
            m_entries.push_back({lines[i].substr(0, blank), lines[i].substr(blank + 1)});
}

Result<> UndoLog::remember(const std::string& file)
{
    if (std::ranges::find(m_entries, file, &Entry::file) != m_entries.end())
        return {};
    m_entries.push_back({file, writableForm(file, TRY(m_tracefs.read(file)))});
    return save();
}

Strings UndoLog::undo()
{
    Strings problems;
    for (; !m_entries.empty(); m_entries.pop_back()) {
        const auto& [file, value] = m_entries.back();
        if (auto written = m_tracefs.write(file, value); !written)
            problems.push_back(fmt::format("cannot put '{}' back into {}", value, written.error()));
    }
    unlink(m_journal.c_str());
    return problems;
}

Result<> UndoLog::save() const
{
    std::string text = fmt::format("{}\n", kJournalHeader);
    for (const auto& [file, value] : m_entries)
        text += fmt::format("{} {}\n", file, value);

    const std::string draft = m_journal + ".draft";
    const auto fd = openFile(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
    if (!fd || !writeAll(fd->get(), text) || rename(draft.c_str(), m_journal.c_str()) < 0)
        return fail("cannot note the state of tracing in {}: {}", m_journal, errnoText());
    return {};
}

} // namespace tracefin::record
