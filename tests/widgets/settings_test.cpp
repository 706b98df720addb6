// The settings that release 1 wrote.

#include "tests/widgets/window_driver.h"
#include "widgets/common/files.h"
#include "widgets/common/theme.h"

#include <QDockWidget>
#include <QMenu>
#include <QToolButton>

#include <filesystem>

using namespace tracefin;
using namespace tracefin::testing;

class SettingsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void thoseOfRelease1AllComeBack()
    {
        const std::string path = Settings().fileName().toStdString();
        std::filesystem::copy_file(dataFile("release-1/settings.ini"), path,
                                   std::filesystem::copy_options::overwrite_existing);
        WindowDriver ui;
        ui.window.restoreLayout();
        ui.open({dataFile("dat/small.dat")});
        QVERIFY(Theme::current().base.lightness() < 128);
        QCOMPARE(Opener::recentFiles(), QStringList{"/traces/views/version-1.json"});
        QVERIFY(ui.window.findChild<QDockWidget*>("findings")->isVisible());
        QVERIFY(!ui.window.findChild<QDockWidget*>("tracks")->isVisible());

        const auto firstEntry = [&](const QString& button) {
            const auto buttons = ui.window.findChildren<QToolButton*>();
            QMenu* menu = (*std::ranges::find(buttons, button, &QToolButton::accessibleName))->menu();
            Q_EMIT menu->aboutToShow();
            return menu->actions().front();
        };
        firstEntry("Saved filters")->trigger();
        QCOMPARE(ui.session().workspace().arrangement.filter, "task:15 -cpu:2");
        QVERIFY(ui.showTab("SQL"));
        QCOMPARE(firstEntry("History")->text(), "select 42");
    }

    void cleanupTestCase() { Settings().clear(); }
};

TRACEFIN_SUITE(SettingsTest)
#include "settings_test.moc"
