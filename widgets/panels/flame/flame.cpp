#include "widgets/calls/call_panel.h"
#include "widgets/calls/relatives_view.h"
#include "widgets/common/files.h"
#include "widgets/common/theme.h"
#include "widgets/flame/flame_graph.h"
#include "widgets/panel.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QSplitter>
#include <QToolButton>

namespace tracefin {
namespace {

class FlamePanel final : public CallPanel {
public:
    explicit FlamePanel(Session& session) : CallPanel(session), m_merging(session.job(tr("Merging calls")))
    {
        fillBar();
        auto* body = new QSplitter;
        body->addWidget(m_graph);
        body->addWidget(m_relatives);
        body->setStretchFactor(0, 1);

        setBody(body);

        connect(m_graph, &FlameGraph::functionChosen, m_relatives, &RelativesView::setFunction);
        connect(m_graph, &FlameGraph::functionChosen, this,
                [this, &session](FunctionId function) { session.chooseFunction(trace(), function); });
        connect(m_graph, &FlameGraph::menuWanted, this, &FlamePanel::showMenu);
        connect(m_relatives, &RelativesView::menuWanted, this, &FlamePanel::showMenu);
    }

private:
    using Trees = std::pair<std::shared_ptr<const CallTree>, std::shared_ptr<const CallTree>>;

    void fillBar()
    {
        m_direction->setAccessibleName(tr("Direction"));
        m_direction->addItems({tr("Top-down"), tr("Bottom-up")});
        m_measure->setAccessibleName(tr("Width"));
        m_measure->addItems({tr("By time"), tr("By count")});
        m_time->setAccessibleName(tr("Part of the time"));
        m_time->addItems({tr("All time"), tr("On-CPU"), tr("Off-CPU")});
        m_search->setObjectName("flameSearch");
        m_search->setPlaceholderText(tr("Search"));
        m_search->setClearButtonEnabled(true);
        m_share->setObjectName("share");

        auto* save = new QToolButton;
        save->setText(tr("Export…"));
        bar().addWidget(m_search, 2);
        for (QWidget* control : std::initializer_list<QWidget*>{m_share, m_time, m_direction, m_measure})
            bar().addWidget(control);
        addCallersButton(*m_relatives);
        bar().addWidget(save);

        connect(m_direction, &QComboBox::currentIndexChanged, this, &FlamePanel::refresh);
        connect(m_time, &QComboBox::currentIndexChanged, this, &FlamePanel::refresh);
        connect(m_measure, &QComboBox::currentIndexChanged, this, [this](int index) {
            m_graph->setMeasure(static_cast<CallTree::Measure>(index));
            showShare();
        });
        connect(m_search, &QLineEdit::textChanged, this, [this](const QString& text) {
            m_graph->setSearch(text.toStdString());
            showShare();
        });

        connect(save, &QToolButton::clicked, this, &FlamePanel::exportPicture);
    }

    void refresh() override
    {
        if (!calls()) {
            m_merging.cancel();
            return present({});
        }
        CallQuery wanted = query();
        m_time->setVisible(!calls()->samplesOf(wanted.view.source) && calls()->knowsOffCpuTime());
        wanted.view.time = m_time->isHidden() ? CallTime::All : static_cast<CallTime>(m_time->currentIndex());
        m_merging.run(
            [calls = calls(), query = wanted,
             isBottomUp = m_direction->currentIndex() == 1](Progress& progress) {
                const auto tree = std::make_shared<const CallTree>(callTree(calls, query, progress));
                return Trees(tree,
                             isBottomUp ? std::make_shared<const CallTree>(inverted(*tree, progress)) : tree);
            },
            [this](const Trees& trees) { present(trees); });
    }

    void present(const Trees& trees)
    {
        const auto& [topDown, drawn] = trees;
        if (const auto& last = m_graph->flame().tree; drawn && (!last || last->samples != drawn->samples)) {
            m_measure->setItemText(0, drawn->weighsTime() ? tr("By time") : tr("By period"));
            m_measure->setCurrentIndex(static_cast<int>(drawn->usualMeasure()));
        }
        m_graph->setTree(drawn);
        m_relatives->setTree(topDown);
        showShare();
    }

    void showShare()
    {
        const Flame& flame = m_graph->flame();
        m_share->setVisible(!flame.matches.functions.empty());
        if (!flame.matches.functions.empty())
            m_share->setText(tr("%1% matched").arg(100 * flame.shareOf(flame.matches.amount), 0, 'f', 1));
    }

    void exportPicture()
    {
        constexpr int kLeastWidth = 1200;
        const std::string path =
            askToSave(this, tr("Export the Flame Graph"), "flame.svg", tr("SVG (*.svg);;PNG (*.png)"))
                .toStdString();
        if (path.empty())
            return;
        const QSize size(std::max(m_graph->width(), kLeastWidth), 0);
        if (const auto outcome = attempt(path, [&] { writeFlamePicture(path, size, m_graph->flame()); });
            !outcome)
            Q_EMIT session().noticed(shown(outcome.error()));
    }

    FlameGraph* m_graph = new FlameGraph;
    RelativesView* m_relatives = new RelativesView(session());
    QComboBox* m_time = new QComboBox;
    QComboBox* m_direction = new QComboBox;
    QComboBox* m_measure = new QComboBox;
    QLineEdit* m_search = new QLineEdit;
    QLabel* m_share = new QLabel;
    Background m_merging;
};

} // namespace

PanelType flamePanel()
{
    return {.title = FlamePanel::tr("Flame graph"),
            .order = 52,
            .isRelevant = CallPanel::hasCalls,
            .create = [](Session& session) { return new FlamePanel(session); },
            .leadingPercent =
                [](const Session& session) {
                    const Document& document = *session.documents().front();
                    const auto calls = document.shared<Calls>();
                    // A trace of the scheduler may have stacks too, but is no profile for that.
                    const bool isProfile =
                        calls && calls->samplesOf(0) &&
                        (!document.explainer() ||
                         2 * std::ssize(calls->samplesOf(0)->samples) > document.trace().eventCount());
                    return isProfile ? 72 : 0;
                }};
}

} // namespace tracefin
