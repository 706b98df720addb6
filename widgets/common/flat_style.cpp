#include "widgets/common/flat_style.h"

#include "widgets/common/theme.h"

#include <QPainter>
#include <QStyleOption>

namespace tracefin {
namespace {

constexpr int kShortestSlider = 24;

void paintRounded(QPainter& painter, const QRectF& rect, const QColor& fill, const QColor& edge,
                  double radius = 4)
{
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(edge.isValid() ? QPen(edge) : QPen(Qt::NoPen));
    painter.setBrush(fill.isValid() ? QBrush(fill) : QBrush());
    painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), radius, radius);
    painter.restore();
}

QColor edgeOf(const QStyleOption& option)
{
    const Theme& theme = Theme::current();
    return option.state & QStyle::State_HasFocus ? theme.accent : mixed(theme.grid, theme.text, 0.1F);
}

void paintButton(QPainter& painter, const QStyleOption& option)
{
    const Theme& theme = Theme::current();
    const bool isBare = option.state.testFlag(QStyle::State_AutoRaise);
    const QColor ground = isBare ? theme.window : mixed(theme.base, theme.text, 0.03F);
    const QColor fill = option.state & (QStyle::State_Sunken | QStyle::State_On)
                            ? mixed(ground, theme.accent, 0.22F)
                        : option.state & QStyle::State_MouseOver ? mixed(ground, theme.text, 0.08F)
                                                                 : ground;
    paintRounded(painter, option.rect, fill,
                 isBare && !(option.state & QStyle::State_HasFocus) ? QColor() : edgeOf(option));
}

void paintCheckBox(QPainter& painter, const QStyleOption& option)
{
    const Theme& theme = Theme::current();
    const bool isOff = !(option.state & (QStyle::State_On | QStyle::State_NoChange));
    QRectF box(0, 0, 13, 13);
    box.moveTopLeft(option.rect.center() - QPoint(6, 6));
    paintRounded(painter, box, isOff ? theme.base : theme.accent, isOff ? theme.faintText : theme.accent, 2);
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(theme.base, 1.7, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter.translate(box.topLeft());
    if (!isOff)
        painter.drawPolyline(option.state & QStyle::State_On
                                 ? QPolygonF({{3.3, 6.8}, {5.6, 9}, {9.7, 4.2}})
                                 : QPolygonF({QPointF(3.5, 6.5), QPointF(9.5, 6.5)}));
    painter.restore();
}

} // namespace

int FlatStyle::pixelMetric(PixelMetric metric, const QStyleOption* option, const QWidget* widget) const
{
    switch (metric) {
    case PM_ScrollBarExtent:
        return 8;
    case PM_SplitterWidth:
    case PM_DockWidgetSeparatorExtent:
        return 1;
    case PM_TabBarTabHSpace:
        return 20;
    case PM_TabBarTabShiftVertical:
    case PM_TabBarTabOverlap:
        return 0;
    case PM_HeaderMargin:
        return 5;
    default:
        return QProxyStyle::pixelMetric(metric, option, widget);
    }
}

int FlatStyle::styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                         QStyleHintReturn* data) const
{
    return hint == SH_ComboBox_Popup || hint == SH_EtchDisabledText
               ? 0
               : QProxyStyle::styleHint(hint, option, widget, data);
}

QSize FlatStyle::sizeFromContents(ContentsType type, const QStyleOption* option, const QSize& size,
                                  const QWidget* widget) const
{
    const QSize usual = QProxyStyle::sizeFromContents(type, option, size, widget);
    return type == CT_HeaderSection ? QSize(usual.width(), option->fontMetrics.height() + 7) : usual;
}

QRect FlatStyle::subControlRect(ComplexControl control, const QStyleOptionComplex* option, SubControl part,
                                const QWidget* widget) const
{
    const auto* bar =
        control == CC_ScrollBar ? qstyleoption_cast<const QStyleOptionSlider*>(option) : nullptr;
    if (!bar)
        return QProxyStyle::subControlRect(control, option, part, widget);
    const bool isUpright = bar->orientation == Qt::Vertical;
    const int length = isUpright ? bar->rect.height() : bar->rect.width();
    const int64_t whole = std::max<int64_t>(int64_t{bar->maximum} - bar->minimum + bar->pageStep, 1);
    const int size = std::min(
        std::max(static_cast<int>(int64_t{length} * bar->pageStep / whole), kShortestSlider), length);
    const int start = sliderPositionFromValue(bar->minimum, bar->maximum, bar->sliderPosition, length - size,
                                              bar->upsideDown);
    const auto stretch = [&](int from, int to) {
        return isUpright ? QRect(0, from, bar->rect.width(), to - from)
                         : QRect(from, 0, to - from, bar->rect.height());
    };
    return part == SC_ScrollBarSlider    ? stretch(start, start + size)
           : part == SC_ScrollBarSubPage ? stretch(0, start)
           : part == SC_ScrollBarAddPage ? stretch(start + size, length)
           : part == SC_ScrollBarGroove  ? bar->rect
                                         : QRect();
}

void FlatStyle::drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                              const QWidget* widget) const
{
    const Theme& theme = Theme::current();
    const auto* frame = qstyleoption_cast<const QStyleOptionFrame*>(option);
    switch (element) {
    case PE_PanelButtonCommand:
    case PE_PanelButtonTool:
        return paintButton(*painter, *option);
    case PE_PanelLineEdit:
        if (frame && frame->lineWidth > 0)
            paintRounded(*painter, option->rect, theme.base, edgeOf(*option));
        return;
    case PE_Frame:
        return paintRounded(*painter, option->rect, {}, edgeOf(*option), 2);
    case PE_IndicatorCheckBox:
    case PE_IndicatorItemViewItemCheck:
        return paintCheckBox(*painter, *option);
    case PE_IndicatorDockWidgetResizeHandle:
        return painter->fillRect(option->rect, theme.grid);
    case PE_PanelScrollAreaCorner:
        return painter->fillRect(option->rect, theme.base);
    case PE_FrameTabBarBase:
        return painter->fillRect(option->rect.left(), option->rect.bottom(), option->rect.width(), 1,
                                 theme.grid);
    case PE_PanelStatusBar:
        return painter->fillRect(0, 0, option->rect.width(), 1, theme.grid);
    case PE_FrameStatusBarItem:
        return;
    default:
        QProxyStyle::drawPrimitive(element, option, painter, widget);
    }
}

void FlatStyle::drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                            const QWidget* widget) const
{
    const Theme& theme = Theme::current();
    const QRect& rect = option->rect;
    switch (element) {
    case CE_TabBarTabShape:
        if (option->state & State_Selected)
            painter->fillRect(rect.adjusted(6, rect.height() - 2, -6, 0), theme.accent);
        else if (option->state & State_MouseOver)
            paintRounded(*painter, rect.adjusted(2, 3, -2, -3), mixed(theme.window, theme.text, 0.07F), {});
        return;
    case CE_TabBarTabLabel:
        if (const auto* tab = qstyleoption_cast<const QStyleOptionTab*>(option)) {
            QStyleOptionTab label = *tab;
            label.palette.setColor(QPalette::WindowText,
                                   tab->state & State_Selected ? theme.text : theme.faintText);
            QProxyStyle::drawControl(element, &label, painter, widget);
        }
        return;
    case CE_HeaderSection:
    case CE_HeaderEmptyArea:
        painter->fillRect(rect, theme.base);
        painter->fillRect(rect.left(), rect.bottom(), rect.width(), 1, theme.grid);
        if (element == CE_HeaderSection)
            painter->fillRect(rect.right(), rect.top() + 5, 1, rect.height() - 10, theme.grid);
        return;
    case CE_HeaderLabel:
        if (const auto* header = qstyleoption_cast<const QStyleOptionHeader*>(option)) {
            painter->setPen(theme.faintText);
            // The margins leave the label less height than its font, which would cut off descenders.
            painter->drawText(rect.adjusted(0, -2, 0, 2),
                              static_cast<int>(header->textAlignment) | Qt::TextSingleLine, header->text);
        }
        return;
    case CE_Splitter:
        return painter->fillRect(rect, theme.grid);
    case CE_MenuBarEmptyArea:
        return;
    case CE_MenuBarItem:
        if (option->state & State_Selected)
            paintRounded(*painter, rect, mixed(theme.window, theme.accent, 0.22F), {});
        // NOLINTNEXTLINE(bugprone-parent-virtual-call): The proxied style would paint over that.
        return QCommonStyle::drawControl(element, option, painter, widget);
    default:
        QProxyStyle::drawControl(element, option, painter, widget);
    }
}

void FlatStyle::drawComplexControl(ComplexControl control, const QStyleOptionComplex* option,
                                   QPainter* painter, const QWidget* widget) const
{
    // An arrow would crowd a small icon.
    if (const auto* button = qstyleoption_cast<const QStyleOptionToolButton*>(option);
        button && !button->icon.isNull()) {
        QStyleOptionToolButton plain = *button;
        plain.features &= ~QStyleOptionToolButton::HasMenu;
        return QProxyStyle::drawComplexControl(control, &plain, painter, widget);
    }
    if (control != CC_ScrollBar)
        return QProxyStyle::drawComplexControl(control, option, painter, widget);
    const Theme& theme = Theme::current();
    painter->fillRect(option->rect, theme.base);
    const float strength = option->state & (State_MouseOver | State_Sunken) ? 0.75F : 0.4F;
    paintRounded(*painter, subControlRect(control, option, SC_ScrollBarSlider, widget).adjusted(1, 1, 0, 0),
                 mixed(theme.base, theme.faintText, strength), {}, 3);
}

} // namespace tracefin
