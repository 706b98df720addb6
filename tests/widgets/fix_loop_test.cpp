// The walk-through of docs/profiling.md, with the mouse and the keys.

#include "model/calls/calls.h"
#include "tests/support/uftrace_files.h"
#include "tests/widgets/window_driver.h"
#include "widgets/common/files.h"
#include "widgets/panels/source/source_files.h"
#include "widgets/timeline/timeline.h"

#include <QAbstractButton>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QTableView>
#include <QTreeWidget>

#include <filesystem>

using namespace tracefin;
using namespace tracefin::testing;

namespace {

QStringList namesIn(const QTableView& table)
{
    QStringList names;
    for (int row = 0; row < table.model()->rowCount(); ++row)
        names << table.model()->index(row, 0).data().toString();
    return names;
}

/// The first call of a function in the lanes.
std::pair<LaneKey, Span> firstCallOf(const Session& session, const std::string& name, Duration least = {})
{
    for (const ShownLane& shown : session.lanes()) {
        for (const SpanLayer& layer : shown.lane.layers) {
            std::optional<Span> found;
            layer.spans->forEach({}, [&](const Span& span) {
                if (!found && span.duration >= least && layer.legend->caption(span) == name)
                    found = span;
            });
            if (found)
                return {shown.key, *found};
        }
    }
    throw std::runtime_error("no call of " + name);
}

} // namespace

class FixLoopTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void cleanup() { Settings().remove("source"); }

    void goesFromTheConvoyToTheSourceAndTheEditor()
    {
        WindowDriver ui({uftraceSample("ingest.data.old")});
        QVERIFY(ui.showTab("Functions"));
        ui.push("Only my code");
        QVERIFY(namesIn(ui.find<QTableView>("Functions")).filter("std::").isEmpty());
        const auto& findings = *ui.session().findings();
        const auto convoy = std::ranges::find(findings, "lock_wait",
                                              [](const TraceFinding& each) { return each.finding.kind; });
        ui.session().goToFinding(static_cast<size_t>(convoy - findings.begin()));
        WindowDriver::settle();
        VERIFY_CONTAINS(ui.inspected(), "asleep in saveBook");
        QVERIFY(ui.showTab("Locks"));
        WindowDriver::settle();
        ui.keepPicture("convoy");

        QVERIFY(ui.showTab("Functions"));
        ui.find<QLineEdit>("Search functions").setFocus();
        ui.type("save");
        WindowDriver::settle();
        auto& table = ui.find<QTableView>("Functions");
        QCOMPARE(namesIn(table), QStringList{"saveBook"});
        WindowDriver::choose(*table.viewport(), table.visualRect(table.model()->index(0, 0)).center(),
                             "Show Source");
        WindowDriver::settle();
        // The program was built on another machine.
        QVERIFY(ui.find<QLabel>("Source file").text().contains("cannot be read"));
        ui.answerNextDialog(QString::fromStdString(dataFile("calls/ingest.cpp")));
        ui.push("Locate");
        const auto& lines = ui.find<QTreeWidget>("Source code");
        QVERIFY(lines.currentItem()->text(2).startsWith("void saveBook("));

        const std::string opened = scratchFile("opened");
        Settings().setValue("source/editor", QString::fromStdString("ln -s %f:%l " + opened));
        ui.push("Open in Editor");
        QTRY_VERIFY(std::filesystem::is_symlink(opened));
        QCOMPARE(std::filesystem::read_symlink(opened).string(),
                 dataFile("calls/ingest.cpp:") + std::to_string(lines.currentIndex().row() + 1));
    }

    void aMappingServesTheFilesAroundOne()
    {
        WindowDriver ui({uftraceSample("ingest.data")});
        rememberSource("/home/build/app/calls/ingest.cpp",
                       QString::fromStdString(dataFile("calls/ingest.cpp")));
        const OpenTrace& trace = ui.session().traces().front();
        QCOMPARE(findSource("/home/build/app/calls/locks.cpp", trace).toStdString(),
                 dataFile("calls/locks.cpp"));
        QVERIFY(findSource("/home/other/app/calls/locks.cpp", trace).isEmpty());
    }

    void comparesWithTheRunBeforeUnderTheSameFilters()
    {
        WindowDriver ui({uftraceSample("ingest.data")});
        QVERIFY(ui.showTab("Functions"));
        ui.push("Only my code");
        QVERIFY(ui.showTab("Compare"));
        ui.push("The run before");
        QStringList names = namesIn(ui.find<QTableView>("Changes"));
        QVERIFY(names.contains("addOrder") && names.filter("std::").isEmpty());
        QCOMPARE(names.removeDuplicates(), 0);
        QVERIFY(ui.find<QLabel>("Outcome of the comparison").text().contains("Both with --mine"));
        ui.keepPicture("fixed");
    }

    void callsFollowsTheSelection()
    {
        WindowDriver ui({uftraceSample("ingest.data.old")});
        QVERIFY(ui.showTab("Calls"));
        const auto [lane, call] = firstCallOf(ui.session(), "countRepeats", 5ms);
        ui.session().goTo(0, {call.range(), lane.thread});
        WindowDriver::settle();
        const QTreeWidgetItem* current = ui.find<QTreeWidget>("Replay").currentItem();
        QVERIFY(current && current->text(0).startsWith("countRepeats(") && current->text(0).contains("3000"));
        QVERIFY(current && current->parent()->text(0).startsWith("parseOrder(217, 3000)"));
    }

    void filtersFromACallInTheLanes()
    {
        WindowDriver ui({uftraceSample("allocate.data")});
        const auto [lane, call] = firstCallOf(ui.session(), "main");
        WindowDriver::choose(*ui.find<Timeline>().viewport(), ui.at(lane, call.start + call.duration / 2),
                             "Hide This (-H)");
        WindowDriver::settle();
        QCOMPARE(ui.session().documents().front()->shared<Calls>()->view().filter.hidden.size(), 1);
    }
};

TRACEFIN_SUITE(FixLoopTest)
#include "fix_loop_test.moc"
