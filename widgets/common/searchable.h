#pragma once

#include <QWidget>

namespace tracefin {

/// A widget with a search of its own, which Ctrl+F and Esc work while the keyboard's focus is in it.
class Searchable {
public:
    virtual ~Searchable() = default;

    virtual void startSearch() = 0;
    /// Returns whether there was one to end.
    virtual bool endSearch() = 0;

    /// `widget` itself or its nearest ancestor; null if there is none.
    static Searchable* around(QWidget* widget)
    {
        while (widget && !dynamic_cast<Searchable*>(widget))
            widget = widget->parentWidget();
        return dynamic_cast<Searchable*>(widget);
    }
};

} // namespace tracefin
