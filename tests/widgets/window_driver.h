#pragma once

#include "app/window/main_window.h"
#include "tests/support/testing.h"

class QMenu;
class QTableView;

namespace tracefin::testing {

/// The example's worst delay, from its ground truth.
constexpr TimeRange kWorst{timestamp(4'345'763'755), timestamp(4'365'785'849)};

/// A real main window at 1280×720, worked with mouse and keys as a user would.
class WindowDriver {
public:
    /// Opens the files, if any, and waits for them.
    explicit WindowDriver(const std::vector<std::string>& paths = {});

    MainWindow window;
    Session& session() { return window.session(); }

    void open(const std::vector<std::string>& paths, bool appends = false);
    /// Waits until nothing runs in the background.
    static void settle();

    /// The first of its class, or the one with that accessible name. Throws if there is none.
    template <typename Widget>
    Widget& find(const QString& name = {})
    {
        for (Widget* widget : window.findChildren<Widget*>()) {
            if (name.isEmpty() || (widget->accessibleName() == name && !widget->isHidden()))
                return *widget;
        }
        throw std::runtime_error("no widget named " + name.toStdString());
    }

    /// A key or a shortcut, such as "Ctrl+L", to whatever has the focus.
    void press(const QString& keys);
    void type(const QString& text);
    /// Types into the filter bar, and presses Return.
    void filter(const QString& text);
    static void click(QWidget& widget, QPoint point, Qt::KeyboardModifiers modifiers = {});
    /// Clicks the button or the check box of that accessible name.
    void push(const QString& name);
    static void drag(QWidget& widget, QPoint from, QPoint to, Qt::MouseButton button = Qt::LeftButton);
    static void wheel(QWidget& widget, QPoint point, int notches, Qt::KeyboardModifiers modifiers = {});
    /// Right-clicks, then clicks the entry whose text starts so.
    static void choose(QWidget& widget, QPoint point, const QString& entry);
    /// Triggers the entry of the menu bar whose text starts so, through the command palette.
    void command(const QString& name);
    /// Clicks the tab. Returns false if there is none.
    bool showTab(const QString& title);
    /// A point in a lane, at a time of the timeline.
    QPoint at(const LaneKey& lane, Timestamp time);
    /// Clicks the cell in the column of that title, in the first row that has `key` in any cell.
    static void clickCell(QTableView& view, const QString& key, const QString& title);
    /// What the inspector says.
    std::string inspected();
    /// The titles of the lanes, from the top, without children.
    QStringList laneTitles();
    /// For the manual: saves the window as NAME.png in the folder $TRACEFIN_PICTURES, if that is set.
    void keepPicture(const QString& name);
    /// Types into the next dialog that blocks, and presses Enter.
    void answerNextDialog(const QString& text);
};

} // namespace tracefin::testing
