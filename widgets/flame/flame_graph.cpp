#include "widgets/flame/flame_graph.h"

#include "widgets/common/theme.h"

#include <QKeyEvent>
#include <QPainter>
#include <QScrollBar>
#include <QTextDocument>
#include <QToolTip>

namespace tracefin {
namespace {

bool isOwnKey(const QKeyEvent& event)
{
    constexpr std::array kKeys{Qt::Key_Left,   Qt::Key_Right, Qt::Key_Up,    Qt::Key_Down,
                               Qt::Key_Return, Qt::Key_Enter, Qt::Key_Escape};
    return (event.modifiers() & ~Qt::KeypadModifier) == 0 && std::ranges::count(kKeys, event.key()) > 0;
}

} // namespace

FlameGraph::FlameGraph(QWidget* parent) : QAbstractScrollArea(parent)
{
    setAccessibleName(tr("Flame graph"));
    setFrameShape(NoFrame);
    setFocusPolicy(Qt::StrongFocus);
    // One that came and went would change the width, and with it the depth.
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    layOut();
}

void FlameGraph::setTree(std::shared_ptr<const CallTree> tree, std::vector<CallTree::Amount> baseline)
{
    const auto carried = [&](uint32_t node) {
        return m_flame.tree && tree ? samePlace(*m_flame.tree, node, *tree) : 0;
    };
    m_flame.zoom = carried(m_flame.zoom);
    m_chosen = carried(m_chosen);
    m_flame.tree = std::move(tree);
    m_flame.baseline = std::move(baseline);
    setSearch(m_search);
    layOut();
}

void FlameGraph::setMeasure(CallTree::Measure measure)
{
    m_flame.measure = measure;
    layOut();
}

void FlameGraph::setSearch(const std::string& text)
{
    m_search = text;
    m_flame.matches = m_flame.tree ? search(*m_flame.tree, text) : FunctionMatches();
    viewport()->update();
}

void FlameGraph::zoomTo(uint32_t node)
{
    m_flame.zoom = node;
    layOut();
}

void FlameGraph::layOut()
{
    m_picture.emplace(m_flame, viewport()->width());
    verticalScrollBar()->setRange(0, std::max(0, m_picture->height() - viewport()->height()));
    verticalScrollBar()->setPageStep(viewport()->height());
    verticalScrollBar()->setSingleStep(m_picture->rowHeight());
    viewport()->update();
}

QRect FlameGraph::rectOf(uint32_t node) const
{
    const Flame::Box* box = m_picture->boxOf(node);
    return box ? m_picture->rectOf(*box).toRect().translated(0, -verticalScrollBar()->value()) : QRect();
}

const Flame::Box* FlameGraph::boxAt(QPoint position) const
{
    return m_picture->boxAt(position + QPoint(0, verticalScrollBar()->value()));
}

void FlameGraph::choose(const Flame::Box* box)
{
    if (!box)
        return;
    m_chosen = box->node;
    const int top = box->row * m_picture->rowHeight();
    QScrollBar& bar = *verticalScrollBar();
    bar.setValue(std::min(std::max(bar.value(), top + m_picture->rowHeight() - viewport()->height()), top));
    viewport()->update();
    Q_EMIT functionChosen(m_flame.tree->nodes[m_chosen].function);
}

const Flame::Box* FlameGraph::neighbour(int key) const
{
    const auto& boxes = m_picture->boxes();
    const Flame::Box* from = m_picture->boxOf(m_chosen);
    if (!from)
        return boxes.empty() ? nullptr : boxes.data();
    if (key == Qt::Key_Up)
        return m_picture->boxOf(m_flame.tree->nodes[m_chosen].parent);
    if (key == Qt::Key_Left)
        return from != boxes.data() && from[-1].row == from->row ? from - 1 : nullptr;
    if (key == Qt::Key_Right)
        return from != &boxes.back() && from[1].row == from->row ? from + 1 : nullptr;
    const Flame::Box* widest = nullptr;
    for (const Flame::Box& box : boxes) {
        if (box.node != 0 && m_flame.tree->nodes[box.node].parent == m_chosen &&
            (!widest || box.width > widest->width))
            widest = &box;
    }
    return widest;
}

void FlameGraph::paintEvent(QPaintEvent* event)
{
    QPainter painter(viewport());
    const int top = verticalScrollBar()->value();
    painter.translate(0, -top);
    m_picture->paint(painter, event->rect().translated(0, top));
    painter.resetTransform();
    if (m_flame.tree && m_flame.tree->isEmpty()) {
        painter.setFont(font());
        painter.setPen(Theme::current().faintText);
        painter.drawText(viewport()->rect(), Qt::AlignCenter, tr("No calls pass the filters in this range."));
    } else if (const QRect chosen = rectOf(m_chosen); m_chosen != 0 && !chosen.isEmpty()) {
        painter.setPen(QPen(Theme::current().text, 2));
        painter.drawRect(chosen);
    }
}

void FlameGraph::resizeEvent(QResizeEvent* /*event*/)
{
    layOut();
}

void FlameGraph::mousePressEvent(QMouseEvent* event)
{
    choose(boxAt(event->pos()));
}

void FlameGraph::mouseDoubleClickEvent(QMouseEvent* event)
{
    const Flame::Box* box = boxAt(event->pos());
    zoomTo(box ? box->node : 0);
}

void FlameGraph::keyPressEvent(QKeyEvent* event)
{
    if (!isOwnKey(*event))
        QAbstractScrollArea::keyPressEvent(event);
    else if (event->key() == Qt::Key_Escape)
        zoomTo(0);
    else if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)
        zoomTo(m_chosen);
    else
        choose(neighbour(event->key()));
}

void FlameGraph::contextMenuEvent(QContextMenuEvent* event)
{
    if (event->reason() == QContextMenuEvent::Mouse)
        choose(boxAt(event->pos()));
    if (m_chosen != 0)
        Q_EMIT menuWanted(m_flame.tree->nodes[m_chosen].function, event->globalPos());
}

bool FlameGraph::viewportEvent(QEvent* event)
{
    if (event->type() != QEvent::ToolTip)
        return QAbstractScrollArea::viewportEvent(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const Flame::Box* box = boxAt(help->pos());
    const QString text =
        box ? Qt::convertFromPlainText(QString::fromStdString(m_flame.describe(box->node))) : QString();
    QToolTip::showText(help->globalPos(), text, viewport(), box ? rectOf(box->node) : QRect());
    return true;
}

bool FlameGraph::event(QEvent* event)
{
    // The window has shortcuts on some of the same keys.
    if (event->type() == QEvent::ShortcutOverride && isOwnKey(*static_cast<QKeyEvent*>(event))) {
        event->accept();
        return true;
    }
    return QAbstractScrollArea::event(event);
}

} // namespace tracefin
