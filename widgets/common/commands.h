#pragma once

class QMenuBar;

namespace tracefin {

/// Runs any action of the menus by typing part of its name.
void showCommandPalette(QMenuBar& menus);
/// Every key of the menus, and what the mouse does.
void showKeySheet(QMenuBar& menus);

} // namespace tracefin
