// Tests never trace the machine that they run on, so scripts stand in for the recorder and for pkexec.

#include "tests/widgets/window_driver.h"
#include "widgets/panels/record/kernel_dialog.h"

#include <QApplication>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSignalSpy>
#include <QTreeWidget>

#include <filesystem>

using namespace tracefin;
using namespace tracefin::testing;

#define AWAIT(condition) QTRY_VERIFY_WITH_TIMEOUT(condition, 120'000)

namespace {

/// Lists events, or records until its input ends.
constexpr const char* kRecorder = R"(
case "$*" in *--list*)
    echo '{"events": ["timer:hrtimer_start", "timer:timer_init", "irq:softirq_entry", "spi:spi_setup"]}'; exit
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
    void push(const QString& name) { click(find<QPushButton>(name), {9, 9}); }
    QString text(const QString& name) { return find<QPlainTextEdit>(name).toPlainText(); }
    QString progress() { return find<QLabel>("Progress").text(); }
    bool isIdle() { return find<QPushButton>("Record or stop").text() == "Record"; }
};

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
    }
    void cleanupTestCase() { qputenv("PATH", m_path); }

    void recordsChosenEventsOnABoardUntilStopped()
    {
        Form ui;
        ui.press("Ctrl+R");
        ui.fill("Board", "root@board");
        ui.push("List events");
        AWAIT(ui.find<QLineEdit>("Search the events").isEnabled());
        auto& tree = ui.find<QTreeWidget>("Events to record");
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
            #include <unistd.h>
            int twice(int n) { return 2 * n; }
            int main(void) { fprintf(stderr, "is %d\n", twice(21)); return pause(); })");
        QCOMPARE(runProgram("cc", {"-pg", "-g", source, "-o", scratchFile("waiter")}).status, 0);
        Form ui;
        ui.command("Record a Program");
        ui.fill("uftrace options", "-a --no-event");
        ui.fill("Save as", QString::fromStdString(scratchFile("waiter.data")));
        ui.fill("Program", "/no/such/program");
        ui.press("Return");
        AWAIT(ui.progress() == "Nothing was recorded.");

        ui.fill("Program", QString::fromStdString(scratchFile("waiter")));
        ui.press("Return");
        AWAIT(ui.text("Messages").contains("is 42"));
        ui.push("Record or stop");
        AWAIT(!ui.session().isEmpty() && !QApplication::activeModalWidget());
        VERIFY_CONTAINS(runTracefin({"calls", ui.session().documents().front()->path()}).out, "twice(21)");
    }
};

TRACEFIN_SUITE(RecordDialogsTest)
#include "record_dialogs_test.moc"
