// Small inputs that are easily misread. Each row of a checks.tsv in tests/data is one case.

#include "tests/support/testing.h"

#include <QProcess>
#include <QRegularExpression>

using namespace tracefin::testing;

class ReadingTest : public QObject {
    Q_OBJECT

private slots:
    void readsRightly_data()
    {
        QTest::addColumn<QStringList>("row");
        for (const std::string folder : {"reading/", "profiles/"}) {
            const auto lines = linesOf(readFile(dataFile(folder + "checks.tsv")));
            QVERIFY(lines.size() > 1);
            for (size_t line = 1; line < lines.size(); ++line) {
                const QStringList row = QString::fromStdString(folder + lines[line]).split('\t');
                QTest::addRow("%s, line %zu", qPrintable(row[0]), line + 1) << row;
            }
        }
    }

    void readsRightly()
    {
        QFETCH(const QStringList, row);
        QCOMPARE(row.size(), 5);
        const std::string path = dataFile(row[0].toStdString());
        std::vector<std::string> arguments;
        for (const QString& word : QProcess::splitCommand(row[1]))
            arguments.push_back(word == "{}" ? path : word.toStdString());
        const Outcome outcome = runTracefin(arguments);
        // A file's name must not pass for an answer.
        const QString output =
            QString::fromStdString(outcome.out + outcome.err).replace(QString::fromStdString(path), "FILE");
        const QString complaint = row[4] + "\n" + output;
        QVERIFY2(output.contains(QRegularExpression(row[2])), qPrintable(complaint));
        QVERIFY2(row[3].isEmpty() || !output.contains(QRegularExpression(row[3])), qPrintable(complaint));
    }

    /// Whichever boot they are of, they are moved to where that of the events lay.
    void givenSymbolsFitAPersistentBuffer()
    {
        for (const std::string base : {"ffffffff9a000", "ffffffff98200"}) {
            const std::string kallsyms =
                writeScratch("kallsyms", base + "000 T _text\n" + base + "100 T outer\n" + base +
                                             "200 T inner\n" + base + "300 T last\n");
            VERIFY_CONTAINS(
                runTracefin({"report", dataFile("reading/dat-last-boot.dat"), "--kallsyms", kallsyms}).out,
                "inner <-- outer");
        }
    }

    void namesTheLimitOfALine()
    {
        const std::string line = "a-1 [000] 1.000000: print: " + std::string(70'000, 'x') + '\n';
        const Outcome outcome = runTracefin({"info", "-"}, line + line);
        QCOMPARE(outcome.status, 1);
        VERIFY_CONTAINS(outcome.err, "limit of 65,536 bytes");
    }

    void usersRulesKeepTheirNames()
    {
        const std::string rules = writeScratch("names.toml", R"(version = 1
[[instant]]
name = "reclaim_summary"
event = "cpu_frequency_limits"
)");
        const Outcome outcome = runTracefin({"table", "reclaim_summary", dataFile("reading/stock-tracks.txt"),
                                             "--rules", rules, "--format", "csv"});
        QCOMPARE(
            outcome.out,
            "ts_ns,duration_ns,track,label,pid,comm,cpu\n5000000000,0,,cpu_frequency_limits,70,pump,0\n");
    }
};

TRACEFIN_SUITE(ReadingTest)
#include "reading_test.moc"
