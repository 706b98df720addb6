// The table of SPI transfers, under a search by bytes.

#include "model/query/byte_pattern.h"
#include "widgets/common/theme.h"
#include "widgets/panel.h"
#include "widgets/tables/table_panel.h"

#include <QBoxLayout>
#include <QLabel>
#include <QLineEdit>

namespace tracefin {
namespace {

constexpr const char* kTable = "spi";

const Document* firstWithTransfers(const Session& session)
{
    const auto documents = session.documents();
    const auto found =
        std::ranges::find_if(documents, [](const Document* each) { return each->table(kTable).has_value(); });
    return found == documents.end() ? nullptr : *found;
}

QWidget* createTab(Session& session)
{
    const auto tables = tablesOf(firstWithTransfers(session)->plugins());
    const TableInfo& info = *std::ranges::find(tables, kTable, &TableInfo::name);
    auto* table = new TablePanel(session, info);
    auto* search = new QLineEdit;
    search->setAccessibleName(TablePanel::tr("Find bytes"));
    search->setPlaceholderText(TablePanel::tr("Find bytes:  9f ?? 25    tx: ^02 * ff    \"text\""));
    search->setFont(fixedFont());
    search->setClearButtonEnabled(true);
    auto* problem = new QLabel;
    problem->setAccessibleName(TablePanel::tr("Problem with the bytes"));

    QObject::connect(
        search, &QLineEdit::textChanged, table, [=, &session, columns = info.columns](const QString& text) {
            const auto pattern = parseBytePattern(text.toStdString());
            problem->setText(pattern ? QString() : escaped(pattern.error().message));
            if (pattern && !session.isEmpty())
                table->setRowTest(text.isEmpty()
                                      ? RowTest()
                                      : *bindToColumns(*pattern, columns, *session.documents().front()));
        });

    auto* bar = new QHBoxLayout;
    bar->setContentsMargins(3, 3, 3, 3);
    bar->setSpacing(8);
    bar->addWidget(search, 1);
    bar->addWidget(problem, 1);
    auto* tab = new QWidget;
    auto* layout = new QVBoxLayout(tab);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(bar);
    layout->addWidget(table, 1);
    return tab;
}

} // namespace

PanelType spiPanel()
{
    return {.title = TablePanel::tr("SPI"),
            .order = 19,
            .isRelevant = [](const Session& session) { return firstWithTransfers(session) != nullptr; },
            .create = createTab,
            .replacesTable = kTable,
            .leadingPercent = [](const Session&) { return 45; }};
}

} // namespace tracefin
