// Times the real window on one trace, and prints "name value" lines in milliseconds for scripts/bench.

#include "app/window/main_window.h"
#include "plugins/plugins.h"
#include "widgets/panels/events/event_table.h"
#include "widgets/timeline/timeline.h"

#include <QApplication>
#include <QElapsedTimer>
#include <QTimer>

#include <cstdio>

using namespace tracefin;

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
        workspace.traces()[0].document->table("tasks")->rows({}, [&](TableRow&& row) {
            if (row.place && workspace.arrangement.order.size() < kLanes - 8)
                workspace.show(LaneKey::of(0, *row.place->thread));
        });
    });
    Timeline timeline(session);
    timeline.resize(1920, 1080);
    timeline.show();
    QApplication::processEvents();
    std::printf("frame %.1f\n", sweep(session, timeline));
    session.setFilter("event:sched_switch");
    QElapsedTimer timer;
    timer.start();
    waitFor(timer, isIdle);
    std::printf("frame_filtered %.1f\n", sweep(session, timeline));
}

} // namespace

int main(int argc, char** argv)
{
    qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    if (argc != 2)
        return 2;
    MainWindow::prepareApplication();
    MainWindow window(builtInPlugins());
    window.resize(1920, 1080);
    window.show();
    QApplication::processEvents();
    Session& session = window.session();
    timeWork(
        "open", [&] { window.opener().open({.paths = {argv[1]}, .adjust = [](Workspace&) {}}); },
        [&] { return !session.isEmpty() || isIdle(); }, [&] { return !window.opener().isBusy(); });
    if (session.isEmpty())
        return 1;
    std::printf("stall_opening %.0f\n", std::exchange(longestStall, 0));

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
    timeWork(
        "search", [&] { session.search("next_comm=migration"); },
        [&] { return session.hits().events().size() > 0 || isIdle(); },
        [&] { return session.hits().isComplete(); });
    session.search({});
    std::printf("stall %.0f\n", longestStall);
    timeFrames(session);
    session.setFilter({});
    Background::drain();
}
