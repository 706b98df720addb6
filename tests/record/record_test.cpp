#include "base/reporter.h"
#include "counters/sample.h"
#include "flight/delay_detector.h"
#include "kernel/event_selection.h"
#include "kernel/undo_log.h"

#include <QJsonDocument>
#include <QJsonObject>
#include <QTemporaryDir>
#include <QTemporaryFile>
#include <QTest>

#include <fstream>

using namespace tracefin::record;
using namespace std::chrono_literals;

namespace {

const Strings kEvents = {"irq:irq_handler_entry", "irq:softirq_entry", "sched:sched_switch",
                         "sched:sched_waking"};

Result<EventSelection> selected(const Strings& arguments)
{
    return selectEvents(TRY(parseOptions(arguments)).events, kEvents);
}

// The first delay above 10 ms, with the changes arriving in these rounds.
std::optional<Delay> firstDelay(const std::vector<std::vector<SchedChange>>& rounds,
                                const Strings& tasks = {}, Duration lossUntil = {})
{
    DelayDetector detector(10ms, tasks, [](int) { return false; });
    detector.distrustUntil(lossUntil);
    for (const auto& round : rounds) {
        for (const SchedChange& change : round)
            detector.add(change);
        if (auto delay = detector.endRound())
            return delay;
    }
    return detector.endRound();
}

} // namespace

class RecordTest : public QObject {
    Q_OBJECT

private slots:
    void selectsEvents()
    {
        QVERIFY(selected({"-e", "irq"})->size() == 2);
        QVERIFY((*selected({"-e", "*_entry", "-e", "sched/sched_switch", "-f", "next_prio < 9"}) ==
                 EventSelection{{kEvents[0], ""}, {kEvents[1], ""}, {kEvents[2], "next_prio < 9"}}));
        QVERIFY(selected({"--preset", "irq", "-e", "sched_waking", "-f", "pid == 1"})->at(kEvents[3]) ==
                "pid == 1");
        QVERIFY(selected({})->size() == kEvents.size());
        QVERIFY(!selected({"--preset", "spi"}));
        QVERIFY(selected({"-e", "sched_swich"}).error().find("nearest are sched:sched_switch") !=
                std::string::npos);
    }

    void keepsTheCommandWordForWord()
    {
        QVERIFY((parseOptions({"-e", "irq", "--", "ls", "-e", "[a,b]"})->command ==
                 Strings{"ls", "-e", "[a,b]"}));
        QVERIFY((parseOptions({"-e", "irq", "-F", "ls", "-l"})->command == Strings{"ls", "-l"}));
    }

    void refusesWrongCommandLines()
    {
        const std::vector<Strings> lines = {
            {"-f", "a == 1"}, {"--duration", "soon"}, {"--duration", "-1s"}, {"-b", "0"},   {"--task", "a"},
            {"-F"},           {"--preset", "none"},   {"--poll", "latency"}, {"--nonsense"}};
        for (const Strings& line : lines)
            QVERIFY2(!parseOptions(line), line.front().c_str());
        QVERIFY(parseOptions({"--duration", "1.5ms"})->duration == 1500us);
    }

    void findsTheNumberInAFile()
    {
        const std::map<std::string, std::string> files = {
            {"37 %\n", "37"}, {"-4500\n", "-4500"},  {"12@200000000Hz\n", "12"},
            {"0x1f", "31"},   {"cpu0 load: 5", "5"}, {"0.52 0.58 0.59 1/1 9\n", "0.52"}};
        for (const auto& [text, value] : files)
            QVERIFY2((parseSamples(text) == std::vector<Sample>{{"", value}}), text.c_str());
        QVERIFY((parseSamples("MemFree:  812 kB\nDirty: 4 kB\n") ==
                 std::vector<Sample>{{"MemFree", "812"}, {"Dirty", "4"}}));
        QVERIFY(parseSamples("performance\n").empty());
    }

    void measuresAWaitWhoseStartIsReadLate()
    {
        const auto delay =
            firstDelay({{{30ms, 7, SchedChange::Runs, {'r', 't'}}}, {{5ms, 7, SchedChange::Woken}}});
        QVERIFY(delay && delay->comm == "rt" && delay->start == 5ms && delay->length == 25ms);
    }

    void tellsDelaysFromSleep()
    {
        const auto after = [](SchedChange::Kind kind) {
            return std::vector<std::vector<SchedChange>>{{{1ms, 7, SchedChange::Woken},
                                                          {2ms, 7, kind},
                                                          {50ms, 7, SchedChange::Woken},
                                                          {51ms, 7, SchedChange::Runs}}};
        };
        QVERIFY(!firstDelay(after(SchedChange::Sleeps)));
        QVERIFY(firstDelay(after(SchedChange::Preempted))->length == 49ms);
        QVERIFY(!firstDelay(after(SchedChange::Blocks)));
        QVERIFY(firstDelay(after(SchedChange::Blocks), {"7"}));
        QVERIFY(!firstDelay(after(SchedChange::Preempted), {"other"}));
        QVERIFY(!firstDelay(after(SchedChange::Preempted), {}, 20ms));
    }

    void keepsTheJsonOfRelease1()
    {
        QTemporaryFile said;
        QFile released(RELEASED_MESSAGES);
        QVERIFY(said.open() && released.open(QFile::ReadOnly));
        Reporter reporter(ProgressStyle::Json, said.handle());
        reporter.started(2, "function", 1, "Ctrl+C");
        reporter.progress({1s, 10, 2, 4096});
        reporter.triggered({7, "task", 2s, 3ms});
        reporter.stopped({1s, 10, 2, 4096}, 4096, 64);
        reporter.saved("trace.dat", 4096);
        reporter.note("a note");
        reporter.warning("a warning");
        reporter.error("an error");
        QFile heard(said.fileName());
        QVERIFY(heard.open(QFile::ReadOnly) && !released.atEnd());
        while (!released.atEnd()) {
            const QJsonObject then = QJsonDocument::fromJson(released.readLine()).object();
            const QJsonObject now = QJsonDocument::fromJson(heard.readLine()).object();
            // The sentences may change.
            for (const QString& key : then.keys())
                QVERIFY2(key == "text" ? now[key].isString() : now[key] == then[key], qPrintable(key));
        }
    }

    void countsFromWhenATimerWasDue()
    {
        using enum SchedChange::Kind;
        // The timer's clock is 1 s ahead of the trace's. Its function wakes task 7 on CPU 1.
        const auto timer = [](Duration setAt, Duration expires, Duration fires) {
            return std::vector<std::vector<SchedChange>>{
                {{.time = setAt, .kind = TimerSet, .timer = 5, .value = 1s + expires},
                 {.time = fires, .kind = TimerFires, .cpu = 1, .timer = 5, .value = 1s + fires},
                 {.time = fires, .pid = 7, .kind = Woken, .cpu = 1},
                 {.time = fires, .pid = 8, .kind = Woken, .cpu = 0},
                 {.time = fires, .kind = TimerDone, .cpu = 1},
                 {.time = fires + 4ms, .pid = 7, .kind = Runs},
                 {.time = fires + 4ms, .pid = 8, .kind = Runs}}};
        };
        const auto late = firstDelay(timer(1ms, 20ms, 50ms));
        QVERIFY(late && late->pid == 0 && late->start == 20ms && late->length == 30ms);
        QVERIFY(firstDelay(timer(1ms, 20ms, 50ms), {"7"})->length == 34ms);
        QVERIFY(!firstDelay(timer(1ms, 20ms, 50ms), {"8"}));
        // Neither is over the threshold alone.
        QVERIFY(firstDelay(timer(1ms, 20ms, 28ms))->length == 12ms);
        // It fired within its slack; it was set for the past; it may have been set again during a loss.
        QVERIFY(!firstDelay(timer(1ms, 60ms, 50ms)));
        QVERIFY(!firstDelay(timer(49ms, 0ms, 50ms)));
        QVERIFY(!firstDelay(timer(1ms, 20ms, 50ms), {}, 5ms));
    }

    void theI2cPresetTakesTheBusAndWhatSurroundsIt()
    {
        const Strings wanted = {"gpio:gpio_value",        "i2c:i2c_write",      "irq:irq_handler_entry",
                                "regmap:regmap_reg_read", "sched:sched_switch", "smbus:smbus_read"};
        Strings kernel = wanted;
        kernel.push_back("spi:spi_setup");
        const auto requests = parseOptions({"--preset", "i2c"})->events;
        const EventSelection events = selectEvents(requests, kernel).value();
        QVERIFY(std::ranges::equal(events, wanted, {}, &EventSelection::value_type::first));
        QVERIFY(selectEvents(requests, {"i2c:i2c_write"}));
        QVERIFY(!selectEvents(requests, kEvents));
    }

    void keepsATracersPresetToItself()
    {
        QVERIFY(parseOptions({"--preset", "timerlat", "--stop-on-latency", "1ms"})->stopsOnSample);
        QVERIFY(!parseOptions({"-p", "timerlat", "--stop-on-latency", "1ms"})->stopsOnSample);
        QVERIFY(!parseOptions({"--preset", "timerlat", "--preset", "osnoise"}));
        QVERIFY(!parseOptions({"--preset", "osnoise", "--stop-on-latency", "1ms", "--task", "7"}));
    }

    void undoesFromTheJournal()
    {
        const QTemporaryDir folder;
        const Tracefs mock(folder.path().toStdString());
        std::ofstream(mock.path("trace_clock")) << "local [global] mono\n";
        std::ofstream(mock.path("buffer_size_kb")) << "7 (expanded: 1408)\n";
        {
            UndoLog killed(mock, mock.path("journal"));
            QVERIFY(killed.remember("trace_clock") && killed.remember("buffer_size_kb"));
        }
        QVERIFY(UndoLog(mock, mock.path("journal")).undo().empty());
        QVERIFY(*mock.read("trace_clock") == "global" && *mock.read("buffer_size_kb") == "1408");
        QVERIFY(!mock.has("journal"));
    }
};

QTEST_APPLESS_MAIN(RecordTest)
#include "record_test.moc"
