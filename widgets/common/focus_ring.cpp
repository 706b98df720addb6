#include "widgets/common/focus_ring.h"

#include "widgets/common/theme.h"

#include <QAbstractScrollArea>
#include <QApplication>
#include <QPainter>

namespace tracefin {
namespace {

class FocusRing final : public QWidget {
public:
    explicit FocusRing(QWidget& area) : QWidget(&area)
    {
        setObjectName("focusRing");
        setAttribute(Qt::WA_TransparentForMouseEvents);
        area.installEventFilter(this);
        fit();
        show();
    }

protected:
    bool eventFilter(QObject* /*area*/, QEvent* event) override
    {
        if (event->type() == QEvent::Resize)
            fit();
        else if (event->type() == QEvent::FocusIn || event->type() == QEvent::FocusOut)
            setVisible(event->type() == QEvent::FocusIn);
        return false;
    }

    void paintEvent(QPaintEvent* /*event*/) override
    {
        QPainter(this).fillRect(rect(), mixed(Theme::current().accent, Theme::current().base, 0.3F));
    }

private:
    void fit()
    {
        setGeometry(parentWidget()->rect());
        setMask(QRegion(rect()) - rect().adjusted(1, 1, -1, -1));
    }
};

} // namespace

void showFocusIn(QWidget& window)
{
    QObject::connect(qApp, &QApplication::focusChanged, &window, [&window](QWidget*, QWidget* now) {
        if (qobject_cast<QAbstractScrollArea*>(now) && now->window() == &window &&
            !now->findChild<QWidget*>("focusRing", Qt::FindDirectChildrenOnly))
            new FocusRing(*now);
    });
}

} // namespace tracefin
