#include "model/formats/text/line_head.h"

#include "model/store/recording.h"

namespace tracefin::text {
namespace {

/// No head is longer, even with an instance and one of Android's long names.
constexpr size_t kMostHeadLength = 200;
constexpr size_t kLongestName = 15;

/// The usual "6.734801", with the six decimals checked and converted all at once.
bool takeLastMicroseconds(Text& text, LineHead& head)
{
    if (text.size() < 9 || text[text.size() - 7] != '.')
        return false;
    uint64_t digits = (load<uint64_t>(text.end() - 8) ^ 0x3030303030303030) & ~uint64_t{0xffff};
    if ((digits | (digits + 0x0606060606060606)) & 0xf0f0f0f0f0f0f0f0)
        return false;
    digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
    digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffff;
    digits = (digits * 10000 + (digits >> 32)) & 0xffffffff;

    constexpr int64_t kMostScale = 100'000'000;
    size_t end = text.size() - 7;
    int64_t seconds = 0;
    for (int64_t scale = 1; end > 0 && isDigit(text[end - 1]) && scale <= kMostScale; scale *= 10)
        seconds += scale * (text[--end] - '0');
    Text rest = text.substr(0, end);
    if (end == text.size() - 7 || skipLastBlanks(rest) == 0)
        return false;
    head.time = Timestamp(1s * seconds + 1us * static_cast<int64_t>(digits));
    text = rest;
    return true;
}

/// "6.734801", "1251", or the latency format's "47us " with its mark of delay.
bool takeLastTime(Text& text, LineHead& head)
{
    head.clock = LineHead::Clock::Seconds;
    if (takeLastMicroseconds(text, head)) [[likely]]
        return true;
    std::optional<Duration> time;
    const Text last = takeLastDigits(text);
    if (last.empty()) {
        if (!text.ends_with("us") && !text.empty())
            text.remove_suffix(1);
        head.clock = LineHead::Clock::Relative;
        time = takeLast(text, "us") ? durationOf(takeLastDigits(text), {}, 1us) : std::nullopt;
    } else if (takeLast(text, ".") || takeLast(text, ",")) {
        const Text seconds = takeLastDigits(text);
        head.isTotal = seconds.starts_with("184467440") && seconds.size() == 11;
        time = head.isTotal ? 0ns : durationOf(seconds, last, 1s);
    } else {
        head.clock = LineHead::Clock::Counts;
        time = durationOf(last, {}, 1ns);
    }
    head.time = Timestamp(time.value_or(0ns));
    // Some vendors' kernels let a wide time touch the flags.
    const bool touchesFlags = head.clock == LineHead::Clock::Seconds && text.ends_with('.');
    return time && (skipLastBlanks(text) > 0 || touchesFlags);
}

/// "[003]"
bool takeLastCpu(Text& text, LineHead& head)
{
    Text rest = text;
    const auto cpu = takeLast(rest, "]") ? smallDecimalOf(takeLastDigits(rest), kMostCpus) : std::nullopt;
    if (!cpu || !takeLast(rest, "["))
        return false;
    skipLastBlanks(rest);
    head.cpu = Cpu{*cpu};
    text = rest;
    return true;
}

/// "[003] d.h1.", "[003]", or the latency format's "3d.h1.".
bool takeLastCpuAndFlags(Text& text, LineHead& head)
{
    Text letters = takeLastWhile(text, [](char c) { return !isBlank(c) && c != ']'; });
    skipLastBlanks(text);
    if (takeLastCpu(text, head))
        return letters.empty() || parseFlags(letters, head);
    const auto cpu = smallDecimalOf(takeDigits(letters), kMostCpus);
    head.cpu = Cpu{cpu.value_or(0)};
    return cpu && parseFlags(letters, head);
}

/// "(   77)" or "(-------)", if it is there.
void takeLastProcess(Text& text, LineHead& head)
{
    if (!takeLast(text, ")"))
        return;
    if (const auto process = smallDecimalOf(takeLastDigits(text)))
        head.process = Pid{*process};
    takeLastWhile(text, [](char c) { return isBlank(c) || c == '-'; });
    takeLast(text, "(");
    skipLastBlanks(text);
}

/// trace-cmd puts "name: " before the task. A task's name may look like that too, but then fits its column.
void splitOffInstance(LineHead& head, size_t columnWidth)
{
    Text rest = head.task;
    if (rest.size() <= columnWidth && !rest.ends_with('>'))
        return;
    Text instance = takeToken(rest);
    if (takeLast(instance, ":") && skipBlanks(rest) > 0) {
        // On several files, grep -n writes "file:12:" there.
        Text file = instance;
        head.instance = !takeLastDigits(file).empty() && file.ends_with(':') ? Text() : instance;
        head.task = rest;
    }
}

/// All that stands before the time.
bool parseFtraceColumns(Text columns, LineHead& head)
{
    const size_t end = columns.size();
    if (!takeLastCpuAndFlags(columns, head))
        return false;
    const bool isLatencyFormat =
        Text(columns.data() + columns.size(), end - columns.size()).find('[') == Text::npos;
    takeLastProcess(columns, head);
    if (!parseTask(columns, head))
        return false;
    splitOffInstance(head, isLatencyFormat ? 8 : kLongestName);
    // Android's longer names have no blanks, so this is the task's column with something before it.
    if (head.task.size() > kLongestName && contains(head.task, " "))
        head.task = trimmed(head.task.substr(head.task.size() - kLongestName - 1));
    return true;
}

bool recallFtraceColumns(Text columns, LineHead& head, HeadMemo* memo)
{
    HeadMemo::Entry* entry = memo ? memo->entryFor(columns) : nullptr;
    if (!entry)
        return parseFtraceColumns(columns, head);
    if (!entry->holds(columns)) [[unlikely]] {
        entry->setKey(columns);
        entry->value = {};
        if (!parseFtraceColumns(entry->key(), entry->value)) {
            entry->setKey({});
            return false;
        }
    }
    const Timestamp time = head.time;
    const auto clock = head.clock;
    head = entry->value;
    head.time = time;
    head.clock = clock;
    return true;
}

/// A dying task is -1.
std::optional<Pid> takeLastPerfPid(Text& text)
{
    const auto number = smallDecimalOf(takeLastDigits(text));
    if (!number)
        return std::nullopt;
    return Pid{number == 1 && takeLast(text, "-") ? -1 : *number};
}

/// "name 12/34 [001]", of which the name, the process and the CPU are optional.
bool parsePerfColumns(Text columns, LineHead& head)
{
    // `-F +misc` adds letters for the processor's mode and the kind of record.
    if (Text rest = columns;
        !takeLastWhile(rest, [](char c) { return contains("KUHGgMESp", {&c, 1}); }).empty() &&
        skipLastBlanks(rest) > 0)
        columns = rest;
    if (takeLast(columns, "[-01]"))
        skipLastBlanks(columns);
    takeLastCpu(columns, head);
    const auto pid = takeLastPerfPid(columns);
    if (takeLast(columns, "/"))
        head.process = takeLastPerfPid(columns);
    head.pid = pid.value_or(Pid{});
    const bool followsBlank = skipLastBlanks(columns) > 0 || columns.empty();
    head.task = columns;
    return pid && followsBlank;
}

/// Calls `parse` with what is left of each time that ends in a colon, until it is content.
template <typename Parse>
bool parseUpToColon(Text line, LineHead& head, const Parse& parse)
{
    const Text front = line.substr(0, kMostHeadLength);
    for (size_t colon = front.find(':'); colon != Text::npos; colon = front.find(':', colon + 1)) {
        Text rest = line.substr(colon + 1);
        if (skipBlanks(rest) == 0 && !rest.empty())
            continue;
        Text columns = line.substr(0, colon);
        if (!takeLastTime(columns, head))
            continue;
        if (parse(columns)) {
            head.rest = rest;
            return true;
        }
        head = {};
    }
    return false;
}

/// "name 7100 cycles:" is all that perf prints of a sample that has no time.
bool parseTimelessHead(Text line, LineHead& head)
{
    Text columns = line;
    const Text event = takeLastWhile(columns, [](char c) { return !isBlank(c); });
    if (event.size() < 2 || !event.ends_with(':') || isDigit(event[0]) || skipLastBlanks(columns) == 0)
        return false;
    // Of two numbers in a row the second is the period, unless the first belongs to the name.
    Text beforePeriod = columns;
    const Text period = takeLastDigits(beforePeriod);
    constexpr size_t kPeriodColumn = 11;
    const bool isPadded = skipLastBlanks(beforePeriod) + period.size() >= kPeriodColumn;
    head = {.clock = LineHead::Clock::None, .rest = line.substr(columns.size() - period.size())};
    if (!period.empty() && isPadded && parsePerfColumns(beforePeriod, head))
        return true;
    head = {.clock = LineHead::Clock::None, .rest = event};
    return parsePerfColumns(columns, head) && !head.task.empty();
}

} // namespace

bool parseTask(Text column, LineHead& head)
{
    const auto pid = smallDecimalOf(takeLastDigits(column));
    if (!pid || !takeLast(column, "-"))
        return false;
    head.pid = Pid{*pid};
    head.task = column;
    return true;
}

bool parseFtraceHead(Text line, LineHead& head, HeadMemo* memo)
{
    const auto parseColumns = [&](Text columns) {
        return !head.isTotal && recallFtraceColumns(columns, head, memo);
    };
    return !line.starts_with("# ") && parseUpToColon(line, head, parseColumns);
}

bool parsePerfScriptHead(Text line, LineHead& head)
{
    const auto parseColumns = [&](Text columns) {
        return head.clock == LineHead::Clock::Seconds && parsePerfColumns(columns, head);
    };
    return !line.starts_with("# ") &&
           (parseUpToColon(line, head, parseColumns) || parseTimelessHead(line, head));
}

} // namespace tracefin::text
