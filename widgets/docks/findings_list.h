#pragma once

#include <QListWidget>

namespace tracefin {

class Session;

/// What to look at first. One click goes there.
class FindingsList : public QListWidget {
    Q_OBJECT

public:
    explicit FindingsList(Session& session, QWidget* parent = nullptr);

    QSize sizeHint() const override { return {215, 280}; }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    void refresh();

    Session& m_session;
};

} // namespace tracefin
