#pragma once

#include <QTreeWidget>

namespace tracefin {

class Session;

/// What to look at first. One click goes there, and a finding unfolds into its occurrences.
class FindingsList : public QTreeWidget {
    Q_OBJECT

public:
    explicit FindingsList(Session& session, QWidget* parent = nullptr);

    QSize sizeHint() const override { return {160, 280}; }

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    void refill();
    void addOccurrences(QTreeWidgetItem* item);
    void follow();
    void goTo(const QModelIndex& index);

    Session& m_session;
};

} // namespace tracefin
