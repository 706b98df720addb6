#pragma once

#include <QIcon>

#include <functional>

class QToolButton;

namespace tracefin {

enum class Icon : uint8_t {
    Back,
    Forward,
    Fit,
    Search,
    Note,
    Export,
    Compact,
    Pin,
    Maximise,
    Close,
    Up,
    Down,
    More,
    Star
};

/// A line drawing in the text colour of whichever theme is current.
QIcon iconOf(Icon icon);
/// A small flat button. `name` is its tooltip too.
QToolButton* iconButton(Icon icon, const QString& name, const std::function<void()>& action = {});

} // namespace tracefin
