#pragma once

#include "widgets/common/searchable.h"

#include <QLabel>
#include <QStatusBar>
#include <QTimer>

#include <functional>

class QLineEdit;
class QProgressBar;
class QPushButton;
class QToolButton;

namespace tracefin {

class Session;

/// Finds text, or a filter's matches, among the rows.
class SearchBar : public QWidget, public Searchable {
    Q_OBJECT

public:
    explicit SearchBar(Session& session, QWidget* parent = nullptr);

    void startSearch() override;
    bool endSearch() override;

private:
    void go(int direction);
    void refresh();

    Session& m_session;
    QLineEdit* m_edit;
    QLabel* m_count;
    /// Enter came before the first hit.
    int m_pendingStep = 0;
};

/// A message above the timeline, perhaps with one thing to do about it. It never blocks.
class NoticeBar : public QWidget {
    Q_OBJECT

public:
    explicit NoticeBar(QWidget* parent = nullptr);

    void post(const QString& message, const QString& offer = {}, std::function<void()> accept = {});
    /// In another colour than a warning, and only for a while.
    void postSuccess(const QString& message);
    QString message() const { return isHidden() ? QString() : m_text->text(); }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QLabel* m_text;
    QPushButton* m_offer;
    std::function<void()> m_accept;
    /// It runs while a success is shown.
    QTimer m_expiry;
};

/// What the trace is, the legend, and the progress of whatever takes long, with a way to cancel it.
class StatusBar : public QStatusBar {
    Q_OBJECT

public:
    explicit StatusBar(Session& session, QWidget* parent = nullptr);

    /// Everything that is known of the traces, and their warnings.
    void showAbout();

private:
    void refresh();
    void poll();

    Session& m_session;
    QLabel* m_summary;
    QToolButton* m_warnings;
    QWidget* m_legend;
    QLabel* m_activity;
    QProgressBar* m_progress;
    QToolButton* m_cancel;
    int m_busyPolls = 0;
};

} // namespace tracefin
