#pragma once

#include <QWidget>

class QLabel;
class QToolButton;

namespace tracefin {

class LiveView;

/// Says how a live trace is doing, and has the buttons for it. It is hidden while there is none.
class LiveBar : public QWidget {
    Q_OBJECT

public:
    /// It names and enables the actions too.
    LiveBar(const LiveView& view, QAction& pause, QAction& stop, QAction& save);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    void refresh();

    const LiveView& m_view;
    QAction& m_pause;
    QAction& m_stop;
    QAction& m_save;
    QLabel* m_state;
    QLabel* m_details;
};

} // namespace tracefin
