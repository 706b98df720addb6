// Files that change, work that is cut short, and a user who clicks at random.

#include "tests/support/dat_builder.h"
#include "tests/support/documents.h"
#include "tests/support/uftrace_files.h"
#include "tests/widgets/window_driver.h"
#include "widgets/bars/bars.h"

#include <QAbstractButton>
#include <QApplication>
#include <QClipboard>
#include <QContextMenuEvent>
#include <QDialog>
#include <QDialogButtonBox>
#include <QDoubleSpinBox>
#include <QLineEdit>
#include <QMenu>
#include <QMenuBar>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QRadioButton>
#include <QTabWidget>
#include <QTimer>

#include <filesystem>
#include <random>

using namespace tracefin;
using namespace tracefin::testing;
namespace fs = std::filesystem;

namespace {

const std::string& example()
{
    static const std::string path = sourceFile("resources/example.dat");
    return path;
}

/// Unlike the driver's own ways, these do not wait for the work that they start.
void trigger(WindowDriver& ui, const QString& text)
{
    for (QAction* action : ui.window.findChildren<QAction*>()) {
        if (action->iconText().startsWith(text))
            return action->trigger();
    }
}

void recompute(WindowDriver& ui, const QString& tab)
{
    QVERIFY(ui.showTab(tab));
    ui.session().edit([](Workspace& workspace) { workspace.selectedRange = workspace.range(); });
}

struct LongWork {
    std::string trace;
    std::function<void(WindowDriver&)> start;
};

std::map<std::string, LongWork> longWork()
{
    return {{"load", {example(), [](WindowDriver& ui) { ui.window.opener().open({{example()}}); }}},
            {"filter", {example(), [](WindowDriver& ui) { QVERIFY(ui.session().setFilter("text:hog")); }}},
            {"search", {example(), [](WindowDriver& ui) { ui.session().search("no such text"); }}},
            {"table", {example(), [](WindowDriver& ui) { recompute(ui, "Latency"); }}},
            {"flame graph",
             {uftraceSample("recursion-deep.data"), [](WindowDriver& ui) { recompute(ui, "Flame graph"); }}},
            {"SQL",
             {example(),
              [](WindowDriver& ui) {
                  QVERIFY(ui.showTab("SQL"));
                  auto& query = ui.find<QPlainTextEdit>("Query");
                  query.setPlainText("with recursive n(x) as (select 1 union all select x + 1 from n) "
                                     "select count(*) from n, sched_switch");
                  QTest::keyClick(&query, Qt::Key_Return, Qt::ControlModifier);
              }}},
            {"export", {example(), [](WindowDriver& ui) {
                            ui.answerNextDialog(QString::fromStdString(scratchFile("exports/all.dat")));
                            trigger(ui, "Selection as a Trace");
                        }}}};
}

/// Clicks, drags and types anywhere but in the menu bar, from where it could record or quit.
class Monkey {
public:
    Monkey(WindowDriver& ui, unsigned seed) : m_ui(ui), m_random(seed)
    {
        QObject::connect(&m_dismisser, &QTimer::timeout, dismissDialog);
        m_dismisser.start(20);
    }

    void act()
    {
        const QPoint point(below(m_ui.window.width()), below(m_ui.window.height()));
        QWidget* widget = m_ui.window.childAt(point);
        if (!widget || qobject_cast<QMenuBar*>(widget))
            return;
        const QPoint local = widget->mapFrom(&m_ui.window, point);
        auto& tabs = m_ui.find<QTabWidget>("Tables");
        switch (below(10)) {
        case 0:
            QTest::mouseDClick(widget, Qt::LeftButton, {}, local);
            break;
        case 1:
            drag(*widget, local, local + QPoint(below(200) - 100, below(80) - 40));
            break;
        case 2:
            chooseFromMenu(*widget, local);
            break;
        case 3:
            tabs.setCurrentIndex(below(tabs.count()));
            break;
        case 4:
        case 5:
        case 6:
            QTest::mouseClick(widget, Qt::LeftButton, below(4) ? Qt::NoModifier : Qt::ShiftModifier, local);
            break;
        default:
            pressKey();
        }
        dismissDialog();
    }

private:
    int below(qsizetype limit) { return static_cast<int>(m_random() % static_cast<size_t>(limit)); }

    static void dismissDialog()
    {
        for (QWidget* top : {QApplication::activePopupWidget(), QApplication::activeModalWidget()})
            top ? void(top->close()) : void();
    }

    static void drag(QWidget& widget, QPoint from, QPoint to)
    {
        QTest::mousePress(&widget, Qt::LeftButton, {}, from);
        QMouseEvent move(QEvent::MouseMove, to, widget.mapToGlobal(to), Qt::NoButton, Qt::LeftButton, {});
        // Dragging a dock's title would take the pointer of whoever runs the tests.
        if (!widget.inherits("QDockWidget"))
            QApplication::sendEvent(&widget, &move);
        QTest::mouseRelease(&widget, Qt::LeftButton, {}, to);
    }

    void chooseFromMenu(QWidget& widget, QPoint point)
    {
        const int choice = below(64);
        QContextMenuEvent request(QContextMenuEvent::Mouse, point, widget.mapToGlobal(point));
        QApplication::sendEvent(&widget, &request);
        auto* menu = qobject_cast<QMenu*>(QApplication::activePopupWidget());
        if (!menu || menu->isEmpty())
            return;
        menu->setActiveAction(menu->actions()[choice % menu->actions().size()]);
        QTest::keyClick(menu, Qt::Key_Return);
    }

    void pressKey()
    {
        static const QStringList keys =
            QString("W W W S A D Z 0 N N K , . R M Esc Tab Up Down Return Left Right End Backspace Alt+Left "
                    "Alt+Right Ctrl+Down Ctrl+C Ctrl+F Ctrl+L Ctrl+T Ctrl+Shift+L F3 F5")
                .split(' ');
        const QKeyCombination key = QKeySequence(keys[below(keys.size())])[0];
        m_ui.window.activateWindow();
        QWidget* focus = m_ui.window.focusWidget();
        QTest::keyClick(focus && !qobject_cast<QMenuBar*>(focus) ? focus : &m_ui.window, key.key(),
                        key.keyboardModifiers());
    }

    WindowDriver& m_ui;
    std::mt19937 m_random;
    QTimer m_dismisser;
};

} // namespace

class InterruptionsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase() { qputenv("TRACEFIN_RECORDER", "false"); }

    void aChangedFileOffersAReloadThatKeepsTheView()
    {
        const auto lines = [](int count) {
            std::string text;
            for (int line = 0; line < count; ++line)
                text +=
                    QString(
                        " sh-7 [00%1] d..2 %2.000000: sched_waking: comm=a pid=8 prio=120 target_cpu=000\n")
                        .arg(line % 2)
                        .arg(line + 1)
                        .toStdString();
            return text;
        };
        const std::string path = writeScratch("growing.txt", lines(40));
        WindowDriver ui({path});
        QVERIFY(ui.session().setFilter("cpu:1"));
        ui.press("W");
        const Arrangement before = ui.session().workspace().arrangement;
        auto& notice = ui.find<NoticeBar>();
        // Once in place, and then by a rename, as a recorder writes it.
        for (const int count : {60, 80}) {
            count == 60 ? void(writeScratch("growing.txt", lines(count)))
                        : fs::rename(writeScratch("draft", lines(count)), path);
            QTRY_VERIFY_WITH_TIMEOUT(notice.isVisible() && notice.message().contains("has changed"), 120'000);
            const auto buttons = notice.findChildren<QAbstractButton*>();
            const auto reload = std::ranges::find(buttons, QString("Reload"), &QAbstractButton::text);
            QVERIFY(reload != buttons.end());
            ui.click(**reload, {5, 5});
            QCOMPARE(ui.session().rows().events().size(), count / 2);
            QVERIFY(ui.session().workspace().arrangement == before);
        }
    }

    void aTraceThatDoesNotFitOffersAPart()
    {
        const std::string path = writeScratch("large.dat", DatBuilder::steady().build());
        WindowDriver ui;
        qputenv("TRACEFIN_MEMORY", "102");
        const auto restore = qScopeGuard([] { qunsetenv("TRACEFIN_MEMORY"); });
        ui.open({path});
        QVERIFY(ui.session().isEmpty());
        auto* dialog = ui.window.findChild<QDialog*>();
        QVERIFY(dialog && dialog->isVisible());
        auto* buttons = dialog->findChild<QDialogButtonBox*>();
        auto& to = ui.find<QDoubleSpinBox>("To");
        QVERIFY(!to.isEnabled());
        WindowDriver::click(*dialog->findChildren<QRadioButton*>().at(1), {5, 8});
        QVERIFY(buttons->button(QDialogButtonBox::Open)->isEnabled());
        to.selectAll();
        QTest::keyClicks(&to, "99");
        QVERIFY(!buttons->button(QDialogButtonBox::Open)->isEnabled());
        QTest::keyClicks(&ui.find<QLineEdit>("CPUs"), "2");
        WindowDriver::click(*buttons->button(QDialogButtonBox::Open), {5, 5});
        WindowDriver::settle();
        QCOMPARE(ui.session().documents().at(0)->trace().busyCpuCount(), 1);
        VERIFY_CONTAINS(ui.find<NoticeBar>().message().toStdString(), "Only a part is loaded");
    }

    void aTraceThatDoesNotFitOpensWholeAndThenAtOnce()
    {
        const std::string path = writeScratch("whole.dat", DatBuilder::steady().build());
        WindowDriver ui;
        qputenv("TRACEFIN_MEMORY", "102");
        const auto restore = qScopeGuard([] { qunsetenv("TRACEFIN_MEMORY"); });
        ui.open({path});
        // The index of a file that is this new would not be trusted.
        QTest::qWait(30);
        auto* dialog = ui.window.findChild<QDialog*>();
        QVERIFY(dialog && dialog->isVisible());
        QTest::keyClick(dialog, Qt::Key_Return);
        WindowDriver::settle();
        QCOMPARE(ui.session().documents().at(0)->trace().eventCount(), 300'000);
        VERIFY_CONTAINS(ui.find<NoticeBar>().message().toStdString(), "Wrote the index of whole.dat");

        ui.open({path});
        QVERIFY(ui.session().documents().at(0)->isCached());
        ui.session().usesCache = false;
        qunsetenv("TRACEFIN_MEMORY");
        ui.open({path});
        QVERIFY(!ui.session().documents().at(0)->isCached());
    }

    void aFileThatShrinksOrVanishesDoesNoHarm()
    {
        const std::string path = writeScratch("shrinking.dat", readFile(example()));
        WindowDriver ui({path});
        fs::resize_file(path, 100);
        ui.press("N");
        QVERIFY(ui.session().explanation().has_value());
        ui.session().search("hog");
        fs::remove(path);
        ui.press("F5");
        QVERIFY(!ui.window.grab().isNull());
        QCOMPARE(ui.session().documents().front()->trace().eventCount(), 38'101);
    }

    void anotherFileOpensDuringLongWork()
    {
        fs::create_directory(scratchFile("exports"));
        for (const auto& [name, work] : longWork()) {
            WindowDriver ui({work.trace});
            work.start(ui);
            QVERIFY2(!Background::busyOnes().empty(), name.c_str());
            ui.open({dataFile("dat/small.dat")});
            QCOMPARE(ui.session().rows().events().size(), 5871);
        }
        QCOMPARE(openDocument(scratchFile("exports/all.dat"))->trace().eventCount(), 38'101);
    }

    void theWindowClosesDuringLongWork()
    {
        fs::remove_all(scratchFile("exports"));
        fs::create_directory(scratchFile("exports"));
        for (const auto& [name, work] : longWork()) {
            auto ui = std::make_unique<WindowDriver>(std::vector{work.trace});
            work.start(*ui);
            QVERIFY2(!Background::busyOnes().empty(), name.c_str());
            // During an export it asks first.
            QTimer::singleShot(0, &ui->window, [] {
                if (auto* question = qobject_cast<QMessageBox*>(QApplication::activeModalWidget())) {
                    const auto buttons = question->buttons();
                    QTest::mouseClick(*std::ranges::find(buttons, "Quit Without It", &QAbstractButton::text),
                                      Qt::LeftButton);
                }
            });
            ui->window.close();
            ui.reset();
            Background::drain();
            QApplication::processEvents();
        }
        // An export is whole, or has left nothing.
        for (const auto& file : fs::directory_iterator(scratchFile("exports")))
            QCOMPARE(openDocument(file.path())->trace().eventCount(), 38'101);
    }

    void copyingFromAnEmptyTableDoesNothing()
    {
        WindowDriver ui({dataFile("dat/small.dat")});
        QVERIFY(ui.showTab("Compare"));
        QApplication::clipboard()->setText("kept");
        QTest::keyClick(&ui.find<QWidget>("Changes"), Qt::Key_C, Qt::ControlModifier);
        QCOMPARE(QApplication::clipboard()->text(), "kept");
    }

    // With $TRACEFIN_SEED it goes on for longer, and does not wait for background work between steps.
    void survivesRandomInput()
    {
        const int seed = qEnvironmentVariableIntValue("TRACEFIN_SEED");
        for (const std::string& path : {dataFile("dat/lost.dat"), dataFile("dat/inversion.dat"),
                                        dataFile("dat/no-events.dat"), dataFile("dat/instances.v6.dat"),
                                        dataFile("spi/sabrelite-spi.dat"), dataFile("text/funcgraph.txt.zst"),
                                        dataFile("perfetto/sample.json"), uftraceSample("threads.data")}) {
            WindowDriver ui({path});
            QVERIFY2(!ui.session().isEmpty(), path.c_str());
            Monkey monkey(ui, static_cast<unsigned>(seed) +
                                  static_cast<unsigned>(fs::path(path).filename().string().size()));
            for (int step = 0; step < (seed ? 400 : 60); ++step) {
                monkey.act();
                seed ? QApplication::processEvents() : WindowDriver::settle();
                QVERIFY(!ui.session().zoom().empty());
            }
        }
    }
};

TRACEFIN_SUITE(InterruptionsTest)
#include "interruptions_test.moc"
