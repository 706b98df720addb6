#include "model/formats/text/piece.h"

namespace tracefin::text {
namespace {

/// What the kernel and perf print for a task whose name they do not know.
bool isPlaceholder(Text name)
{
    Text rest = name;
    return name.empty() || name == "<...>" || (take(rest, ":") && takeInteger(rest) && rest.empty());
}

bool isNews(Text name, Text known)
{
    return name != known && !isPlaceholder(name) && !(mayBeCutShort(name) && known.starts_with(name));
}

} // namespace

void ParseStats::recordTask(Pid pid, Text name, std::optional<Pid> process)
{
    RecordedTask& task = tasks[pid];
    if (isNews(name, task.name))
        task.name = name;
    if (process > kIdlePid)
        task.process = process;
}

void ParseStats::append(ParseStats&& later)
{
    for (StrayLine& line : later.strayLines) {
        line.number += lineCount;
        if (strayLines.size() < TextRecording::kMostStrayLinesKept)
            strayLines.push_back(std::move(line));
    }
    if (damagedCount == 0)
        firstDamagedLine = lineCount + later.firstDamagedLine;
    damagedCount += later.damagedCount;
    if (omissionCount == 0)
        firstOmissionLine = lineCount + later.firstOmissionLine;
    omissionCount += later.omissionCount;
    addUp(omittedLineCount, later.omittedLineCount);
    lastOmissions.insert(lastOmissions.end(), later.lastOmissions.begin(), later.lastOmissions.end());
    kernelLostEvents |= later.kernelLostEvents;
    exceedsCpuLimit |= later.exceedsCpuLimit;
    lineCount += later.lineCount;
    eventCount += later.eventCount;
    strayLineCount += later.strayLineCount;
    longLineCount += later.longLineCount;
    lastLineIsCut |= later.lastLineIsCut;
    for (const auto& [pid, task] : later.tasks)
        recordTask(pid, task.name, task.process);
    warnings.merge(later.warnings);
    std::ranges::transform(hasClock, later.hasClock, hasClock.begin(), std::logical_or());
    hasStateLetters |= later.hasStateLetters;

    if (tracer.empty())
        tracer = later.tracer;
    if (kernel.empty())
        kernel = later.kernel;
    if (facts.empty())
        facts = later.facts;
    cpuCount = std::max(cpuCount, later.cpuCount);
    isReport |= later.isReport;
    overwritten += later.overwritten;
    if (!firstOverwrittenCpu)
        firstOverwrittenCpu = later.firstOverwrittenCpu;
}

void Piece::enter(const Line& line)
{
    m_line = &line;
    ++stats.lineCount;
}

Piece::Type& Piece::type(Text system, Text name)
{
    const Text key = system.empty() ? name : m_qualifiedName.assign(system).append(1, ':').append(name);
    auto& recent = m_recentTypes[(key.size() * 31 + slot(key[key.size() / 2]) * 7 + slot(key.back())) %
                                 m_recentTypes.size()];
    if (recent && recent->first == key) [[likely]]
        return recent->second;
    auto found = m_types.find(key);
    if (found == m_types.end()) {
        const KnownEvent* known = knownEvent(name);
        found =
            m_types
                .emplace(key, Type{out.type(system.empty() && known ? known->system : system, name), known})
                .first;
    }
    recent = &*found;
    return found->second;
}

StreamKey Piece::stream(Text instance, std::optional<Cpu> cpu)
{
    if (!cpu || !instance.empty()) [[unlikely]]
        return out.stream({cpu, std::string(instance)});
    if (slot(*cpu) >= m_streams.size())
        m_streams.resize(slot(*cpu) + 1);
    auto& known = m_streams[slot(*cpu)];
    if (!known)
        known = out.stream({cpu});
    return *known;
}

void Piece::recordTask(const LineHead& head)
{
    auto& recent = m_recentTasks[slot(head.pid) % m_recentTasks.size()];
    if (recent && recent->first == head.pid && !isNews(head.task, recent->second.name) &&
        (!head.process || head.process == recent->second.process))
        return;
    stats.recordTask(head.pid, head.task, head.process);
    recent = &*stats.tasks.find(head.pid);
}

void Piece::write(const LineHead& head, const Type& type, const Fields& fields, Text info)
{
    begin(head, type.key);
    writeFields(fields, out);
    putInfo(info);
}

void Piece::begin(const LineHead& head, TypeKey type)
{
    // The kernel marks where each wrapped buffer starts, but for the one that comes first.
    if (stats.overwritten > 0 && !stats.firstOverwrittenCpu && head.cpu) [[unlikely]] {
        stats.firstOverwrittenCpu = head.cpu;
        lose(head.instance, head.cpu, std::nullopt);
    }
    if (head.pid != kIdlePid)
        recordTask(head);
    ++stats.eventCount;
    stats.hasClock[slot(head.clock)] = true;
    m_lastTime = head.time;

    m_lastStream = stream(head.instance, head.cpu);
    if (m_omissions > 0) [[unlikely]]
        passOmissions(m_lastStream);
    out.begin(m_lastStream, type, head.time, head.pid, head.flags, head.preemptCount);
}

void Piece::passOmissions(StreamKey stream)
{
    if (const auto time = std::exchange(m_openOmission, std::nullopt))
        stats.lastOmissions = {*time};
    m_omissionsPassed.resize(std::max(m_omissionsPassed.size(), slot(stream) + 1));
    if (std::exchange(m_omissionsPassed[slot(stream)], m_omissions) != m_omissions)
        out.lose(stream, std::exchange(m_omittedLines, std::nullopt));
}

// What is missing before the first event or after the last leaves no gap.
void Piece::recordOmission(std::optional<int64_t> count)
{
    if (stats.omissionCount++ == 0)
        stats.firstOmissionLine = stats.lineCount;
    addUp(stats.omittedLineCount, count.value_or(0));
    if (!m_lastTime)
        return;
    ++m_omissions;
    m_openOmission = m_lastTime;
    if (count)
        addUp(m_omittedLines.emplace(m_omittedLines.value_or(0)), *count);
}

void Piece::finish(bool eventFollows)
{
    if (!eventFollows || !m_openOmission)
        return;
    stats.lastOmissions = {*m_openOmission};
    // The count may go to any stream, since all have this gap.
    out.lose(m_lastStream, m_omittedLines);
}

void Piece::putInfo(Text info)
{
    if (m_line->textOffset && !info.empty())
        out.putInfo(
            {*m_line->textOffset + static_cast<uint64_t>(info.data() - m_line->text.data()), info.size()});
    else
        out.putInfo(info);
}

void Piece::lose(Text instance, std::optional<Cpu> cpu, std::optional<int64_t> count)
{
    stats.kernelLostEvents = true;
    out.lose(stream(instance, cpu), count);
}

void Piece::loseAfter(const LineHead& head)
{
    out.lose(stream(head.instance, head.cpu));
}

void Piece::skipLine(StrayLine::Reason reason)
{
    constexpr size_t kShown = 500;
    ++stats.strayLineCount;
    stats.longLineCount += reason == StrayLine::Reason::TooLong ? 1 : 0;
    stats.lastLineIsCut |= reason == StrayLine::Reason::Cut;
    if (stats.strayLines.size() < TextRecording::kMostStrayLinesKept)
        stats.strayLines.push_back(
            {stats.lineCount, reason, std::string(m_line->text.substr(0, kShown)), m_lastTime});
}

void Piece::recordDamagedEvent()
{
    if (stats.damagedCount++ == 0)
        stats.firstDamagedLine = stats.lineCount;
}

void Piece::skipShortLine(const LineHead& head)
{
    if (!m_line->isUnfinished)
        loseAfter(head);
    skipLine(m_line->isUnfinished ? StrayLine::Reason::Cut : StrayLine::Reason::Damaged);
}

} // namespace tracefin::text
