#pragma once

#include "widgets/common/theme.h"

namespace tracefin {

inline QString faint(const QString& html)
{
    return QString("<span style='color:%1'>%2</span>").arg(Theme::current().faintText.name(), html);
}

inline QString anchor(const QString& target, const QString& html,
                      const QColor& colour = Theme::current().accent)
{
    return QString("<a href='%1' style='text-decoration:none; color:%2'>%3</a>")
        .arg(target, colour.name(), html);
}

} // namespace tracefin
