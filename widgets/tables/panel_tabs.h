#pragma once

#include "widgets/panel.h"

#include <QTabWidget>

#include <map>

namespace tracefin {

/// The tabs below the timeline: the known panels, and a table for each plugin that has rows.
class PanelTabs : public QTabWidget {
    Q_OBJECT

public:
    explicit PanelTabs(Session& session, QWidget* parent = nullptr);

    /// The tab that tells most of this trace, and what share of the window it asks for; 0 if there is none.
    int leadingPercent() const { return m_leadingPercent; }
    /// Gives the keyboard's focus to what the tab in front has.
    void focusPage();
    QSize sizeHint() const override { return {800, 230}; }
    QSize minimumSizeHint() const override { return {200, 100}; }

private:
    int indexOfTitle(const QString& title) const;
    void rebuild();
    void fillCurrent();

    Session& m_session;
    std::vector<PanelType> m_shown;
    int m_leadingPercent = 0;
    /// By title. A page is made when its tab first appears, and filled when that is first chosen.
    std::map<QString, QWidget*> m_pages;
};

} // namespace tracefin
