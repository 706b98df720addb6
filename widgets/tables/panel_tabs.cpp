#include "widgets/tables/panel_tabs.h"

#include "widgets/common/theme.h"
#include "widgets/tables/table_panel.h"

#include <QBoxLayout>
#include <QCoreApplication>

namespace tracefin {
namespace {

std::vector<PanelType> panelsFor(const Session& session)
{
    std::vector<PanelType> panels = knownPanels();
    std::set<std::string> covered;
    std::ranges::transform(panels, std::inserter(covered, covered.end()), &PanelType::replacesTable);
    std::erase_if(panels, [&](const PanelType& panel) {
        return !panel.create || (panel.isRelevant && (session.isEmpty() || !panel.isRelevant(session)));
    });
    for (const Document* document : session.documents()) {
        for (const TableInfo& table : tablesOf(document->plugins())) {
            if (!table.title.empty() && document->table(table.name) && covered.insert(table.name).second) {
                panels.push_back(
                    {.title = QCoreApplication::translate("Tables", table.title.c_str()),
                     .order = table.tabOrder,
                     .create = [table](Session& owner) { return new TablePanel(owner, table); }});
            }
        }
    }
    std::ranges::stable_sort(panels, {}, &PanelType::order);
    return panels;
}

} // namespace

PanelTabs::PanelTabs(Session& session, QWidget* parent) : QTabWidget(parent), m_session(session)
{
    setDocumentMode(true);
    setAccessibleName(tr("Tables"));
    connect(&session, &Session::tracesChanged, this, &PanelTabs::rebuild);
    connect(this, &QTabWidget::currentChanged, this, &PanelTabs::fillCurrent);
    rebuild();
}

void PanelTabs::rebuild()
{
    std::vector<PanelType> panels = panelsFor(m_session);
    if (std::ranges::equal(panels, m_shown, {}, &PanelType::title, &PanelType::title))
        return;
    QWidget* current = currentWidget();
    {
        const QSignalBlocker quiet(this);
        m_shown = std::move(panels);
        clear();
        for (const PanelType& panel : m_shown) {
            QWidget*& page = m_pages[panel.title];
            page = page ? page : new QWidget(this);
            addTab(page, QString(panel.title).replace('&', "&&"));
        }
        setCurrentIndex(std::max(indexOf(current), 0));
    }
    fillCurrent();
}

void PanelTabs::fillCurrent()
{
    QWidget* page = currentWidget();
    if (!page || page->layout())
        return;
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins({});
    layout->addWidget(m_shown[static_cast<size_t>(currentIndex())].create(m_session));
}

} // namespace tracefin
