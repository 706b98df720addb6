#include "model/live/live_trace.h"

#include "model/base/temporaries_in_memory.h"
#include "model/base/text.h"
#include "model/export/export.h"
#include "model/live/source.h"
#include "model/load/chunk_selection.h"
#include "model/open/open_document.h"

#include <fmt/core.h>

namespace tracefin::live {
namespace {

/// What a step loads: about a million of the kernel's events.
constexpr uint64_t kStepWeight = 48 << 20;
constexpr size_t kLargestFeed = 1 << 20;
constexpr Duration kShortestPause = 100ms;
constexpr Duration kLongestPause = 200ms;
/// It takes this much of a trace to know what is usual for its tasks.
constexpr Duration kContext = 1s;
/// An incident is judged once this much has followed it, as its other victims and its evidence may be there.
constexpr Duration kAftermath = 200ms;
/// If no event comes for this long, the aftermath is not waited for.
constexpr Duration kQuiet = 500ms;
/// Users expect a delay of this length to be found, so they hear of it if a step sees less.
constexpr Duration kLongDelay = 10s;

std::unique_ptr<Source> sourceOf(const Request& request)
{
    auto source = attempt(nameOfInput(request.path), [&] {
        return request.recorder.empty() ? std::make_unique<Source>(request.path)
                                        : std::make_unique<Source>(std::make_unique<RecorderProcess>(
                                              request.recorder, request.keepsTerminal));
    });
    if (!source)
        throw Failure(source.error());
    return std::move(*source);
}

/// A listed task gets a ThreadId even if it has no events.
void listTask(Recording& recording, const Thread& thread, Timestamp time)
{
    if (thread.pid == kIdlePid)
        return;
    const RecordedTask listed{thread.names.empty() ? "" : std::string(thread.name()), thread.process};
    RecordedTask& task = recording.tasks.try_emplace(thread.pid, listed).first->second;
    task.listedAt = task.listedAt.value_or(time);
}

ChunkSelection allOf(const Recording& recording, const Segments& segments)
{
    ChunkSelection all{.start = kMaxTime};
    for (const StreamInfo& stream : recording.streams)
        all.chunks.push_back({0, stream.chunkCount});
    for (size_t index = 1; index < segments.size(); ++index) {
        if (hasHoleBetween(*segments[index - 1], *segments[index]))
            all.holes.push_back({segments[index - 1]->times.end, segments[index]->times.start});
    }
    if (!all.holes.empty())
        all.warning = fmt::format("Before {} s, only the surroundings of findings are held.",
                                  formatSeconds(all.holes.back().end, 3));
    return all;
}

bool isAmong(const Finding& earlier, const std::vector<Finding>& findings)
{
    const auto isSame = [&](const Place& place) {
        return place.thread == earlier.place.thread &&
               (place.range.overlaps(earlier.place.range) || place.range == earlier.place.range);
    };
    return std::ranges::any_of(findings, [&](const Finding& finding) {
        return isSame(finding.place) || std::ranges::any_of(finding.incidents, isSame);
    });
}

} // namespace

LiveTrace::LiveTrace(Request request)
    : m_request(std::move(request)), m_source(sourceOf(m_request)), m_backlog(m_request.memory)
{
}

LiveTrace::~LiveTrace() = default;

void LiveTrace::stop()
{
    m_source->stop();
}

Step LiveTrace::advance(const SnapshotSettings& settings, Progress& progress)
{
    std::this_thread::sleep_until(m_due);
    progress.check();
    const TemporariesInMemory inMemory;
    const Clock::time_point begun = Clock::now();
    Step step;
    const bool hasAdvanced = receive(step, progress);
    step.silence = Clock::now() - m_lastHeard;
    if (hasAdvanced)
        m_lastAdvanced = Clock::now();

    const auto examined = attempt(nameOfInput(m_request.path), [&] {
        std::unique_lock lock(m_mutex);
        m_backlog.trim(m_log.surroundings(), settings.viewed);
        if (!m_backlog.isEmpty() && (hasAdvanced || step.isLast)) {
            const Contents contents = contentsOf(
                step.isLast ? m_backlog.all() : m_backlog.newest(kStepWeight, m_settled - kContext));
            lock.unlock();
            step.snapshot = m_unsettled = load(contents, settings, progress);
            judge(*step.snapshot, step.isLast, step);
        } else if (lock.unlock(); m_unsettled && Clock::now() - m_lastAdvanced > kQuiet) {
            step.snapshot = std::exchange(m_unsettled, std::nullopt);
            judge(*step.snapshot, true, step);
        }
    });
    if (!examined) {
        step.isLast = true;
        step.failure = examined.error();
    }
    // The pause leaves the machine to others for about half the time, unless the source is ahead.
    m_due = Clock::now() +
            (step.isBehind ? 0ns : std::clamp(Clock::now() - begun, kShortestPause, kLongestPause));
    return step;
}

bool LiveTrace::receive(Step& step, Progress& progress)
{
    uint64_t weight = 0;
    const auto adopt = [&] {
        if (!m_decoder)
            return;
        std::ranges::move(std::exchange(m_decoder->warnings, {}), std::back_inserter(step.warnings));
        const std::scoped_lock lock(m_mutex);
        m_open = m_decoder->opener();
        for (auto& segment : std::exchange(m_decoder->segments, {})) {
            weight += segment->weight;
            if (!m_traceStart)
                m_traceStart = segment->times.start;
            m_backlog.add(std::move(segment));
        }
    };
    const std::string name = nameOfInput(m_request.path);
    const auto failWith = [&](const Result<void>& outcome) {
        if (!outcome && step.failure.empty())
            step.failure = outcome.error();
    };
    // A step must take in less than is held, or events would be dropped before they were examined.
    const size_t feed = std::min<uint64_t>(kLargestFeed, m_request.memory / 128);
    for (step.isBehind = true; step.isBehind && !step.isLast && weight < m_request.memory / 3;) {
        Source::Delivery delivery = m_source->take(feed);
        std::ranges::move(delivery.messages, std::back_inserter(step.warnings));
        if (delivery.followsLoss)
            step.warnings.emplace_back("The file was emptied. Lines may be missing there.");
        if (!delivery.bytes.empty()) {
            m_lastHeard = Clock::now();
            failWith(attempt(name, [&] { decode(delivery.bytes, delivery.followsLoss, progress); }));
        }
        if (!delivery.failure.empty())
            step.failure = name + ": " + delivery.failure;
        step.isBehind = delivery.bytes.size() == feed;
        step.isLast = delivery.isLast || !step.failure.empty();
        adopt();
    }
    if (step.isLast) {
        stop();
        failWith(attempt(name, [&] {
            if (!m_decoder && m_start.empty())
                throw Failure("nothing arrived.");
            if (!m_decoder)
                (m_decoder = textDecoder())->feed(m_start, progress);
            m_decoder->finish(progress);
        }));
        adopt();
    }
    if (m_source->takeWasHeldBack())
        m_lastHeldBack = Clock::now();
    return weight > 0;
}

void LiveTrace::decode(std::string_view bytes, bool followsLoss, Progress& progress)
{
    if (!m_decoder) {
        bytes = m_start += bytes;
        if (kStreamMagic.starts_with(bytes))
            return;
        m_decoder = bytes.starts_with(kStreamMagic) ? streamDecoder(m_request.symbols) : textDecoder();
    }
    if (followsLoss)
        m_decoder->interrupt();
    m_decoder->feed(bytes, progress);
}

void LiveTrace::judge(const Snapshot& snapshot, bool isQuiet, Step& step)
{
    const Document& document = *snapshot.document;
    const TimeRange seen = document.trace().range().clippedTo(snapshot.held);
    const bool isCut = !snapshot.isWhole || snapshot.held.start > *m_traceStart;
    if (!isQuiet && !isCut && seen.length() < kContext)
        return;
    // Near a start that was cut off, a snapshot knows less than the one before did.
    const TimeRange settled{isCut ? std::max(seen.start, std::min(m_settled, seen.start + kContext))
                                  : kMinTime,
                            step.isLast ? kMaxTime
                            : isQuiet   ? seen.end
                                        : seen.end - std::min(kAftermath, seen.length() / 4)};
    // It may ask for findings again, so the lock is not held meanwhile.
    FindingLog log = m_log;
    step.news = log.add(document, snapshot.goals.appliedTo({}, document), snapshot.findings, settled);
    step.repeats = log.takeRepeats(step.isLast ? kMaxTime : seen.end);
    log.forgetIncidentsBefore(snapshot.held.start);
    {
        const std::scoped_lock lock(m_mutex);
        m_log = std::move(log);
        m_settled = std::max(m_settled, std::min(settled.end, seen.end));
    }

    const bool wasHeldBack = m_lastHeldBack && Clock::now() - *m_lastHeldBack < kLongDelay;
    for (const Finding& finding : step.news) {
        if (finding.kind == "lost_events")
            step.warnings.push_back(fmt::format(
                "Events are missing from {} s on{}", formatSeconds(finding.place.range.start, 6),
                wasHeldBack ? ": they came faster than Tracefin can follow. Record fewer events." : "."));
    }
    if (isCut && !step.isLast && seen.length() < kLongDelay && !std::exchange(m_hasToldOfShortView, true))
        step.warnings.push_back(fmt::format(
            "At this rate, about {} s are examined at a time. A longer delay is not found as it happens.",
            formatSeconds(seen.length(), 1)));
}

LiveTrace::Contents LiveTrace::contentsOf(Segments segments) const
{
    const bool isWhole = segments.size() == m_backlog.size();
    return {std::move(segments), m_open, m_log.entries(), m_backlog.unbroken(), m_settled, isWhole};
}

Snapshot LiveTrace::whole(const SnapshotSettings& settings, Progress& progress) const
{
    std::unique_lock lock(m_mutex);
    if (m_backlog.isEmpty())
        throw Failure("no event has arrived yet.");
    const Contents contents = contentsOf(m_backlog.all());
    lock.unlock();
    const TemporariesInMemory inMemory;
    return load(contents, settings, progress);
}

Snapshot LiveTrace::load(const Contents& contents, const SnapshotSettings& settings, Progress& progress) const
{
    const std::shared_ptr<Recording> recording = contents.open(contents.segments, progress);
    const Timestamp start = std::max(contents.segments.front()->times.start, contents.held.start);
    // The lock is not needed, since this was set before there was any segment.
    const Timestamp judgesFrom = start > *m_traceStart ? start + kContext : kMinTime;
    for (const Thread& thread : settings.threads)
        listTask(*recording, thread, contents.held.end);
    std::vector<const FindingLog::Entry*> earlier;
    for (const FindingLog::Entry& entry : contents.findings) {
        if (entry.worst.place.range.start >= judgesFrom)
            continue;
        earlier.push_back(&entry);
        for (const ThreadId thread : entry.threads.ids())
            listTask(*recording, entry.threads[thread], contents.held.end);
    }

    const ChunkSelection all = allOf(*recording, contents.segments);
    const auto document =
        std::make_shared<Document>(m_request.path, recording, settings.plugins, progress, &all);
    for (const std::string& plugin : settings.disabledPlugins)
        document->setEnabled(plugin, false);
    document->analyse(progress);
    if (const auto explainer = document->explainer())
        explainer->prepare(progress);
    Snapshot snapshot{.document = document,
                      .goals = settings.goals,
                      .earlierFindings = {.until = std::min(judgesFrom, contents.settled)},
                      .isWhole = contents.isWhole,
                      .held = contents.held,
                      .generation = settings.generation};
    snapshot.findings =
        snapshot.earlierFindings.withoutJudged(document->findings(settings.goals.appliedTo({}, *document)));
    for (const FindingLog::Entry* entry : earlier) {
        if (Finding finding = FindingLog::findingIn(*entry, *document); !isAmong(finding, snapshot.findings))
            snapshot.earlierFindings.all.push_back(std::move(finding));
    }
    return snapshot;
}

std::vector<std::string> save(Document& snapshot, const std::string& path, Progress& progress)
{
    const TemporariesInMemory inMemory;
    return exportTrace(snapshot, {}, ExportFormat::Dat, path, progress);
}

} // namespace tracefin::live
