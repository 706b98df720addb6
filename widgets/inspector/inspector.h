#pragma once

#include "widgets/inspector/page.h"

#include <QWidget>

class QLabel;
class QTextBrowser;
class QToolButton;

namespace tracefin {

/// Tells of whatever is selected: the answer as a card, and the details. With nothing selected it sums the
/// trace up.
class Inspector : public QWidget {
    Q_OBJECT

public:
    explicit Inspector(Session& session, QWidget* parent = nullptr);

    QTextBrowser& browser() const { return *m_browser; }
    /// As it would be copied.
    QString text() const;
    QSize sizeHint() const override { return {240, 280}; }

Q_SIGNALS:
    void copyWanted();
    void exportWanted();

protected:
    void changeEvent(QEvent* event) override;

private:
    QWidget* makeStepper();
    void sumUp();
    void refresh();
    void showFieldMenu(const std::string& field, const QPoint& point);

    Session& m_session;
    QTextBrowser* m_browser;
    QLabel* m_position;
    std::array<QToolButton*, 2> m_steps{};
    QWidget* m_stepper;
    std::optional<Place> m_answered;
    std::vector<std::function<void()>> m_actions;
    std::map<QString, std::string> m_fields;
    Overview m_overview;
    Background m_summing;
};

} // namespace tracefin
