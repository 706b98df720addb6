#pragma once

#include "widgets/flame/flame_picture.h"

#include <QAbstractScrollArea>

namespace tracefin {

/// A click or the arrow keys choose a frame; a double-click or Enter zooms to it, and Escape back out.
class FlameGraph : public QAbstractScrollArea {
    Q_OBJECT

public:
    explicit FlameGraph(QWidget* parent = nullptr);

    /// Stays zoomed to the same path if the new tree has it. With a baseline from `counterparts`, frames are
    /// red where they have grown and blue where they have shrunk.
    void setTree(std::shared_ptr<const CallTree> tree, std::vector<CallTree::Amount> baseline = {});
    void setMeasure(CallTree::Measure measure);
    void setSearch(const std::string& text);
    void zoomTo(uint32_t node);

    const Flame& flame() const { return m_flame; }
    /// In the viewport. Empty if the frame is too narrow to be drawn.
    QRect rectOf(uint32_t node) const;

Q_SIGNALS:
    void functionChosen(tracefin::FunctionId function);
    void menuWanted(tracefin::FunctionId function, const QPoint& globalPosition);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    bool viewportEvent(QEvent* event) override;
    bool event(QEvent* event) override;

private:
    void layOut();
    void choose(const Flame::Box* box);
    const Flame::Box* boxAt(QPoint position) const;
    const Flame::Box* neighbour(int key) const;

    Flame m_flame;
    std::string m_search;
    std::optional<FlamePicture> m_picture;
    uint32_t m_chosen = 0;
};

} // namespace tracefin
