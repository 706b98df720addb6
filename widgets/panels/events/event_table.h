#pragma once

#include "widgets/session/session.h"

#include <QAbstractScrollArea>

class QHeaderView;
class QStandardItemModel;

namespace tracefin {

/// The events as rows. It holds only those on screen, so their number does not matter; QTableView overflows
/// near 100 million.
class EventTable : public QAbstractScrollArea {
    Q_OBJECT

public:
    explicit EventTable(Session& session, QWidget* parent = nullptr);

    struct Line {
        EventRef event;
        QStringList cells;
        /// For where the Info column is too narrow; may be empty.
        QString briefInfo;
    };
    const std::vector<Line>& lines() const { return m_lines; }
    QRect cellRect(size_t line, int column) const;

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void scrollContentsBy(int dx, int dy) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    int rowHeight() const { return fontMetrics().height() + 3; }
    int64_t pageRows() const { return std::max(viewport()->height() / rowHeight(), 1); }
    /// How many rows one step of the scroll bar stands for, since that counts in an int.
    int64_t rowsPerStep() const { return m_session.rows().events().size() / (1 << 30) + 1; }

    static QString titleOf(const std::string& column, TimeMode mode);
    void syncColumns();
    void fitColumns(bool onlyWidensNumbers);
    void placeHeader();
    void followRows();
    void followFocus();
    void scrollTo(int64_t top);
    void fetch();
    void paintLine(QPainter& painter, size_t index) const;
    void select(int64_t row, bool extends);

    void showColumnMenu(const QPoint& point);
    void copyRows(bool asCsv);
    void exportRows();

    Session& m_session;
    QStandardItemModel* m_titles;
    QHeaderView* m_header;
    std::vector<std::string> m_columns;
    int64_t m_top = 0;
    /// Where the user has scrolled to, which outlasts changes of the filter.
    Timestamp m_anchor = kMinTime;
    std::vector<Line> m_lines;
    int m_wheelRest = 0;
    bool m_isScrolling = false;
    Background m_copying;
};

} // namespace tracefin
