#include "widgets/panels/spi/transfer_panel.h"

#include <QObject>

namespace tracefin {

PanelType spiPanel()
{
    return transferPanel(QObject::tr("SPI"), "spi");
}

} // namespace tracefin
