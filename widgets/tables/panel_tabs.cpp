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
        const std::vector<TableInfo> tables = tablesOf(document->plugins());
        for (const TableInfo& table : tables) {
            const auto isAlike = [&](const TableInfo& other) {
                return other.title == table.title &&
                       std::ranges::equal(other.columns, table.columns, {}, &Column::name, &Column::name);
            };
            if (table.title.empty() || !document->table(table.name) || covered.contains(table.name))
                continue;
            std::vector<std::string> alternatives;
            for (const TableInfo& other : tables) {
                if (isAlike(other) && covered.insert(other.name).second && other.name != table.name)
                    alternatives.push_back(other.name);
            }
            panels.push_back({.title = QCoreApplication::translate("Tables", table.title.c_str()),
                              .order = table.tabOrder,
                              .create = [table, alternatives](Session& owner) {
                                  auto* panel = new TablePanel(owner, table);
                                  for (const std::string& name : alternatives)
                                      panel->addAlternative(name);
                                  return panel;
                              }});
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
    connect(this, &QTabWidget::currentChanged, this, [this](int index) {
        fillCurrent();
        if (index >= 0)
            m_session.edit([&](Workspace& workspace) {
                workspace.tab = m_shown[static_cast<size_t>(index)].title.toStdString();
            });
    });
    connect(&session, &Session::tabWanted, this, [this](const QString& title) {
        if (const int index = indexOfTitle(title); index >= 0)
            setCurrentIndex(index);
        focusPage();
    });
    rebuild();
}

int PanelTabs::indexOfTitle(const QString& title) const
{
    const auto found = std::ranges::find(m_shown, title, &PanelType::title);
    return found == m_shown.end() ? -1 : static_cast<int>(found - m_shown.begin());
}

void PanelTabs::rebuild()
{
    const QSignalBlocker quiet(this);
    if (std::vector<PanelType> panels = panelsFor(m_session);
        !std::ranges::equal(panels, m_shown, {}, &PanelType::title, &PanelType::title)) {
        m_shown = std::move(panels);
        clear();
        for (const PanelType& panel : m_shown) {
            QWidget*& page = m_pages[panel.title];
            page = page ? page : new QWidget(this);
            addTab(page, QString(panel.title).replace('&', "&&"));
        }
    }
    int leading = 0;
    m_leadingPercent = 0;
    for (int index = 0; const PanelType& panel : m_shown) {
        if (const int percent =
                panel.leadingPercent && !m_session.isEmpty() ? panel.leadingPercent(m_session) : 0;
            percent > m_leadingPercent)
            std::tie(leading, m_leadingPercent) = std::pair(index, percent);
        ++index;
    }
    const int chosen = indexOfTitle(QString::fromStdString(m_session.workspace().tab));
    setCurrentIndex(chosen < 0 ? leading : chosen);
    fillCurrent();
}

void PanelTabs::focusPage()
{
    QWidget* content = currentWidget()->layout()->itemAt(0)->widget();
    QList<QAbstractScrollArea*> areas = content->findChildren<QAbstractScrollArea*>();
    areas.removeIf([&](QWidget* area) {
        return !area->isVisibleTo(content) || area->focusPolicy() == Qt::NoFocus ||
               area->window() != window();
    });
    const bool takesItself =
        content->focusProxy() || qobject_cast<QAbstractScrollArea*>(content) || areas.isEmpty();
    (takesItself ? content : areas.front())->setFocus(Qt::ShortcutFocusReason);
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
