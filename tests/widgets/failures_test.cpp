// Background work that fails says so in the window.

#include "model/formats/format.h"
#include "plugins/plugins.h"
#include "tests/widgets/window_driver.h"
#include "widgets/bars/bars.h"

#include <QLabel>

#include <thread>

using namespace tracefin;
using namespace tracefin::testing;

namespace {

/// Reads like a real recording, until memory runs out for every thread but the window's.
class FailingRecording final : public Recording {
public:
    explicit FailingRecording(const std::string& path)
    {
        Progress progress;
        m_real = openRecording(path, progress);
        streams = m_real->streams;
        tasks = m_real->tasks;
        for (const EventType* type : m_real->schema.types())
            schema.add(type->id(), type->system(), type->name(), [type] { return type->fields(); });
    }

    void read(StreamId stream, size_t index, Chunk& into) const override
    {
        if (fails && std::this_thread::get_id() != m_windowThread)
            throw std::bad_alloc();
        m_real->read(stream, index, into);
    }

    std::atomic<bool> fails = false;

private:
    std::shared_ptr<const Recording> m_real;
    std::thread::id m_windowThread = std::this_thread::get_id();
};

void show(WindowDriver& ui, const std::shared_ptr<const Recording>& recording, std::vector<Plugin> plugins)
{
    Progress progress;
    Workspace workspace;
    workspace.add({std::make_shared<Document>("failing", recording, std::move(plugins), progress)});
    ui.session().reset(std::move(workspace));
    WindowDriver::settle();
}

bool hasLabel(WindowDriver& ui, const QString& text)
{
    return std::ranges::count(ui.window.findChildren<QLabel*>(), text, &QLabel::text) > 0;
}

} // namespace

class FailuresTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void whateverIsThrownReachesTheHandler()
    {
        QStringList heard;
        Background job("Testing", [&](const QString& message) { heard << message; });
        for (const auto& fail : std::vector<std::function<void()>>{
                 [] { throw std::bad_alloc(); }, [] { throw Failure("broken\x1b"); },
                 [] { throw Failure(""); }, [] { throw 1; }, [] {}}) {
            job.start([fail](Progress&, const Background::Deliver&) { fail(); });
            WindowDriver::settle();
        }
        QCOMPARE(heard, QStringList({"There is not enough memory.", "broken\\x1b", "", "A plugin failed."}));
    }

    void aFilterThatFailsSaysSoAndTheNextOneWorks()
    {
        WindowDriver ui;
        const auto recording = std::make_shared<FailingRecording>(dataFile("dat/small.dat"));
        show(ui, recording, builtInPlugins());
        recording->fails = true;
        ui.filter("next_prio < 120");
        QCOMPARE(ui.find<NoticeBar>().message(), "Filtering failed: There is not enough memory.");
        QVERIFY(hasLabel(ui, "The filter failed"));

        recording->fails = false;
        QVERIFY(ui.session().setFilter("next_prio < 110"));
        WindowDriver::settle();
        QVERIFY(ui.session().rows().isComplete() && !hasLabel(ui, "The filter failed"));

        recording->fails = true;
        ui.session().search("migration");
        WindowDriver::settle();
        QCOMPARE(ui.find<NoticeBar>().message(), "Searching failed: There is not enough memory.");
    }

    void aPanelsJobThatFailsSaysSo()
    {
        struct Broken final : Analysis {
            Results finish(const Document& /*document*/) override
            {
                return {.tables = {
                            {"broken", {[](const Scope&, const auto&) { throw Failure("no rows today"); }}}}};
            }
        };
        WindowDriver ui;
        show(ui, std::make_shared<FailingRecording>(dataFile("dat/small.dat")),
             {{.name = "broken",
               .tables = {{"broken", "Broken", "nothing", {{"n", "N"}}}},
               .start = [](const Recording&) { return std::make_unique<Broken>(); }}});
        QVERIFY(ui.showTab("Broken"));
        QCOMPARE(ui.find<NoticeBar>().message(), "Computing a table failed: no rows today");
    }

    void aFilterFileThatDoesNotFitSaysSo()
    {
        WindowDriver ui({dataFile("dat/small.dat")});
        const std::string filters = R"({"type": "kshark.config.filter", "adv event filter":
            [{"name": "sched/sched_switch", "condition": "next_prio <"}]})";
        ui.open({writeScratch("broken-filters.json", filters)});
        VERIFY_CONTAINS(ui.find<NoticeBar>().message().toStdString(), "was left out");
    }
};

TRACEFIN_SUITE(FailuresTest)
#include "failures_test.moc"
