#pragma once

#include <QWidget>

#include <utility>

namespace tracefin {

/// A panel that computes nothing while it is hidden, and catches up when it is shown.
class LazyPanel : public QWidget {
protected:
    explicit LazyPanel(QWidget* parent = nullptr) : QWidget(parent) {}

    virtual void refresh() = 0;

    void refreshWhenVisible()
    {
        m_isStale = !isVisible();
        if (!m_isStale)
            refresh();
    }

    void showEvent(QShowEvent* /*event*/) override
    {
        if (std::exchange(m_isStale, false))
            refresh();
    }

private:
    bool m_isStale = true;
};

} // namespace tracefin
