#pragma once

#include "model/results/lane.h"
#include "model/store/threads.h"

#include <QColor>
#include <QFont>

namespace tracefin {

/// Every colour that Tracefin draws with. Warm hues mean waiting or trouble, and nothing else.
/// For colour-blind readers, tasks differ in lightness too, and states in pattern.
struct Theme {
    enum class Choice : uint8_t { Desktop, Light, Dark };

    QColor window;
    QColor base;
    QColor stripe;
    QColor grid;
    QColor text;
    QColor faintText;
    QColor accent;
    QColor alarm;
    QColor notice;
    std::array<QColor, 2> markers;
    QColor success;

    QColor colour(Look look) const;
    /// A task's colour comes from its name, so that it is the same in every recording.
    QColor colour(Look look, const ThreadTable& threads) const;
    static QColor colourOfName(std::string_view name);
    static Qt::BrushStyle pattern(Ink ink);
    /// For what the filter leaves out.
    QColor dimmed(const QColor& colour) const;

    static const Theme& current();
    /// Sets the application's palette too, which repaints every widget.
    static void choose(Choice choice);
};

QColor mixed(const QColor& from, const QColor& to, float amount);
/// Black or white, whichever reads better on `background`.
QColor textOn(const QColor& background);
QFont fixedFont();
QFont smallFont();
QFont emboldened(QFont font);

/// Text from a trace, safe to show: control characters are escaped, and bad UTF-8 is replaced.
QString shown(std::string_view text);
/// The same for where Qt would read markup: tooltips, labels and rich text.
QString escaped(std::string_view text);
/// The same for menus, where & marks a key.
QString menuText(std::string_view text);

} // namespace tracefin
