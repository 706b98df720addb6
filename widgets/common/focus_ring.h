#pragma once

class QWidget;

namespace tracefin {

/// From now on, draws a line around whichever list, table or canvas of the window has the keyboard's focus.
void showFocusIn(QWidget& window);

} // namespace tracefin
