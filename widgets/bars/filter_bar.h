#pragma once

#include <QWidget>

class QHBoxLayout;
class QLabel;
class QMenu;
class QToolButton;

namespace tracefin {

class FilterEdit;
class Session;

/// The active filter as chips, a line to add to it, the number of matches, and the distance from A to B.
class FilterBar : public QWidget {
    Q_OBJECT

public:
    explicit FilterBar(Session& session, QWidget* parent = nullptr);

    void startTyping();
    /// The filters that the user has named, with entries to keep and to forget one.
    QMenu* namedFilters() const { return m_named; }

protected:
    void changeEvent(QEvent* event) override;

private:
    void commit();
    void editLastChip();
    void refreshChips();
    void addChip(const QString& text, const std::function<void()>& remove);
    void refreshCount();
    void refreshMarkers();
    void refreshError();
    void fillNamedFilters();
    QStringList vocabulary() const;

    Session& m_session;
    QHBoxLayout* m_chips;
    FilterEdit* m_edit;
    QToolButton* m_onlyThese;
    QLabel* m_error;
    QLabel* m_count;
    QLabel* m_markers;
    QMenu* m_named;
};

} // namespace tracefin
