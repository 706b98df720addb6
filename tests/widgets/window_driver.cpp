#include "tests/widgets/window_driver.h"

#include "model/open/extensions.h"
#include "plugins/plugins.h"
#include "widgets/inspector/inspector.h"
#include "widgets/timeline/timeline.h"

#include <QAbstractButton>
#include <QApplication>
#include <QLineEdit>
#include <QMenu>
#include <QTabBar>
#include <QTabWidget>
#include <QTableView>
#include <QTimer>

namespace tracefin::testing {
namespace {

QWidget* keyTarget(QWidget& window)
{
    QWidget* top = QApplication::activeModalWidget() ? QApplication::activeModalWidget() : &window;
    return QApplication::activePopupWidget() ? QApplication::activePopupWidget()
           : top->focusWidget()              ? top->focusWidget()
                                             : top;
}

void activate(QWidget& window)
{
    if (!QApplication::activeModalWidget() && !QApplication::activePopupWidget() &&
        !window.isActiveWindow()) {
        window.activateWindow();
        QVERIFY(QTest::qWaitForWindowActive(&window));
    }
}

} // namespace

WindowDriver::WindowDriver(const std::vector<std::string>& paths)
    : window(
          (MainWindow::prepareApplication(), withExtensions(builtInPlugins(), {}, [](const std::string&) {})))
{
    window.opener().forgetViews();
    window.resize(1280, 720);
    window.show();
    activate(window);
    if (!paths.empty())
        open(paths);
}

void WindowDriver::open(const std::vector<std::string>& paths, bool appends)
{
    window.opener().open({.paths = paths, .appends = appends});
    settle();
}

void WindowDriver::settle()
{
    constexpr int kPatienceMs = 120'000;
    QApplication::processEvents();
    QVERIFY(QTest::qWaitFor([] { return Background::busyOnes().empty(); }, kPatienceMs));
    QApplication::processEvents();
}

void WindowDriver::press(const QString& keys)
{
    activate(window);
    const QKeyCombination key = QKeySequence(keys)[0];
    QTest::keyClick(keyTarget(window), key.key(), key.keyboardModifiers());
    settle();
}

void WindowDriver::type(const QString& text)
{
    for (const QChar letter : text)
        QTest::keyClicks(keyTarget(window), letter);
    settle();
}

void WindowDriver::filter(const QString& text)
{
    press("Ctrl+L");
    type(text);
    press("Return");
}

void WindowDriver::click(QWidget& widget, QPoint point, Qt::KeyboardModifiers modifiers)
{
    QTest::mouseClick(&widget, Qt::LeftButton, modifiers, point);
    settle();
}

void WindowDriver::push(const QString& name)
{
    auto& button = find<QAbstractButton>(name);
    click(button, {8, button.height() / 2});
    settle();
}

void WindowDriver::drag(QWidget& widget, QPoint from, QPoint to, Qt::MouseButton button)
{
    QTest::mousePress(&widget, button, {}, from);
    for (const QPoint point : {(from + to) / 2, to}) {
        QMouseEvent move(QEvent::MouseMove, point, widget.mapToGlobal(point), Qt::NoButton, button, {});
        QApplication::sendEvent(&widget, &move);
    }
    QTest::mouseRelease(&widget, button, {}, to);
    settle();
}

void WindowDriver::wheel(QWidget& widget, QPoint point, int notches, Qt::KeyboardModifiers modifiers)
{
    QWheelEvent turn(point, widget.mapToGlobal(point), {}, {0, 120 * notches}, Qt::NoButton, modifiers,
                     Qt::NoScrollPhase, false);
    QApplication::sendEvent(&widget, &turn);
    settle();
}

void WindowDriver::choose(QWidget& widget, QPoint point, const QString& entry)
{
    QContextMenuEvent request(QContextMenuEvent::Mouse, point, widget.mapToGlobal(point));
    QApplication::sendEvent(&widget, &request);
    auto* menu = qobject_cast<QMenu*>(QApplication::activePopupWidget());
    QVERIFY(menu);
    const auto actions = menu->actions();
    const auto found = std::ranges::find_if(
        actions, [&](const QAction* action) { return action->iconText().startsWith(entry); });
    QVERIFY2(found != actions.end(), qPrintable(entry));
    // Qt 6.8 closes a menu at a click unless the pointer has travelled since it opened.
    const QPoint target = menu->actionGeometry(*found).center();
    for (int step = 8; step >= 0; --step) {
        const QPoint passed = target - QPoint(step, 0);
        QMouseEvent move(QEvent::MouseMove, passed, menu->mapToGlobal(passed), Qt::NoButton, {}, {});
        QApplication::sendEvent(menu, &move);
    }
    click(*menu, target);
}

void WindowDriver::command(const QString& name)
{
    press("Ctrl+K");
    type(name);
    press("Return");
    settle();
}

bool WindowDriver::showTab(const QString& title)
{
    auto& tabs = find<QTabWidget>("Tables");
    for (int index = 0; index < tabs.count(); ++index) {
        if (tabs.tabText(index) == title) {
            QTabBar& bar = *tabs.tabBar();
            bar.rect().contains(bar.tabRect(index)) ? click(bar, bar.tabRect(index).center())
                                                    : tabs.setCurrentIndex(index);
            settle();
        }
    }
    return tabs.tabText(tabs.currentIndex()) == title;
}

QPoint WindowDriver::at(const LaneKey& lane, Timestamp time)
{
    const TimelineLayout& layout = find<Timeline>().laneLayout();
    const LaneBox* box = layout.boxOf(lane);
    if (!box)
        throw std::runtime_error("the lane " + lane.id + " is not shown");
    return {static_cast<int>(layout.x(time)), box->rect.top() + std::min(8, box->rect.height() / 2)};
}

void WindowDriver::clickCell(QTableView& view, const QString& key, const QString& title)
{
    const QAbstractItemModel& rows = *view.model();
    int wanted = 0;
    while (wanted < rows.columnCount() && rows.headerData(wanted, Qt::Horizontal) != title)
        ++wanted;
    for (int cell = 0; cell < rows.rowCount() * rows.columnCount(); ++cell) {
        if (rows.index(cell / rows.columnCount(), cell % rows.columnCount()).data() != key)
            continue;
        const QModelIndex index = rows.index(cell / rows.columnCount(), wanted);
        QVERIFY2(index.isValid(), qPrintable(title));
        view.scrollTo(index);
        return click(*view.viewport(), view.visualRect(index).center());
    }
    QFAIL(qPrintable("no row has " + key));
}

std::string WindowDriver::inspected()
{
    return find<Inspector>().text().toStdString();
}

QStringList WindowDriver::laneTitles()
{
    QStringList titles;
    for (const ShownLane& shown : session().lanes()) {
        if (!shown.isChild)
            titles << QString::fromStdString(shown.lane.title);
    }
    return titles;
}

void WindowDriver::keepPicture(const QString& name)
{
    if (const QString folder = qEnvironmentVariable("TRACEFIN_PICTURES"); !folder.isEmpty()) {
        // The status bar notices only after a moment that nothing runs.
        QTest::qWait(500);
        QVERIFY(window.grab().save(folder + '/' + name + ".png"));
    }
}

void WindowDriver::answerNextDialog(const QString& text)
{
    auto* timer = new QTimer(&window);
    QObject::connect(timer, &QTimer::timeout, [timer, text] {
        QWidget* dialog = QApplication::activeModalWidget();
        auto* edit =
            dialog && dialog->windowTitle() != "Commands" ? dialog->findChild<QLineEdit*>() : nullptr;
        if (!edit)
            return;
        timer->stop();
        edit->setText(text);
        QTest::keyClick(edit, Qt::Key_Return);
    });
    timer->start(5);
}

} // namespace tracefin::testing
