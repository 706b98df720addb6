// Times the window while it follows a recording that is replayed in real time.
//
// The replay stamps its events with the machine's monotonic clock, so an event's age is the clock less its
// time.

#include "app/window/live_view.h"
#include "model/base/file.h"
#include "tests/bench/bench.h"
#include "tests/bench/bench_window.h"
#include "tests/support/stream_replay.h"
#include "widgets/timeline/timeline.h"

#include <QAbstractEventDispatcher>
#include <QApplication>
#include <QTimer>

#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <thread>

namespace tracefin::bench {
namespace {

Timestamp now()
{
    return Timestamp(std::chrono::steady_clock::now().time_since_epoch());
}

double percentile(std::vector<double> values, size_t percent)
{
    std::ranges::sort(values);
    return values.empty() ? 0 : values[std::min(values.size() * percent / 100, values.size() - 1)];
}

double residentMegabytes()
{
    double pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / 1e6;
}

/// A frame is all that the window's thread does between two waits, if it paints in that time.
class Meter final : public QObject {
public:
    explicit Meter(MainWindow& window)
        : m_session(window.session()), m_plot(window.findChild<Timeline*>()->viewport())
    {
        qApp->installEventFilter(this);
        connect(QAbstractEventDispatcher::instance(), &QAbstractEventDispatcher::aboutToBlock, this,
                &Meter::endFrame);
    }

    std::vector<double> frames;
    /// At each new picture: the age of the oldest event that it is the first to show.
    std::vector<double> delays;

protected:
    bool eventFilter(QObject* target, QEvent* event) override
    {
        m_start = m_start.value_or(now());
        m_hasPainted |= event->type() == QEvent::Paint;
        m_hasPaintedPlot |= event->type() == QEvent::Paint && target == m_plot;
        return false;
    }

private:
    void endFrame()
    {
        if (std::exchange(m_hasPainted, false) && m_shownUpTo)
            frames.push_back(share(now() - *m_start, 1ms));
        m_start.reset();
        if (!std::exchange(m_hasPaintedPlot, false) || m_session.isEmpty())
            return;
        const Timestamp end = m_session.workspace().range().end;
        if (m_shownUpTo && end > *m_shownUpTo)
            delays.push_back(share(now() - *m_shownUpTo, 1ms));
        m_shownUpTo = end;
    }

    const Session& m_session;
    QWidget* m_plot;
    std::optional<Timestamp> m_start;
    std::optional<Timestamp> m_shownUpTo;
    bool m_hasPainted = false;
    bool m_hasPaintedPlot = false;
};

} // namespace

int replay(const std::string& path, double eventsPerSecond, double seconds)
{
    constexpr Duration kRound = 50ms;
    testing::StreamReplay replay(path);
    const Duration period = scaled(1s, static_cast<double>(replay.eventCount()) / eventsPerSecond);
    const auto out = File::inherited(STDOUT_FILENO);
    out->append(replay.begin());
    const Timestamp end = now() + scaled(1s, seconds);
    for (Timestamp start = now(); start < end; start += period + 1us) {
        replay.rewind(start, share(replay.range().length(), period));
        for (Timestamp time = start; time <= start + period && time < end;) {
            time = std::min(time + kRound, start + period + 1us);
            std::this_thread::sleep_for(time - now());
            out->append(replay.roundUpTo(time));
        }
    }
    out->append(testing::StreamReplay::end());
    return 0;
}

int timeLiveWindow()
{
    BenchWindow bench;
    MainWindow& window = bench.window();
    Meter meter(window);
    std::vector<double> memory;
    QTimer sampler;
    QObject::connect(&sampler, &QTimer::timeout, [&] { memory.push_back(residentMegabytes()); });
    sampler.start(1000);
    LiveView& view = window.liveView();
    // The last snapshot is of all that is held, which is no longer the live view.
    QObject::connect(&view, &LiveView::statusChanged, [&] {
        if (view.status().source != LiveView::Status::Source::Running)
            QApplication::exit();
    });
    const Timestamp start = now();
    view.follow({"-"});
    QApplication::exec();

    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    const auto tenth = [&](size_t which) {
        const auto at = [&](size_t part) {
            return memory.begin() + static_cast<ptrdiff_t>(memory.size() * part / 10);
        };
        return percentile({at(which), at(which + 1)}, 50);
    };
    std::printf("delay %.0f\ndelay_worst %.0f\nframe %.1f\n", percentile(meter.delays, 50),
                percentile(meter.delays, 100), percentile(meter.frames, 99));
    std::printf("memory_early %.0f\nmemory_middle %.0f\nmemory_late %.0f\ncores %.2f\n", tenth(1), tenth(5),
                tenth(9),
                share(std::chrono::seconds(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec), now() - start));
    view.disconnect();
    window.session().reset({});
    Background::drain();
    return 0;
}

} // namespace tracefin::bench
