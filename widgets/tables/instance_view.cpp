#include "widgets/tables/instance_view.h"

#include "model/base/text.h"
#include "widgets/common/icons.h"
#include "widgets/common/theme.h"
#include "widgets/tables/result_view.h"

#include <QBoxLayout>
#include <QLabel>
#include <QToolButton>

namespace tracefin {

InstanceView::InstanceView(Session& session, QWidget* parent)
    : QWidget(parent),
      m_session(session),
      m_title(new QLabel),
      m_view(new ResultView(tr("Instances"))),
      m_listing(session.job(tr("Listing")))
{
    m_title->setAccessibleName(tr("What is listed"));
    m_title->setTextFormat(Qt::PlainText);
    m_title->setFont(smallFont());
    m_title->setMinimumWidth(1);
    m_view->setSelectionMode(QTableView::SingleSelection);
    m_view->setFont(smallFont());
    auto* bar = new QHBoxLayout;
    bar->setContentsMargins(6, 0, 0, 0);
    bar->addWidget(m_title, 1);
    bar->addWidget(iconButton(Icon::Close, tr("Close the list"), [this] { dismiss(); }));
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(bar);
    layout->addWidget(m_view);
    hide();

    const auto go = [this](const QModelIndex& index) {
        const Selected& selected = m_session.selected();
        if (const auto row = static_cast<size_t>(index.row());
            index.isValid() && m_list &&
            !(selected.visited && selected.instances == m_list && selected.instance == row))
            m_session.goToInstance(m_list, row);
    };
    connect(m_view->selectionModel(), &QItemSelectionModel::currentRowChanged, this, go);
    connect(m_view, &ResultView::chosen, this, go);
    connect(&session, &Session::focusChanged, this, &InstanceView::follow);
}

void InstanceView::list(const Request& request)
{
    m_listing.run(
        [request, keep = m_session.traces()[request.trace].document](Progress& progress) {
            return instancesOf(request.samples.samples, request.query, progress);
        },
        [this, request](const Instances& found) { present(request, found); });
}

void InstanceView::dismiss()
{
    m_listing.cancel();
    m_list.reset();
    hide();
}

void InstanceView::present(const Request& request, const Instances& found)
{
    if (found.worst.empty())
        return;
    // A row's lane, such as that of a device, is its samples' too; but the lane under one CPU is not.
    const auto& row = request.query.row;
    const LaneKey own{request.trace, row && row->place ? row->place->lane : ""};
    const Workspace& workspace = m_session.workspace();
    const std::string lane = workspace.topOf(own) == own ? own.id : "";
    const auto placeOf = [&](const Sample& sample) {
        return Place{sample.range, sample.thread, sample.cpu, lane};
    };

    InstanceList list{request.trace, {}, request.samples.noun, found.count};
    std::vector<RowModel::Entry> entries;
    entries.reserve(found.worst.size());
    for (const Sample& sample : found.worst)
        entries.push_back(
            {request.trace, instanceRow(list.places.emplace_back(placeOf(sample)),
                                        workspace.traces()[request.trace].document->threads())});
    m_list.reset();
    m_view->present(instanceColumns(), std::move(entries));
    m_view->hideBlankColumns();
    m_list = std::make_shared<const InstanceList>(std::move(list));
    const QString count = shown(withCommas(found.count));
    m_title->setText(
        tr("%2 %3: %1")
            .arg(request.subject,
                 std::ssize(found.worst) < found.count
                     ? tr("the worst %1 of %2").arg(shown(withCommas(std::ssize(found.worst))), count)
                     : count,
                 shown(m_list->noun)));
    m_title->setToolTip("<p>" + m_title->text().toHtmlEscaped() + "</p>");
    show();
    if (!request.goesThere)
        return;
    const auto wanted =
        found.wanted ? std::ranges::find(m_list->places, placeOf(*found.wanted)) : m_list->places.begin();
    // The median of a long list lies beyond what is listed.
    if (wanted == m_list->places.end())
        return m_session.goTo(request.trace, placeOf(*found.wanted));
    m_session.goToInstance(m_list, static_cast<size_t>(wanted - m_list->places.begin()));
    if (request.takesFocus)
        m_view->setFocus();
}

void InstanceView::follow()
{
    if (const Selected& selected = m_session.selected();
        m_list && selected.visited && selected.instances == m_list)
        m_view->selectRow(static_cast<int>(selected.instance));
}

} // namespace tracefin
