// Times the real window on one trace, in milliseconds.

#include "model/calls/call_tree.h"
#include "tests/bench/bench.h"
#include "tests/bench/bench_window.h"
#include "widgets/panels/events/event_table.h"
#include "widgets/timeline/timeline.h"

#include <QApplication>
#include <QElapsedTimer>
#include <QPlainTextEdit>
#include <QScrollBar>
#include <QTabWidget>
#include <QTest>
#include <QTimer>

#include <cstdio>

namespace tracefin::bench {
namespace {

double longestStall = 0;

double since(const QElapsedTimer& timer)
{
    return static_cast<double>(timer.nsecsElapsed()) / 1e6;
}

/// Runs the event loop until `isDone`, and returns how long that took.
double waitFor(const QElapsedTimer& start, const std::function<bool()>& isDone)
{
    QEventLoop loop;
    QTimer heartbeat;
    QElapsedTimer sinceBeat = start;
    QObject::connect(&heartbeat, &QTimer::timeout, [&] {
        longestStall = std::max(longestStall, since(sinceBeat));
        sinceBeat.start();
        if (isDone())
            loop.quit();
    });
    sinceBeat.start();
    heartbeat.start(1);
    loop.exec();
    return since(start);
}

bool isIdle()
{
    return Background::busyOnes().empty();
}

void timeWork(const char* name, const std::function<void()>& start, const std::function<bool()>& showsFirst,
              const std::function<bool()>& isDone)
{
    QElapsedTimer timer;
    timer.start();
    start();
    longestStall = std::max(longestStall, since(timer));
    const double first = waitFor(timer, showsFirst);
    std::printf("%s_first %.0f\n%s_done %.0f\n", name, first, name, waitFor(timer, isDone));
    waitFor(timer, isIdle);
}

/// Zooms from the whole trace to microseconds, panning at each step, and returns the 99th percentile.
double sweep(Session& session, Timeline& timeline)
{
    std::vector<double> frames;
    const TimeRange all = session.workspace().range();
    for (Duration length = all.length(); length > 20us; length = scaled(length, 0.8)) {
        for (int pan = 0; pan < 6; ++pan) {
            const Timestamp start =
                all.start + scaled(all.length() - length, 0.15 + 0.13 * pan) + Duration(pan);
            QElapsedTimer timer;
            timer.start();
            session.setZoom({start, start + length}, "sweep");
            timeline.viewport()->repaint();
            frames.push_back(since(timer));
        }
    }
    std::ranges::sort(frames);
    return frames[frames.size() * 99 / 100];
}

void timeFrames(Session& session)
{
    constexpr size_t kLanes = 40;
    session.edit([](Workspace& workspace) {
        // The first tasks of a repeated recording are those that live on through all of it.
        const Document& document = *workspace.traces()[0].document;
        for (const ThreadId thread : document.threads().ids()) {
            if (workspace.arrangement.order.size() < kLanes - 8 && !document.threads()[thread].idleOf)
                workspace.show(LaneKey::of(0, thread));
        }
    });
    Timeline timeline(session);
    timeline.resize(1920, 1080);
    timeline.show();
    QApplication::processEvents();
    // The first sweep also waits for the pages of an index on disk.
    std::printf("frame_uncached %.1f\n", sweep(session, timeline));
    std::printf("frame %.1f\n", sweep(session, timeline));
    session.setFilter("event:sched_switch event:func_entry");
    QElapsedTimer timer;
    timer.start();
    waitFor(timer, isIdle);
    sweep(session, timeline);
    std::printf("frame_filtered %.1f\n", sweep(session, timeline));
}

/// The busiest tasks, under the headings of their processes or names.
void timeGroups(MainWindow& window)
{
    constexpr size_t kTasks = 600;
    Session& session = window.session();
    session.setFilter({});
    session.edit([](Workspace& workspace) {
        workspace.resetLanes();
        const auto explainer = workspace.traces()[0].document->explainer();
        std::vector<LaneKey> tasks;
        for (const ThreadLoad& load : explainer->loads({})) {
            if (tasks.size() < kTasks && workspace.traces()[0].groups->of(load.thread))
                tasks.push_back(LaneKey::of(0, load.thread));
        }
        const std::vector<LaneKey> cpus = std::exchange(workspace.arrangement.order, {});
        workspace.show(tasks);
        workspace.show(cpus);
        std::printf("grouped_tasks %zu\n", tasks.size());
    });
    Timeline timeline(session);
    timeline.resize(1920, 1080);
    timeline.show();
    for (const auto& [name, isFolded, isCompact] : {std::tuple{"groups", false, false},
                                                    {"groups_folded", true, false},
                                                    {"groups_compact", false, true}}) {
        session.edit([folds = isFolded, compacts = isCompact](Workspace& workspace) {
            workspace.arrangement.isCompact = compacts;
            workspace.foldAll(folds);
        });
        QElapsedTimer timer;
        timer.start();
        waitFor(timer, isIdle);
        std::printf("frame_%s %.1f\n", name, sweep(session, timeline));
    }
}

void timeFilters(MainWindow& window)
{
    Session& session = window.session();
    const int64_t total = session.rows().events().size();
    const auto hasRows = [&] {
        return session.rows().events().size() < total && window.findChild<EventTable*>()->lines().size() > 10;
    };
    for (const auto& filter :
         {std::pair{"task", "task:rcu_preempt"}, {"cpu", "cpu:3"}, {"field", "next_prio < 100"}}) {
        timeWork(
            filter.first, [&] { session.setFilter(filter.second); }, hasRows,
            [&] { return session.rows().isComplete(); });
        session.setFilter({});
    }
}

/// Gives up on a search that would take minutes.
void timeSearch(Session& session)
{
    QElapsedTimer timer;
    timer.start();
    constexpr int kPatienceMs = 20'000;
    timeWork(
        "search", [&] { session.search("next_comm=migration"); },
        [&] { return session.hits().events().size() > 0 || isIdle(); },
        [&] {
            if (timer.hasExpired(kPatienceMs))
                session.search({});
            return session.hits().isComplete();
        });
    session.search({});
}

void timeQuery(MainWindow& window)
{
    for (QTabWidget* tabs : window.findChildren<QTabWidget*>()) {
        for (int index = 0; index < tabs->count(); ++index) {
            if (tabs->tabText(index) == "SQL")
                tabs->setCurrentIndex(index);
        }
    }
    for (QPlainTextEdit* edit : window.findChildren<QPlainTextEdit*>()) {
        if (edit->accessibleName() != "Query")
            continue;
        edit->setPlainText(
            "select * from sched_switch where ts_ns < trace_start() + 100e9 and next_prio < 100");
        timeWork("sql", [&] { QTest::keyClick(edit, Qt::Key_Return, Qt::ControlModifier); }, isIdle, isIdle);
    }
}

/// A plugin that wants every switch, and nothing more.
void timeReplay(Session& session)
{
    struct Idle final : Analysis {
        TypeId type{};

        Subscription subscription() const override { return {{type}}; }
        Results finish(const Document& /*document*/) override { return {}; }
    };
    session.traces().front().document->addPlugin({.name = "idle", .start = [](const Recording& recording) {
                                                      auto analysis = std::make_unique<Idle>();
                                                      analysis->type =
                                                          recording.schema.find("sched_switch")->id();
                                                      return analysis;
                                                  }});
    timeWork("replay", [&] { session.reanalyse(); }, isIdle, isIdle);
}

/// The slowest of many, each up to the repainted table.
void timeJumps(MainWindow& window)
{
    constexpr int kJumps = 50;
    Session& session = window.session();
    auto* table = window.findChild<EventTable*>();
    const TimeRange all = session.workspace().range();
    double slowest = 0;
    for (int jump = 0; jump < kJumps; ++jump) {
        const double place = std::fmod(0.618034 * jump, 1);
        QElapsedTimer timer;
        timer.start();
        if (jump % 2 == 0) {
            table->verticalScrollBar()->setValue(
                static_cast<int>(place * table->verticalScrollBar()->maximum()));
        } else if (const EventList& events = session.rows().events();
                   const auto event = events.row(events.rowAt(all.start + scaled(all.length(), place)))) {
            session.selectEvent(*event);
        }
        QApplication::processEvents();
        slowest = std::max(slowest, since(timer));
        waitFor(timer, isIdle);
    }
    std::printf("jump %.0f\n", slowest);
}

/// A range that holds nearly all calls.
void timeFlame(Session& session)
{
    const auto calls = session.traces().front().document->shared<Calls>();
    QElapsedTimer timer;
    timer.start();
    callTree(calls, {.scope = {.range = {session.workspace().range().start + 1ms, kMaxTime}}}, Progress());
    std::printf("flame %.0f\n", since(timer));
}

} // namespace

int timeWindow(const std::string& path, const std::set<std::string>& parts)
{
    BenchWindow bench;
    MainWindow& window = bench.window();
    if (path.empty())
        return 0;

    Session& session = window.session();
    timeWork(
        "open", [&] { window.opener().open({.paths = {path}, .adjust = [](Workspace&) {}}); },
        [&] { return !session.isEmpty() || isIdle(); }, [&] { return !window.opener().isBusy(); });
    if (session.isEmpty())
        return 1;
    std::printf("stall_opening %.0f\n", std::exchange(longestStall, 0));
    const std::vector<std::pair<std::string, std::function<void()>>> all{
        {"filters", [&] { timeFilters(window); }}, {"search", [&] { timeSearch(session); }},
        {"jumps", [&] { timeJumps(window); }},     {"sql", [&] { timeQuery(window); }},
        {"replay", [&] { timeReplay(session); }},  {"flame", [&] { timeFlame(session); }},
        {"frames", [&] { timeFrames(session); }},  {"groups", [&] { timeGroups(window); }}};
    for (const auto& [part, run] : all) {
        if (parts.contains(part)) {
            run();
            std::printf("stall_%s %.0f\n", part.c_str(), std::exchange(longestStall, 0));
        }
    }
    Background::drain();
    return 0;
}

} // namespace tracefin::bench
