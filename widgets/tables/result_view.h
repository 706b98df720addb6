#pragma once

#include "widgets/common/searchable.h"
#include "widgets/tables/row_model.h"

#include <QTableView>

class QLineEdit;

namespace tracefin {

/// Rows that were computed all at once: dense, striped, chosen by a click or Enter, and searched with Ctrl+F.
class ResultView : public QTableView, public Searchable {
    Q_OBJECT

public:
    using GoTo = std::function<void(size_t trace, const Place&)>;

    /// With `goTo`, choosing a row that has a place goes there.
    explicit ResultView(const QString& name, const GoTo& goTo = {});

    const std::vector<RowModel::Entry>& entries() const { return m_rows->entries(); }
    const RowModel::Entry& entryAt(const QModelIndex& index) const
    {
        return entries()[static_cast<size_t>(index.row())];
    }
    void present(std::vector<Column> columns, std::vector<RowModel::Entry> entries);
    /// The same rows, as a later snapshot has them. The current row, the scrolling and the columns stay.
    void presentNewer(std::vector<RowModel::Entry> entries, bool areSummaries);
    void carry(const ThreadMap& map) { m_rows->carry(map); }
    /// Those in which no row has anything to say.
    void hideBlankColumns();

    void startSearch() override;
    bool endSearch() override;
    /// Whether any cell has the search's text, as it is shown. It may be used on any thread.
    std::function<bool(const TableRow&)> searchTest(const std::vector<Column>& columns) const;

Q_SIGNALS:
    void chosen(const QModelIndex& index, bool byKey);
    /// For an owner that has more rows than it shows.
    void searchChanged();

protected:
    void keyPressEvent(QKeyEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void focusInEvent(QFocusEvent* event) override;

private:
    void hideMisses();
    void selectFirst();

    RowModel* m_rows = new RowModel(this);
    /// It floats over the rows.
    QLineEdit* m_search;
    bool m_hasHiddenRows = false;
    int m_nextMeasured = 0;
};

} // namespace tracefin
