#include "widgets/panels/spi/transfer_panel.h"

#include "model/query/byte_pattern.h"
#include "widgets/common/theme.h"
#include "widgets/tables/table_panel.h"

#include <QBoxLayout>
#include <QLabel>
#include <QLineEdit>

namespace tracefin {
namespace {

const Document* firstWithTransfers(const Session& session, const std::string& name)
{
    const auto documents = session.documents();
    const auto found =
        std::ranges::find_if(documents, [&](const Document* each) { return each->table(name).has_value(); });
    return found == documents.end() ? nullptr : *found;
}

QWidget* createTab(const std::string& name, Session& session)
{
    const auto tables = tablesOf(firstWithTransfers(session, name)->plugins());
    const TableInfo& info = *std::ranges::find(tables, name, &TableInfo::name);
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

PanelType transferPanel(const QString& title, const std::string& table)
{
    return {.title = title,
            .order = 19,
            .isRelevant =
                [table](const Session& session) { return firstWithTransfers(session, table) != nullptr; },
            .create = std::bind_front(createTab, table),
            .replacesTable = table,
            .leadingPercent = [](const Session&) { return 45; }};
}

} // namespace tracefin
