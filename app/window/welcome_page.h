#pragma once

#include <QWidget>

class QLabel;

namespace tracefin {

/// What the window shows while nothing is open.
class WelcomePage : public QWidget {
    Q_OBJECT

public:
    explicit WelcomePage(QWidget* parent = nullptr);

Q_SIGNALS:
    void browseWanted();
    void fileWanted(const QString& path);

protected:
    void showEvent(QShowEvent* event) override;

private:
    QLabel* m_recent;
};

} // namespace tracefin
