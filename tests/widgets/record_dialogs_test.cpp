// Tests never trace the machine that they run on, so scripts stand in for the recorder and for pkexec.

#include "tests/widgets/window_driver.h"
#include "widgets/common/files.h"
#include "widgets/panels/record/event_lines.h"
#include "widgets/panels/record/kernel_dialog.h"

#include <QAbstractItemView>
#include <QApplication>
#include <QCheckBox>
#include <QComboBox>
#include <QDir>
#include <QJsonDocument>
#include <QJsonObject>
#include <QLabel>
#include <QLineEdit>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QRandomGenerator>
#include <QSignalSpy>
#include <QTimer>
#include <QTreeWidget>

#include <filesystem>

using namespace tracefin;
using namespace tracefin::testing;

#define AWAIT(condition) QTRY_VERIFY_WITH_TIMEOUT(condition, 120'000)

namespace {

/// Lists events, or records until its input ends.
constexpr const char* kRecorder = R"(
case "$*" in *--list*)
    while [ -e "$0.hold" ]; do sleep 0.02; done
    printf '{"presets": [{"name": "timerlat", "available": false}], '
    echo '"events": ["timer:hrtimer_start", "timer:timer_init", "irq:softirq_entry", "spi:spi_setup"]}'; exit
esac
echo $$ >"$0.pid"
echo '{"type": "started", "text": "Recording."}'
echo '{"type": "progress", "text": "7 events"}'
cat >/dev/null
[ -z "$WARNING" ] || echo '{"type": "warning", "text": "events were lost"}'
printf '{"type": "saved", "file": "%s"}' "$RECORDING"
)";

/// Puts a script on the PATH that notes its arguments in NAME.arguments.
std::string standIn(const std::string& name, const std::string& body)
{
    const std::string path =
        writeScratch("bin/" + name, "#!/bin/sh\nprintf '%s\\n' \"$@\" >\"$0.arguments\"\n" + body);
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    return path;
}

struct Form : WindowDriver {
    void fill(const QString& name, const QString& text)
    {
        auto& edit = find<QLineEdit>(name);
        edit.setFocus();
        edit.clear();
        QTest::keyClicks(&edit, text);
    }
    QString text(const QString& name) { return find<QPlainTextEdit>(name).toPlainText(); }
    void fillEvents(const QStringList& lines)
    {
        find<QPlainTextEdit>("More events").setFocus();
        press("Ctrl+A");
        press("Del");
        for (const QString& line : lines) {
            type(line);
            press("Return");
        }
    }
    void tick(const QString& preset)
    {
        click(find<QCheckBox>(preset), {7, find<QCheckBox>(preset).height() / 2});
    }
    QString line(const QString& name) { return find<QLineEdit>(name).text(); }
    QString problem()
    {
        for (const QLabel* label : window.findChildren<QLabel*>()) {
            if (label->accessibleName() == "Problem" && label->isVisible())
                return label->text();
        }
        return {};
    }
    bool isMarked(const QString& name)
    {
        return find<QWidget>(name).findChild<QWidget*>("problemMark")->isVisible();
    }
    /// Answers the request for a name, and then perhaps a question.
    void saveProfile(const QString& name, QMessageBox::StandardButton answer = QMessageBox::NoButton)
    {
        QTimer timer;
        QObject::connect(&timer, &QTimer::timeout, [&] {
            QWidget* dialog = QApplication::activeModalWidget();
            if (auto* question = qobject_cast<QMessageBox*>(dialog)) {
                QTest::mouseClick(question->button(answer), Qt::LeftButton);
            } else if (dialog->windowTitle() == "Save the Profile") {
                QTest::keyClicks(dialog->findChild<QLineEdit*>(), name);
                QTest::keyClick(dialog, Qt::Key_Return);
            }
        });
        timer.start(5);
        push("Save the profile");
    }
    void chooseProfile(const QString& name)
    {
        auto& names = find<QComboBox>("Profile");
        click(names, {9, 9});
        QTest::keyClick(names.view(), Qt::Key_Home);
        for (int row = 0; row < names.findText(name); ++row)
            QTest::keyClick(names.view(), Qt::Key_Down);
        QTest::keyClick(names.view(), Qt::Key_Return);
    }
    /// The command line, without the program and the default output.
    QString flags()
    {
        return text("Equal command line")
            .remove("tracefin-record ")
            .remove(" -o " + QDir::current().filePath("trace.dat"));
    }
    QString progress() { return find<QLabel>("Progress").text(); }
    bool isIdle() { return find<QPushButton>("Record or stop").text() == "Record"; }
};

QString profilesFile()
{
    return QFileInfo(Settings().fileName()).dir().filePath("record-profiles.json");
}

void writeProfiles(const QByteArray& bytes)
{
    QFile file(profilesFile());
    QVERIFY(QFileInfo(file).dir().mkpath(".") && file.open(QFile::WriteOnly));
    file.write(bytes);
}

} // namespace

class RecordDialogsTest : public QObject {
    Q_OBJECT

    QByteArray m_path = qgetenv("PATH");

private Q_SLOTS:
    void initTestCase()
    {
        std::filesystem::create_directory(scratchFile("bin"));
        qputenv("PATH", QByteArray::fromStdString(scratchFile("bin:")) + m_path);
        qputenv("TRACEFIN_RECORDER", standIn("recorder", kRecorder).c_str());
        qputenv("RECORDING", dataFile("dat/small.dat").c_str());
        standIn("pkexec", "exit 127");
        standIn("ssh", "exit 255");
    }
    void cleanup()
    {
        Settings().remove("record");
        QFile::remove(profilesFile());
    }
    void cleanupTestCase() { qputenv("PATH", m_path); }

    void recordsChosenEventsOnABoardUntilStopped()
    {
        Form ui;
        ui.press("Ctrl+R");
        ui.fill("Board", "root@board");
        ui.push("List events");
        auto& tree = ui.find<QTreeWidget>("Events to record");
        AWAIT(tree.topLevelItemCount() == 3 && ui.isIdle());
        for (const auto& [search, system] : {std::pair{"hrt", 2}, {"SPI", 1}}) {
            ui.fill("Search the events", search);
            QVERIFY(tree.topLevelItem(0)->isHidden());
            const QRect row = tree.visualItemRect(tree.topLevelItem(system));
            ui.click(*tree.viewport(), {row.left() + 8, row.center().y()});
        }
        ui.fill("Command", "sh -c 'a; b' \"it's\"");
        ui.fill("Save as", "/t.dat");
        QCOMPARE(ui.text("Equal command line"),
                 "tracefin-record --host root@board --preset latency -e spi -e timer:hrtimer_start "
                 "-o /t.dat -- sh -c 'a; b' 'it'\\''s'");
        ui.press("Return");
        AWAIT(ui.progress() == "7 events");
        ui.press("Return");
        AWAIT(!ui.session().isEmpty() && !QApplication::activeModalWidget());
        VERIFY_CONTAINS(readFile(scratchFile("bin/recorder.arguments")), "--\nsh\n-c\na; b\nit's\n");
    }

    void theSearchBoxKeepsWhatIsTypedBeforeTheList()
    {
        Form ui;
        ui.press("Ctrl+R");
        ui.type("root@board");
        ui.click(ui.find<QLineEdit>("Search the events"), {30, 9});
        ui.type("hr");
        const std::string hold = writeScratch("bin/recorder.hold", "");
        ui.press("Return");
        QVERIFY(!ui.isIdle());
        ui.type("timer ");
        std::filesystem::remove(hold);
        AWAIT(ui.isIdle());
        QCOMPARE(ui.line("Board"), "root@board");
        QCOMPARE(ui.line("Search the events"), "hrtimer ");
        VERIFY_CONTAINS(readFile(scratchFile("bin/recorder.arguments")), "--list");
        for (const char* key : {"Return", "Down", "Space"})
            ui.press(key);
        QCOMPARE(ui.flags(), "--host root@board --preset latency -e timer:hrtimer_start");
    }

    void typedEventsAndTicksFollowEachOther()
    {
        Form ui;
        ui.press("Ctrl+R");
        ui.type("board");
        ui.fillEvents({"timer if flags & 1", "nosuch"});
        QCOMPARE(ui.problem(), "");
        ui.push("List events");
        AWAIT(ui.problem() == "More events: this kernel has no event “nosuch”.");
        ui.fillEvents({"timer if flags & 1"});
        auto& tree = ui.find<QTreeWidget>("Events to record");
        QCOMPARE(tree.topLevelItem(2)->checkState(0), Qt::Checked);
        ui.fill("Search the events", "timer_init");
        const QRect row = tree.visualItemRect(tree.topLevelItem(2)->child(1));
        ui.click(*tree.viewport(), {row.left() + 8, row.center().y()});
        QCOMPARE(ui.text("More events"), "timer:hrtimer_start if flags & 1");

        ui.tick("timerlat");
        QCOMPARE(ui.problem(), "Presets: this kernel was built without what timerlat needs.");
        ui.fill("Board", "another");
        QCOMPARE(ui.problem(), "");
        QCOMPARE(tree.topLevelItemCount(), 0);
    }

    void anyTicksSurviveAsText()
    {
        const QStringList known = {"a:x", "a:y", "a:b", "b:x", "b:z", "c:w"};
        const QStringList lines = {"a",   "b",           "x",       "all", "a:*", "*:x if n == 1",
                                   "a/y", "b: if n < 2", "c:w a:x", "gone"};
        QRandomGenerator random(24);
        for (int round = 0; round < 300; ++round) {
            const QString text = lines[random.bounded(10)] + '\n' + lines[random.bounded(10)];
            QSet<QString> wanted;
            for (const QString& event : known)
                wanted += random.bounded(3) ? QSet{event} : QSet<QString>();
            const QString rewritten = EventLines(text, known).rewrittenFor(wanted);
            QCOMPARE(EventLines(rewritten, known).events(), wanted);
            QCOMPARE(rewritten.contains("gone"), text.contains("gone"));
            QCOMPARE(rewritten.contains("n == 1"),
                     text.contains("n == 1") && wanted.intersects({"a:x", "b:x"}));
        }
    }

    // The recorder is the real one here. It gets no further than the stand-in for ssh.
    void theRecorderTakesEveryField()
    {
        Form ui;
        ui.press("Ctrl+R");
        ui.tick("Latency");
        ui.tick("SPI");
        ui.tick("I²C");
        ui.fillEvents({"regmap_* gpio", "irq_handler_entry if irq == 42 && name ~ \"i2c*\""});
        for (const auto& [name, text] : {std::pair{"Board", "root@board"},
                                         {"Port", "2222"},
                                         {"ssh options", "IdentityFile=~/key ProxyCommand='nc %h %p'"},
                                         {"Graph", "i2c_transfer, spi_sync"},
                                         {"Depth", "4"},
                                         {"Trace only", ":mod:at24"},
                                         {"Leave out", "*lock*"},
                                         {"Poll", "thermal"},
                                         {"Every", "20 ms"},
                                         {"Buffer per CPU", "1.5 MB"},
                                         {"Keep per CPU", "1g"},
                                         {"Clock", "boot"},
                                         {"Duration", "5"},
                                         {"Stop on a delay of", "500us"},
                                         {"Of task", "pump"},
                                         {"Command", "i2cdump -y 1 0x50"}})
            ui.fill(name, text);
        QCOMPARE(ui.problem(), "");
        QCOMPARE(ui.flags(),
                 "--host root@board --ssh-option Port=2222 --ssh-option 'IdentityFile=~/key' "
                 "--ssh-option 'ProxyCommand=nc %h %p' --preset spi --preset i2c -e 'regmap_*' -e gpio "
                 "-e irq_handler_entry -f 'irq == 42 && name ~ \"i2c*\"' -g i2c_transfer -g spi_sync "
                 "--max-graph-depth 4 -l :mod:at24 -n '*lock*' --poll thermal --poll-interval 20ms -b 1536 "
                 "-m 1048576 -C boot --duration 5 --stop-on-latency 500us --task pump -- i2cdump -y 1 0x50");
        ui.fill("Save as", QString::fromStdString(scratchFile("every.dat")));
        const QByteArray standIn = qgetenv("TRACEFIN_RECORDER");
        qunsetenv("TRACEFIN_RECORDER");
        ui.press("Return");
        qputenv("TRACEFIN_RECORDER", standIn);
        AWAIT(ui.text("Messages").contains("cannot log in to root@board"));
        VERIFY_CONTAINS(readFile(scratchFile("bin/ssh.arguments")),
                        "-o\nPort=2222\n-o\nIdentityFile=~/key\n");
    }

    void fieldsThatDoNotApplyAreLeftOut()
    {
        Form ui;
        ui.press("Ctrl+R");
        for (const auto& [name, text] : {std::pair{"Board", "b"},
                                         {"Port", "no"},
                                         {"Graph", "f"},
                                         {"Depth", "2"},
                                         {"Trace only", "g"},
                                         {"Only pids", "7, 8"},
                                         {"Board", ""},
                                         {"Graph", ""}})
            ui.fill(name, text);
        QCOMPARE(ui.problem(), "");
        QCOMPARE(ui.flags(), "--preset latency -p function -l g -P 7 -P 8");
        ui.fill("Stop on a delay of", "1ms");
        QVERIFY(ui.isMarked("Only pids"));
        ui.tick("osnoise");
        QVERIFY(ui.isMarked("Trace only") && !ui.isMarked("Presets"));
        ui.tick("Kernel calls");
        QVERIFY(ui.isMarked("Presets"));
    }

    void marksBadValuesAsTheyAreTyped()
    {
        Form ui;
        ui.press("Ctrl+R");
        for (const auto& [name, bad, said, good] :
             {std::array{"Board", "root@board:22", "in Port", "root@fe80::1"},
              {"Board", "-oX", "not a host", "ssh://root@board:22"},
              {"Port", "65536", "1 to 65535", "65535"},
              {"ssh options", "-i key", "“-i”", "IdentityFile=key"},
              {"Graph", "f()", "“f()”", "f.isra.0"},
              {"Depth", "0", "from 1", "1"},
              {"Poll", "termal", "“termal”", "v=/proc/vmstat#pgfault,pswp*"},
              {"Every", "0ms", "not a time", ".5s"},
              {"Buffer per CPU", "4 TB", "not a size", "4MiB"},
              {"Keep per CPU", "0", "not a size", "64"},
              {"Clock", "a b", "not a clock", "x86-tsc"},
              {"Only pids", "1 x", "“x”", ""},
              {"Duration", "5 sec", "not a time", "10min"},
              {"Duration", "5n", "not a time", "5"},
              {"Stop on a delay of", "500", "a unit", "1.5 ms"},
              {"Command", "sh -c 'a", "not closed", "sh -c 'a'"},
              {"Save as", "/no/such/t.dat", "no folder /no/such", "t.dat"},
              {"Save as", "/", "name a file", "t.dat"},
              {"Save as", "", "name a file", "t.dat"}}) {
            ui.fill(name, bad);
            QVERIFY2(ui.isMarked(name) && ui.problem().startsWith(name) && ui.problem().contains(said), bad);
            ui.push("Record or stop");
            QVERIFY(ui.isIdle());
            QCOMPARE(QApplication::activeModalWidget()->focusWidget(), &ui.find<QLineEdit>(name));
            ui.fill(name, good);
            QVERIFY2(!ui.isMarked(name) && ui.problem().isEmpty(), good);
        }
    }

    // The good ones have the forms of the kernel's Documentation/trace/events.rst.
    void checksTheSyntaxOfFilters()
    {
        const auto problem = [](const QString& line) { return EventLines(line, {}).problem(); };
        for (const char* good :
             {"e if ((sig >= 10 && sig < 15) || sig == 17) && comm != bash", "e if comm ~ \"ba*sh\"",
              "e if filename.ustring ~ '(a = b'", "e if call_site.function == f",
              "e if cpumask & CPUS{17-42}", "e if !(ret < -1)", "e if(flags&0x10)", "iface notify"})
            QCOMPARE(problem(good), "");
        for (const auto& [bad, said] : {std::pair{"e if pid = 1", "=="},
                                        {"e if (pid == 1", "brackets"},
                                        {"e if comm == \"a", "quote"},
                                        {"e if", "comparisons"},
                                        {"e if pid ==", "comparisons"},
                                        {"e if a == 1 and b == 2", "&&"},
                                        {"e pid == 1", "follows “if”"},
                                        {"if pid == 1", "name an event"},
                                        {"-e sched", "“-e”"}})
            QVERIFY2(problem(bad).contains(said), bad);
    }

    void profilesKeepTheFormUnderAName()
    {
        QString flags;
        {
            Form ui;
            ui.press("Ctrl+R");
            ui.type("root@one");
            ui.tick("I²C");
            ui.fillEvents({"gpio if gpio == 4", "regmap"});
            flags = ui.flags();
            ui.saveProfile("bus/<b>1");
            ui.fill("Board", "two");
            QCOMPARE(ui.find<QComboBox>("Profile").currentIndex(), -1);
            ui.saveProfile("second");
            ui.saveProfile("bus/<b>1", QMessageBox::No);
        }
        Form ui;
        ui.press("Ctrl+R");
        ui.chooseProfile("bus/<b>1");
        QCOMPARE(ui.flags(), flags);
        ui.saveProfile("second", QMessageBox::Yes);
        ui.chooseProfile("Defaults");
        QCOMPARE(ui.flags(), "--preset latency");
        ui.chooseProfile("second");
        ui.push("Delete the profile");
        QCOMPARE(ui.flags(), flags);
        const QJsonObject stored =
            QJsonDocument::fromJson(readFile(profilesFile().toStdString()).c_str()).object();
        QCOMPARE(stored["version"].toInt(), 1);
        QCOMPARE(stored["trace"].toObject().keys(), {"bus/<b>1"});
    }

    void opensProfilesOfVersion1AndKeepsWhatItDoesNotKnow()
    {
        writeProfiles("\xef\xbb\xbf"
                      R"({"version": 1, "program": {"p": {"folder": "/"}}, "trace": {"old":
            {"board": "b", "port": 22, "presets": "why i2c", "events": "gpio if gpio == 4", "keep": "1M", "later": "x"}}})");
        Form ui;
        ui.press("Ctrl+R");
        ui.chooseProfile("old");
        QCOMPARE(ui.flags(),
                 "--host b --ssh-option Port=22 --preset why --preset i2c -e gpio -f 'gpio == 4' -m 1024");
        ui.fill("Port", "23");
        ui.saveProfile("old");
        for (const char* kept : {R"("later": "x")", R"("folder": "/")", R"("port": "23")"})
            VERIFY_CONTAINS(readFile(profilesFile().toStdString()), kept);
    }

    void neverWritesOverProfilesThatItCannotRead()
    {
        for (const auto& [bytes, said] :
             {std::pair{R"({"version": 2})", "later Tracefin"},
              {"{\n\"version\": 1,\n oops}", "line 3"},
              {"[]", "no version"},
              {R"({"version": 1, "trace": {"a": {"presets": ["spi"]}}})", "“a”"}}) {
            writeProfiles(bytes);
            Form ui;
            ui.press("Ctrl+R");
            QVERIFY2(ui.text("Messages").contains(said) && ui.text("Messages").contains(profilesFile()),
                     bytes);
            ui.saveProfile("new");
            QCOMPARE(readFile(profilesFile().toStdString()), bytes);
        }
    }

    void comesBackAsItWasRunAndWithTheSettingsOfRelease1()
    {
        for (const auto& [key, text] : {std::pair{"board", "root@old"},
                                        {"poll", "thermal"},
                                        {"program", "true a,b"},
                                        {"uftrace_options", "-a"}})
            Settings().setValue(QString("record/") + key, text);
        {
            Form ui;
            ui.command("Record a Program");
            QVERIFY(ui.text("Equal command line").endsWith("uftrace.data -a true a,b"));
        }
        {
            Form ui;
            ui.press("Ctrl+R");
            QCOMPARE(ui.flags(), "--host root@old --preset latency --poll thermal");
            ui.fill("Buffer per CPU", "8M");
            ui.press("Return");
            AWAIT(ui.progress() == "7 events");
        }
        Form ui;
        ui.press("Ctrl+R");
        QCOMPARE(ui.flags(), "--host root@old --preset latency --poll thermal -b 8192");
        QCOMPARE(Settings().value("version").toInt(), 1);
    }

    void aUserRecordsThisMachineThroughPkexec()
    {
        Form ui;
        auto* dialog = new KernelDialog(false, &ui.window);
        const QSignalSpy recorded(dialog, &RunDialog::recorded);
        dialog->open();
        ui.fill("Board", "");

        standIn("pkexec", "exit 126");
        ui.push("Record or stop");
        AWAIT(ui.text("Messages").contains("not granted"));

        standIn("pkexec", "echo password; exec sleep 9999");
        ui.push("Record or stop");
        AWAIT(ui.text("Messages") == "password");
        ui.press("Esc");
        AWAIT(ui.isIdle());
        QCOMPARE(recorded.size(), 0);

        standIn("pkexec", "shift; WARNING=1 exec \"$@\"");
        ui.push("Record or stop");
        AWAIT(ui.progress() == "7 events");
        ui.push("Record or stop");
        AWAIT(recorded.size() == 1);
        QVERIFY(dialog->isVisible() && ui.text("Messages").contains("Warning: events were lost"));
        QVERIFY(readFile(scratchFile("bin/pkexec.arguments"))
                    .starts_with("--keep-cwd\n" + scratchFile("bin/recorder") + '\n'));
    }

    void closingTheWindowEndsTheRecorder()
    {
        auto ui = std::make_unique<Form>();
        ui->press("Ctrl+R");
        ui->fill("Board", "root@board");
        ui->press("Return");
        AWAIT(ui->progress() == "7 events");
        const QString process =
            QString("/proc/%1")
                .arg(QString::fromStdString(readFile(scratchFile("bin/recorder.pid"))).trimmed());
        QVERIFY(QFile::exists(process));
        ui.reset();
        QVERIFY(!QFile::exists(process));
    }

    void recordsAProgramWithUftrace()
    {
        const std::string source = writeScratch("waiter.c", R"(#include <stdio.h>
            #include <stdlib.h>
            #include <unistd.h>
            int twice(int n) { return 2 * n; }
            int main(void) {
                fprintf(stderr, "is %d, %s, %s, in %s\n", twice(21), getenv("A"), getenv("B"), getcwd(0, 0));
                return pause();
            })");
        QCOMPARE(runProgram("cc", {"-pg", "-g", source, "-o", scratchFile("waiter")}).status, 0);
        Form ui;
        ui.command("Record a Program");
        ui.fill("uftrace options", "-a --no-event");
        ui.press("Return");
        QCOMPARE(ui.progress(), "Name the program to record.");
        ui.fill("Program", "./waiter");
        QVERIFY(ui.problem().startsWith("Program: there is no file"));
        const QString folder = QFileInfo(QString::fromStdString(source)).canonicalPath();
        ui.fill("Run in", folder + "/none");
        QVERIFY(ui.isMarked("Run in"));
        ui.fill("Run in", folder);
        ui.fill("Environment", "A");
        QCOMPARE(ui.problem(), "Environment: “A” is not NAME=value.");
        ui.fill("Environment", "A='$HOME b' B=~/lib:\"$RECORDING\"");
        ui.fill("Program", "true");
        ui.press("Return");
        AWAIT(ui.progress() == "Nothing was recorded.");

        ui.fill("Program", "./waiter");
        ui.press("Return");
        AWAIT(ui.text("Messages").contains("is 42"));
        QCOMPARE(ui.text("Messages"),
                 QString("is 42, $HOME b, %1/lib:%2, in %3")
                     .arg(qEnvironmentVariable("HOME"), qEnvironmentVariable("RECORDING"), folder));
        ui.push("Record or stop");
        AWAIT(!ui.session().isEmpty() && !QApplication::activeModalWidget());
        VERIFY_CONTAINS(runTracefin({"calls", ui.session().documents().front()->path()}).out, "twice(21)");
        QVERIFY(QFile::exists(folder + "/uftrace.data/info"));
    }
};

TRACEFIN_SUITE(RecordDialogsTest)
#include "record_dialogs_test.moc"
