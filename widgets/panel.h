#pragma once

#include <QString>

#include <functional>
#include <string>
#include <vector>

class QMenuBar;
class QWidget;

namespace tracefin {

class Session;

/// A tab below the timeline, or an addition to the menus, or both.
/// Each folder of widgets/panels defines `PanelType <folder>Panel()`; the build finds it.
struct PanelType {
    QString title;
    /// Tabs are in this order. Events is 0, and plugins' tables go by TableInfo::tabOrder.
    int order = 50;
    /// A tab appears only when the trace has something for it. Unset means always.
    std::function<bool(const Session&)> isRelevant;
    /// Called when the tab is first shown. The widget stays for later traces, so it follows the session's
    /// signals.
    std::function<QWidget*(Session&)> create;
    /// The table whose usual tab this one stands in for.
    std::string replacesTable;
    /// Called once. The menus have the object names "file", "export", "view", "go", "record" and "help".
    std::function<void(QMenuBar&, Session&)> install;
    /// For a trace that this tab is the point of: the percentage of the window's height that it should open
    /// with. Otherwise 0. The tab that asks for most comes to the front.
    std::function<int(const Session&)> leadingPercent;
};

std::vector<PanelType> knownPanels();

} // namespace tracefin
