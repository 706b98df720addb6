#include "widgets/common/icons.h"

#include "widgets/common/theme.h"

#include <QIconEngine>
#include <QPainter>
#include <QSvgRenderer>
#include <QToolButton>

namespace tracefin {
namespace {

/// SVG paths on a grid of 16, in the order of Icon.
constexpr std::array kIconPaths{"M13 8H3M7 4 3 8l4 4",
                                "M3 8h10M9 4l4 4-4 4",
                                "M1.5 3v10M14.5 3v10M4 8h8M6 6 4 8l2 2M10 6l2 2-2 2",
                                "M2.5 7a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0M10.4 10.4 14 14",
                                "M4 14V2.5h8.5l-2 3 2 3H4",
                                "M8 10V2M5 5l3-3 3 3M2.5 9.5v4h11v-4",
                                "M2 3.5h12M2 6.5h12M2 9.5h12M2 12.5h12",
                                "M5.5 2.5h5M6.5 2.5v4L4 9.5h8L9.5 6.5v-4M8 9.5V14",
                                "M9.5 2.5h4v4M13.5 2.5 9.5 6.5M6.5 13.5h-4v-4M2.5 13.5l4-4",
                                "M4 4l8 8M12 4l-8 8",
                                "M4 10l4-4 4 4",
                                "M4 6l4 4 4-4",
                                "M3 8h.6M7.7 8h.6M12.4 8h.6",
                                "M8 2l1.8 4 4.2.4-3.2 2.9 1 4.2L8 11.3l-3.8 2.2 1-4.2L2 6.4 6.2 6z"};

class LineIcon final : public QIconEngine {
public:
    explicit LineIcon(Icon icon) : m_icon(icon) {}

    QIconEngine* clone() const override { return new LineIcon(m_icon); }

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State /*state*/) override
    {
        const Theme& theme = Theme::current();
        const QColor ink = mixed(theme.text, theme.window, mode == QIcon::Disabled ? 0.7F : 0.15F);
        QSvgRenderer(
            QString("<svg viewBox='0 0 16 16'><path d='%1' fill='none' stroke='%2' stroke-width='1.4' "
                    "stroke-linecap='round' stroke-linejoin='round'/></svg>")
                .arg(kIconPaths[slot(m_icon)], ink.name())
                .toUtf8())
            .render(painter, rect);
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override
    {
        QPixmap picture(size);
        picture.fill(Qt::transparent);
        QPainter painter(&picture);
        paint(&painter, picture.rect(), mode, state);
        return picture;
    }

private:
    Icon m_icon;
};

} // namespace

QIcon iconOf(Icon icon)
{
    return QIcon(new LineIcon(icon));
}

QToolButton* iconButton(Icon icon, const QString& name, const std::function<void()>& action)
{
    auto* button = new QToolButton;
    button->setIcon(iconOf(icon));
    button->setAccessibleName(name);
    button->setToolTip(name);
    button->setAutoRaise(true);
    button->setPopupMode(QToolButton::InstantPopup);
    if (action)
        QObject::connect(button, &QToolButton::clicked, action);
    return button;
}

} // namespace tracefin
